package remote

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/nave-gitops/nave/source/internal/message"
	"github.com/nave-gitops/nave/source/internal/version"
)

// A release is one version of a chart, and where its archive is.
type release struct {
	version string
	url     string // may be relative to the repository
	digest  string // the archive's SHA-256, if the index gives it
}

func (r release) size() int64 {
	const headers = 48
	return int64(headers + len(r.version) + len(r.url) + len(r.digest))
}

// versions are those that a caller accepts: one, a range or, if text is empty,
// any that is not a pre-release.
type versions struct {
	text       string
	constraint *semver.Constraints
}

func parseVersions(text string) (versions, error) {
	text = strings.TrimSpace(text)
	constraint, err := semver.NewConstraint(cmp.Or(text, "*"))
	if err != nil {
		return versions{}, fmt.Errorf("%q is neither a version nor a range of versions", message.Clip(text))
	}
	return versions{text, constraint}, nil
}

func (v versions) exact() bool { return isVersion(v.text) }

// isVersion is false for 1.2, which as a constraint means 1.2.x.
func isVersion(text string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	return err == nil
}

// choose picks as Helm does: the release that is spelt as asked, or else the
// highest that fits.
func (v versions) choose(releases []release) (release, error) {
	var best release
	var highest *semver.Version
	for _, r := range releases {
		if r.version == v.text && v.text != "" {
			return r, nil
		}
		parsed, err := semver.NewVersion(r.version)
		if err != nil || !v.constraint.Check(parsed) {
			continue
		}
		// Spelling breaks a tie, so that the order of a listing does not matter.
		if highest == nil || cmp.Or(version.Compare(parsed, highest), strings.Compare(r.version, best.version)) > 0 {
			best, highest = r, parsed
		}
	}
	switch {
	case highest != nil:
		return best, nil
	case v.text == "":
		return release{}, fmt.Errorf("it has no stable version; the range %q admits pre-releases", ">=0.0.0-0")
	case v.exact():
		return release{}, fmt.Errorf("it has no version %s", message.Clip(v.text))
	}
	return release{}, fmt.Errorf("it has no version in the range %q", message.Clip(v.text))
}
