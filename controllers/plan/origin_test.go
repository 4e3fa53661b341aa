package plan

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestAReleaseWithoutASourceHasTheOriginOfTheNextOne(t *testing.T) {
	for name, rolledBackBefore := range map[string]bool{"a new rollback": false, "a rollback in force": true} {
		t.Run(name, func(t *testing.T) {
			s := settled(t)
			first := ReleaseName(s.Release)
			s.push("good", envs...)
			s.run()
			rollBack := func() {
				s.intervene(v1alpha1.InterventionSpec{
					Action: v1alpha1.ActionRollback, From: ReleaseName(s.Release), Release: first,
				})
			}
			if rolledBackBefore {
				rollBack()
				s.run()
			}
			// An upgrade records the source in the newest release only.
			s.Release.Source = "repository"
			if !rolledBackBefore {
				rollBack()
			}
			s.run()
			spec, want := s.Targets[prod].Spec, OriginFor(s.Release, s.Clusters[prod])
			if spec.Release != first || spec.Origin != want {
				t.Errorf("the order is for %s from %s, want %s from %s", spec.Release, spec.Origin, first, want)
			}
		})
	}
}
