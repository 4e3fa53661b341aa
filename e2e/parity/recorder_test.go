package parity

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// outcome is what one step did to one cluster.
type outcome struct {
	before, after state
	writes        []write
	// hooks holds each hook as the step first created it.
	hooks state
}

// recorder follows one cluster through one step.
type recorder struct {
	cluster  *cluster
	before   state
	requests func() harness.Requests
	watched  sets.Set[schema.GroupResource]

	mu      sync.Mutex
	created objects
}

// record watches the kinds of the hooks until ctx ends, since a delete policy
// may remove a hook before it can be listed.
func record(ctx context.Context, c *cluster, before state, hooks []*unstructured.Unstructured) *recorder {
	c.t.Helper()
	r := &recorder{cluster: c, before: before, requests: c.MarkAll(), watched: sets.New[schema.GroupResource](), created: objects{}}
	for _, hook := range hooks {
		if id, served := c.locate(hook); served && !r.watched.Has(id.resource) && c.serves(hook) {
			r.watched.Insert(id.resource)
			r.watch(ctx, id.resource.WithVersion(hook.GroupVersionKind().Version))
		}
	}
	return r
}

func (r *recorder) watch(ctx context.Context, resource schema.GroupVersionResource) {
	c := r.cluster
	c.t.Helper()
	informer := dynamicinformer.NewFilteredDynamicInformer(c.dynamic, resource, "", 0, nil, nil).Informer()
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{AddFunc: func(added any, existed bool) {
		obj := added.(*unstructured.Unstructured)
		id := objectID{resource.GroupResource(), obj.GetNamespace(), obj.GetName()}
		r.mu.Lock()
		defer r.mu.Unlock()
		if !existed && r.created[id] == nil {
			r.created[id] = obj
		}
	}})
	must(c.t, err)
	go informer.RunWithContext(ctx)
	c.f.Eventually(func() error {
		if !informer.HasSynced() {
			return fmt.Errorf("the watch of %s on %s has not begun", resource, c.Name)
		}
		return nil
	})
}

// outcome returns what has happened so far.
func (r *recorder) outcome(hooks sets.Set[objectID]) outcome {
	c := r.cluster
	c.t.Helper()
	o := outcome{before: r.before, after: stateOf(c.settled()), writes: writesOf(r.requests()), hooks: state{}}
	// The audit log says which creations the watches have yet to report.
	c.f.Eventually(func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, w := range o.writes {
			if w.action != created || !hooks.Has(w.object) || !r.watched.Has(w.object.resource) {
				continue
			}
			if r.created[w.object] == nil {
				return fmt.Errorf("no watch on %s has reported %s", c.Name, w.object)
			}
			o.hooks[w.object] = written(r.created[w.object])
		}
		return nil
	})
	return o
}
