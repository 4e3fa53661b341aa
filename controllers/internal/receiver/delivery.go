package receiver

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
)

// delivery is what a webhook claims.
type delivery struct {
	isPush bool
	// repositories are the names of one repository.
	repositories []repository
	// refs have changed. A name that is not full may be a branch or a tag; no names mean any ref.
	refs []string
	// defaultBranch is empty if the provider does not say.
	defaultBranch string
	provenBy      func(token string) bool
}

// concerns reports whether a fetch could give the source another commit.
func (d delivery) concerns(source *v1alpha1.GitSource) bool {
	ref := source.Spec.Ref
	switch {
	case source.Spec.Suspend:
		return false
	case ref == nil:
		return d.changed(branchPrefix, func(branch string) bool {
			return d.defaultBranch == "" || branch == d.defaultBranch
		})
	case ref.Branch != "":
		return d.changed(branchPrefix, func(branch string) bool { return branch == ref.Branch })
	case ref.Tag != "":
		return d.changed(tagPrefix, func(tag string) bool { return tag == ref.Tag })
	case ref.SemVer != "":
		return d.changed(tagPrefix, func(tag string) bool { return inRange(tag, ref.SemVer) })
	}
	// Any push may bring a pinned commit that is still missing.
	return !strings.EqualFold(ref.Commit, source.Status.Revision)
}

func (d delivery) changed(prefix string, matches func(name string) bool) bool {
	return len(d.refs) == 0 || slices.ContainsFunc(d.refs, func(ref string) bool {
		name, ok := strings.CutPrefix(ref, prefix)
		return (ok || !strings.HasPrefix(ref, "refs/")) && matches(name)
	})
}

func inRange(tag, versions string) bool {
	constraint, err := semver.NewConstraint(versions)
	if err != nil {
		return false
	}
	version, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v"))
	return err == nil && constraint.Check(version)
}
