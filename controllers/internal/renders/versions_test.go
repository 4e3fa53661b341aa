package renders

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

var noVersion = outcome{err: plan.ErrNoVersion}

// bench plays rounds for one input, against a cache that counts its misses.
type bench struct {
	kubeVersionProbes
	renderer func(plan.Input) outcome
	misses   int
	cache    sync.Map
}

func (b *bench) round(versions ...string) map[string]outcome {
	owner, jobs := types.NamespacedName{Name: "shop"}, make([]plan.Job, len(versions))
	for i, version := range versions {
		jobs[i].Input = plan.Input{Key: "in"}.At(version)
	}
	kept := b.retain(owner, jobs)
	for key := range b.cache.Range {
		if !kept.Has(key.(string)) {
			b.cache.Delete(key)
		}
	}
	var mu sync.Mutex
	results := b.run(owner, jobs, func(in plan.Input) outcome {
		mu.Lock()
		defer mu.Unlock()
		o, cached := b.cache.LoadOrStore(in.Key, b.renderer(in))
		if !cached {
			b.misses++
		}
		return o.(outcome)
	})
	outcomes := map[string]outcome{}
	for _, r := range results {
		outcomes[r.Input.KubeVersion] = outcome{r.Output, r.Err}
	}
	return outcomes
}

func chart(in plan.Input) outcome {
	if in.KubeVersion == "v1.9.0" {
		return outcome{err: errors.New("too old")}
	}
	return outcome{output: &plan.Output{UsesKubeVersion: true, Render: v1alpha1.Render{Bundle: in.KubeVersion}}}
}

func TestManifestsAreRenderedOnceWhateverTheVersions(t *testing.T) {
	b := &bench{renderer: func(plan.Input) outcome { return outcome{output: &plan.Output{}} }}
	for _, versions := range [][]string{{""}, {"v1.36.0", "v1.37.0", ""}, {"v1.38.0"}} {
		outcomes := b.round(versions...)
		if b.misses != 1 || slices.ContainsFunc(versions, func(v string) bool { return outcomes[v].output == nil }) {
			t.Errorf("%q: got %v after %d renders", versions, outcomes, b.misses)
		}
	}
}

func TestAChartIsRenderedOnceForEachVersion(t *testing.T) {
	b := &bench{renderer: chart}
	b.round("v1.36.0", "v1.37.0", "")
	b.round("v1.36.0", "v1.38.0", "")
	outcomes := b.round("v1.36.0", "v1.38.0", "")
	if b.misses != 3 || outcomes["v1.36.0"].output.Render.Bundle != "v1.36.0" || outcomes[""] != noVersion {
		t.Errorf("got %v after %d renders", outcomes, b.misses)
	}
}

func TestAnUnknownVersionGetsNoGuess(t *testing.T) {
	if o := (&bench{renderer: chart}).round("")[""]; o != noVersion {
		t.Errorf("got %+v", o)
	}
}

func TestAVersionThatFailsConcernsNoOther(t *testing.T) {
	outcomes := (&bench{renderer: chart}).round("v1.9.0", "v1.37.0", "")
	if outcomes["v1.9.0"].err == nil || outcomes["v1.37.0"].output == nil || outcomes[""] != noVersion {
		t.Errorf("got %v", outcomes)
	}
}

func TestBrokenManifestsFailAnUnknownVersionToo(t *testing.T) {
	b := &bench{renderer: func(plan.Input) outcome { return outcome{err: errors.New("broken")} }}
	if outcomes := b.round("v1.37.0", ""); outcomes[""].err == nil || b.misses != 1 {
		t.Errorf("got %v after %d renders", outcomes, b.misses)
	}
}
