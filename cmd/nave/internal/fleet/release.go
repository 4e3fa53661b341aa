package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

// shortestCommit keeps a mistyped number from matching a commit.
const shortestCommit = 4

// ReleaseRef names a SyncRelease. Of one that is gone, it has no commit.
type ReleaseRef struct {
	Name     string `json:"name"`
	Number   int64  `json:"number"`
	Revision string `json:"revision"`
	Subject  string `json:"subject,omitempty"`
}

func (h history) ref(name string) ReleaseRef {
	if r := h.named(name); r != nil {
		return ReleaseRef{Name: name, Number: r.Spec.Number, Revision: r.Spec.Revision, Subject: r.Spec.Subject}
	}
	return ReleaseRef{Name: name, Number: v1alpha1.ReleaseNumber(name)}
}

// refFor names the release that a cluster has been given or, once that is collected, the oldest with the same objects for it.
func (h history) refFor(spec *v1alpha1.SyncTargetSpec) ReleaseRef {
	if r := plan.ReleaseOf(spec, h.upTo("")); r != nil {
		return h.ref(plan.ReleaseName(r))
	}
	return h.ref(spec.Release)
}

// String names the release within a sentence.
func (r ReleaseRef) String() string {
	switch {
	case r.Number == 0:
		return cmp.Or(r.Name, "an earlier release")
	case r.Revision == "":
		return fmt.Sprintf("release %d", r.Number)
	}
	return fmt.Sprintf("release %d (%s)", r.Number, strings.TrimSpace(Short(r.Revision)+" "+r.Subject))
}

// Is says whether a word is the release's number or name.
func (r ReleaseRef) Is(word string) bool {
	return word == r.Name || word == strconv.FormatInt(r.Number, 10)
}

// Release is a SyncRelease.
type Release struct {
	ReleaseRef
	Time metav1.Time `json:"time"`
	// Clusters counts those whose objects came with it. It is nil unless all were read.
	Clusters *int32 `json:"clusters,omitempty"`
	// HeldBack says that a rollback keeps it from some clusters, or all.
	HeldBack bool `json:"heldBack,omitempty"`
}

// History describes the releases of a Sync's snapshot, the newest first.
func (s *Snapshot) History() []Release {
	if s.Releases == nil || s.Scope.Sync == "" {
		return nil
	}
	having := map[string]int32{}
	for _, t := range s.Targets {
		having[t.Spec.Release]++
	}
	h, rollbacks, all := s.history(s.Scope.Namespace, s.Scope.Sync), s.Rollbacks(), []Release{}
	for _, r := range h {
		release := Release{ReleaseRef: h.ref(r.Name), Time: r.CreationTimestamp}
		if s.Targets != nil && s.Scope.Cluster == "" {
			release.Clusters = new(having[r.Name])
		}
		release.HeldBack = slices.ContainsFunc(rollbacks, func(rollback Rollback) bool { return rollback.From == r.Name })
		all = append(all, release)
	}
	return all
}

// FindRelease returns the release that has a number or a name or, failing that,
// the start of a commit hash.
func FindRelease(releases []Release, word string) (ReleaseRef, error) {
	var ofCommit []ReleaseRef
	for _, r := range releases {
		if r.Is(word) {
			return r.ReleaseRef, nil
		}
		if len(word) >= shortestCommit && strings.HasPrefix(r.Revision, strings.ToLower(word)) {
			ofCommit = append(ofCommit, r.ReleaseRef)
		}
	}
	switch len(ofCommit) {
	case 0:
		return ReleaseRef{}, fmt.Errorf("%q is not the number, name or commit of a release that exists", word)
	case 1:
		return ofCommit[0], nil
	}
	return ReleaseRef{}, fmt.Errorf("%d releases are of a commit that begins with %s; give a number", len(ofCommit), word)
}
