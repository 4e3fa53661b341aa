package plan

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestOnlyAChangedOutputOrSyncMakesARelease(t *testing.T) {
	type bundles = map[string]string
	for name, tt := range map[string]struct {
		// rendered maps each input in use to its Bundle, or to "" if it failed.
		rendered bundles
		edited   bool
		number   int64
		want     bundles
	}{
		"same output":              {bundles{"dev": "d1", "prod": "p1"}, false, 1, bundles{"dev": "d1", "prod": "p1"}},
		"one output changes":       {bundles{"dev": "d2", "prod": "p1"}, false, 2, bundles{"dev": "d2", "prod": "p1"}},
		"the Sync changes":         {bundles{"dev": "d1", "prod": "p1"}, true, 2, bundles{"dev": "d1", "prod": "p1"}},
		"a cluster joins":          {bundles{"dev": "d1", "prod": "p1", "edge": "e1"}, false, 1, bundles{"dev": "d1", "prod": "p1", "edge": "e1"}},
		"a cluster leaves":         {bundles{"dev": "d1"}, false, 1, bundles{"dev": "d1"}},
		"one changes, one fails":   {bundles{"dev": "d2", "prod": ""}, false, 2, bundles{"dev": "d2", "prod": "p1"}},
		"all fail":                 {bundles{"dev": "", "prod": ""}, false, 1, bundles{"dev": "d1", "prod": "p1"}},
		"one leaves without Git":   {bundles{"dev": ""}, false, 1, bundles{"dev": "d1", "prod": "p1"}},
		"edited without Git":       {bundles{"dev": "", "prod": ""}, true, 2, bundles{"dev": "d1", "prod": "p1"}},
		"edited to a missing path": {bundles{"typo": ""}, true, 1, bundles{"dev": "d1", "prod": "p1"}},
	} {
		t.Run(name, func(t *testing.T) {
			latest := &v1alpha1.SyncReleaseSpec{Number: 1, Revision: "old", Renders: []v1alpha1.Render{{Input: "dev", Bundle: "d1"}, {Input: "prod", Bundle: "p1"}}}
			sync := &v1alpha1.Sync{}
			sync.Spec.CreateNamespace = tt.edited
			rendered := map[string]v1alpha1.Render{}
			for input, bundle := range tt.rendered {
				if bundle != "" {
					rendered[input] = v1alpha1.Render{Input: input, Bundle: bundle}
				}
			}
			next := NextRelease(latest, sync, Commit{Revision: "new"}, slices.Collect(maps.Keys(tt.rendered)), rendered)

			got := bundles{}
			for _, r := range next.Renders {
				got[r.Input] = r.Bundle
			}
			if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Error(diff)
			}
			if revision := map[int64]string{1: "old", 2: "new"}[tt.number]; next.Number != tt.number || next.Revision != revision {
				t.Errorf("got release %d of %s, want %d of %s", next.Number, next.Revision, tt.number, revision)
			}
		})
	}
}

func TestContentHoldsOnlyTheVariablesInUse(t *testing.T) {
	eu := spoke("eu", "prod")
	eu.Spec.Vars = map[string]string{"region": "west", "unused": "x"}
	w := snapshotOf(t, eu)
	w.Release.Renders[0].Variables = []v1alpha1.Variable{{Name: "cluster.vars.region"}, {Name: "vars.absent", Optional: true}}

	got, err := ContentFor(w.Release, eu)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(v1alpha1.Content{Objects: v1alpha1.Objects{Bundle: "prod", Vars: map[string]string{"cluster.vars.region": "west"}}}, got); diff != "" {
		t.Error(diff)
	}
}

// Health records and automatic rollbacks store it.
func TestTheIDOfObjectsIsStable(t *testing.T) {
	objects := v1alpha1.Objects{Bundle: "shop-1", Vars: map[string]string{"vars.a": "b"}, CreateNamespace: "shop", Plain: true}
	if got, want := objects.ID(), "0fbf6cac6d268326"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
