package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// released returns a fleet with a release for each "DEV-BUNDLE PROD-BUNDLE", all delivered in turn.
func released(releases ...string) *Snapshot {
	s := &Snapshot{Scope: Scope{Sync: "shop"}, Syncs: make([]v1alpha1.Sync, 1), Targets: make([]v1alpha1.SyncTarget, 2)}
	for n, bundles := range releases {
		r := v1alpha1.SyncRelease{Spec: v1alpha1.SyncReleaseSpec{SyncName: "shop", Number: int64(n + 1)}}
		r.Name = fmt.Sprint("shop-", n+1)
		for i, bundle := range strings.Fields(bundles) {
			name, spec := []string{"dev", "prod"}[i], &s.Targets[i].Spec
			if spec.Content.Bundle == bundle {
				continue
			}
			if spec.Release != "" {
				spec.LastHealthy = &v1alpha1.PastContent{Release: spec.Release, Objects: spec.Content.Objects}
			}
			spec.ClusterName, spec.Release, spec.Content.Bundle = name, r.Name, bundle
			spec.Decision.History = append(spec.Decision.History, v1alpha1.ReleasedObjects{Release: r.Spec.Number, Objects: &v1alpha1.Objects{Bundle: bundle}})
		}
		s.Releases = append(s.Releases, r)
	}
	return s
}

func TestARollbackPlanSaysWhereEachClusterGoes(t *testing.T) {
	prodHas := func(release, bundle string) func(*Snapshot) {
		return func(s *Snapshot) { s.Targets[1].Spec.Release, s.Targets[1].Spec.Content.Bundle = release, bundle }
	}
	onlyProd := func(s *Snapshot) { s.Scope.Cluster, s.Targets = "prod", s.Targets[1:] }
	for _, c := range []struct {
		name     string
		releases []string
		change   func(*Snapshot)
		to, want string
	}{
		{"each to its own last content", []string{"d1 p1", "d2 p1", "d3 p3"}, nil, "", "Returns 2, Returns 1"},
		{"one that the release did not change", []string{"d1 p1", "d2 p2", "d3 p2"}, nil, "", "Returns 2, Unaffected 2"},
		{"the same, by name", []string{"d1 p1", "d2 p2", "d3 p2"}, onlyProd, "", "Returns 1"},
		{"past a release of settings alone", []string{"d1 p1", "d2 p2", "d2 p2"}, nil, "", "Returns 1, Returns 1"},
		{"one that still waits", []string{"d1 p1", "d2 p2"}, prodHas("shop-1", "p1"), "", "Returns 1, Stays 1"},
		{"one that an earlier rollback holds", []string{"d1 p1", "d2 p2", "d3 p2"}, prodHas("shop-1", "p1"), "", "Returns 2, Unaffected 1, partial"},
		{"one that has never been healthy", []string{"d1 p1", "d2 p2"}, func(s *Snapshot) { s.Targets[1].Spec.LastHealthy = nil }, "", "Returns 1, Returns 1"},
		{"to a release", []string{"d1 p1", "d2 p2", "d3 p3"}, nil, "shop-1", "Returns 1, Returns 1"},
		{"to one that is the same for some", []string{"d1 p1", "d2 p1"}, nil, "shop-1", "Returns 1, Unaffected 1"},
		{"to one from before a cluster joined", []string{"d1", "d2 p2"}, nil, "shop-1", "Returns 1, Stranded 2"},
		{"to one that differs in a variable", []string{"d1 p1", "d1 p1"}, func(s *Snapshot) {
			spec := &s.Targets[0].Spec
			spec.Release, spec.Content.Vars = "shop-2", map[string]string{"vars.tag": "2"}
			spec.Decision.History = append(spec.Decision.History, v1alpha1.ReleasedObjects{Release: 2, Objects: &spec.Content.Objects})
		}, "shop-1", "Returns 1, Unaffected 1"},
		{"past a release that has passed only the canary", []string{"d1 p1", "d2 p2", "d3 p2"}, func(s *Snapshot) {
			s.Releases[1].Spec.Progress = &v1alpha1.ReleaseProgress{Passed: []string{"canary"}}
			s.Syncs[0].Spec.Rollout = &v1alpha1.Rollout{Waves: []v1alpha1.Wave{{Name: "canary"}}}
			s.Targets[0].Spec.Decision.Wave = "canary"
		}, "", "Returns 2, Returns 1"},
		{"no release", nil, nil, "", "has no release"},
		{"the first release", []string{"d1 p1"}, nil, "", "no healthy content before release 1"},
		{"to the newest", []string{"d1 p1", "d2 p2"}, nil, "shop-2", "use --retry"},
		{"to the same objects", []string{"d1 p1", "d2 p2", "d1 p1"}, nil, "shop-1", "same objects"},
		{"to nothing", []string{"d1", "d2 p2"}, onlyProd, "shop-1", "no other content"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := released(c.releases...)
			if c.change != nil {
				c.change(s)
			}
			r, err := s.PlanRollback(c.to)
			var words []string
			for _, m := range r.Moves {
				words = append(words, fmt.Sprint(m.Course, " ", m.Release.Number))
			}
			if r.Partial {
				words = append(words, "partial")
			}
			if got := strings.Join(words, ", "); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %q and the error %v, want %q", got, err, c.want)
			}
		})
	}
}

func TestAReleaseIsFoundByNumberNameOrCommit(t *testing.T) {
	releases := []Release{
		{ReleaseRef: ReleaseRef{Name: "shop-1236", Number: 1236, Revision: "abcdef00"}},
		{ReleaseRef: ReleaseRef{Name: "shop-1235", Number: 1235, Revision: "1234aaaa"}},
		{ReleaseRef: ReleaseRef{Name: "shop-1234", Number: 1234, Revision: "abcdef11"}},
	}
	for word, want := range map[string]string{
		"1234": "shop-1234", "shop-1235": "shop-1235", "1234A": "shop-1235", "abcdef1": "shop-1234",
		"abcdef": "give a number", "12": "is not the number", "other-1235": "is not the number",
	} {
		if got, err := FindRelease(releases, word); got.Name != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q finds %q and the error %v, want %q", word, got.Name, err, want)
		}
	}
}
