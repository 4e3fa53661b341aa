package renders

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

// Run returns the results of a Sync's jobs at a commit, in their order.
func (c *Cache) Run(ctx context.Context, owner *v1alpha1.Sync, commit Tree, jobs ...plan.Job) []plan.Result {
	return c.probes.run(client.ObjectKeyFromObject(owner), jobs, func(in plan.Input) (o outcome) {
		o.output, o.err = c.Get(ctx, owner, commit, in)
		return o
	})
}

// outcome is what one render gave.
type outcome struct {
	output *plan.Output
	err    error
}

func (o outcome) servesAll() bool { return o.output != nil && !o.output.UsesKubeVersion }

// kubeVersionProbes renders an input for the versions of Kubernetes that need it. Only a render
// shows whether the version counts, so one version, the probe, goes first. If
// that render serves all, the probe is remembered, so that it is found in the
// cache again whatever versions come and go.
//
// The zero value is ready for use, and it is safe for concurrent use.
type kubeVersionProbes struct {
	mu sync.Mutex
	// versions holds the probes of each Sync, by input.
	versions map[types.NamespacedName]map[string]string
}

// run works on the inputs in parallel.
func (p *kubeVersionProbes) run(
	owner types.NamespacedName, jobs []plan.Job, get func(plan.Input) outcome,
) []plan.Result {
	inputs, versions := map[string]plan.Input{}, map[string][]string{}
	for _, job := range jobs {
		key := job.Input.AnyVersion()
		inputs[key], versions[key] = job.Input, append(versions[key], job.Input.KubeVersion)
	}
	outcomes := inParallel(slices.Collect(maps.Keys(inputs)), func(key string) map[string]outcome {
		return p.render(owner, inputs[key], versions[key], get)
	})
	results := make([]plan.Result, len(jobs))
	for i, job := range jobs {
		o := outcomes[job.Input.AnyVersion()][job.Input.KubeVersion]
		results[i] = plan.Result{Job: job, Output: o.output, Err: o.err}
	}
	return results
}

// render returns an outcome for each of versions, in which "" is an unknown one.
func (p *kubeVersionProbes) render(
	owner types.NamespacedName, in plan.Input, versions []string, get func(plan.Input) outcome,
) map[string]outcome {
	probe := p.choose(owner, in.AnyVersion(), slices.Max(versions))
	first := get(in.At(probe))
	outcomes := map[string]outcome{probe: first}
	if !first.servesAll() {
		others := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return v == "" || v == probe })
		maps.Copy(outcomes, inParallel(others, func(version string) outcome { return get(in.At(version)) }))
	}
	for version, o := range outcomes {
		if o.servesAll() {
			p.set(owner, in.AnyVersion(), version)
			for _, version := range versions {
				outcomes[version] = o
			}
			return outcomes
		}
	}
	p.set(owner, in.AnyVersion(), slices.Max(versions))
	// What fails for every version is broken. Otherwise it is a chart, which gets no guess.
	broken := !slices.ContainsFunc(slices.Collect(maps.Values(outcomes)), func(o outcome) bool { return o.err == nil })
	outcomes[""] = outcome{err: plan.ErrNoVersion}
	if broken {
		outcomes[""] = first
	}
	return outcomes
}

func inParallel[V any](keys []string, get func(key string) V) map[string]V {
	var running sync.WaitGroup
	values := make([]V, len(keys))
	for i, key := range keys {
		running.Go(func() { values[i] = get(key) })
	}
	running.Wait()
	byKey := map[string]V{}
	for i, key := range keys {
		byKey[key] = values[i]
	}
	return byKey
}

// choose returns the probe of an input, which is fallback if it had none.
func (p *kubeVersionProbes) choose(owner types.NamespacedName, input, fallback string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, ok := p.versions[owner][input]; !ok {
		p.store(owner, input, fallback)
	}
	return p.versions[owner][input]
}

func (p *kubeVersionProbes) set(owner types.NamespacedName, input, version string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.store(owner, input, version)
}

func (p *kubeVersionProbes) store(owner types.NamespacedName, input, version string) {
	if p.versions == nil {
		p.versions = map[types.NamespacedName]map[string]string{}
	}
	if p.versions[owner] == nil {
		p.versions[owner] = map[string]string{}
	}
	p.versions[owner][input] = version
}

// retain forgets the inputs of a Sync that no job has, and returns the keys
// that the render cache must keep for the others.
func (p *kubeVersionProbes) retain(owner types.NamespacedName, jobs []plan.Job) sets.Set[string] {
	p.mu.Lock()
	defer p.mu.Unlock()
	inputs, keys := sets.New[string](), sets.New[string]()
	for _, job := range jobs {
		inputs.Insert(job.Input.AnyVersion())
		keys.Insert(job.Input.Key)
		if probe, ok := p.versions[owner][job.Input.AnyVersion()]; ok {
			keys.Insert(job.Input.At(probe).Key)
		}
	}
	maps.DeleteFunc(p.versions[owner], func(input, _ string) bool { return !inputs.Has(input) })
	if len(p.versions[owner]) == 0 {
		delete(p.versions, owner)
	}
	return keys
}
