package apply

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/due"
)

// watches are those that one pass has opened and verified.
type watches struct {
	*actor
	byResource map[schema.GroupVersionResource]*subscription
}

// subscription is the watch of one resource, or why there is none.
type subscription struct {
	watch    Watch
	verified time.Time
	// changes is the watch's count from before the pass has read any object from it.
	changes uint64
	err     error
}

func newWatches(a *actor) watches {
	return watches{a, map[schema.GroupVersionResource]*subscription{}}
}

// subscribe gives items their watch and what that has of them, and returns those that have one. The others fail with reason.
func (w watches) subscribe(ctx context.Context, list []*item, reason string) []*item {
	due := make([]*item, 0, len(list))
	var resources []schema.GroupVersionResource
	for _, it := range list {
		// A list that hangs would hold up the repair of every other kind, in every pass.
		if it.retry.unlisted && w.started.Before(it.retry.retryAt) {
			it.state = failed
			continue
		}
		due = append(due, it)
		if !slices.Contains(resources, it.mapping.Resource) {
			resources = append(resources, it.mapping.Resource)
		}
	}
	w.openAll(ctx, resources)

	watched := make([]*item, 0, len(due))
	for _, it := range due {
		s := w.byResource[it.mapping.Resource]
		it.retry.unlisted = s.err != nil
		if s.err != nil {
			it.fail(reason, s.err)
			continue
		}
		it.watch = s.watch
		it.refresh()
		watched = append(watched, it)
	}
	return watched
}

// openAll opens, at the same time, those of some watches that the pass has not.
func (w watches) openAll(ctx context.Context, resources []schema.GroupVersionResource) {
	var opening sync.WaitGroup
	for _, resource := range resources {
		if w.byResource[resource] == nil {
			s := &subscription{}
			w.byResource[resource] = s
			opening.Go(func() { *s = w.open(ctx, resource) })
		}
	}
	opening.Wait()
}

func (w watches) open(ctx context.Context, resource schema.GroupVersionResource) subscription {
	watch, err := w.cluster.Watch(ctx, resource)
	if err != nil {
		return subscription{err: err}
	}
	verified, err := watch.Verify(ctx, w.order.maxAge())
	return subscription{watch, verified, watch.Changes(), err}
}

// retain ends the subscriptions of earlier passes that this one has not needed.
// It returns when the first of the others must be verified again.
func (w watches) retain() (next time.Time) {
	w.cluster.Retain(slices.Collect(maps.Keys(w.byResource)))
	for _, s := range w.byResource {
		if s.err == nil {
			next = due.Earliest(next, s.verified.Add(w.order.interval()))
		}
	}
	return next
}
