package passes

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/controllers/plan"
)

const (
	// workersPerCluster is how many Syncs are delivered to one cluster at a time.
	workersPerCluster = 8
	// progressPace is how long news such as "7 of 200 replicas are ready" waits for more. Each pass would cost two writes to the hub.
	progressPace = 2 * time.Second
)

// Wakes is the source from which a controller learns which targets to work on. The zero Wakes is ready for use.
type Wakes struct {
	trigger.Trigger
}

// PoolOptions completes the options of the pool that a Runner is to use.
func (w *Wakes) PoolOptions(opts clusters.Options[apply.Live], reducer *apply.Reducer) clusters.Options[apply.Live] {
	// Any hub's objects, so that a second hub sees whose they are before it writes.
	opts.Selector, _ = labels.Parse(v1alpha1.HubLabel) // A key is a valid selector.
	opts.Reduce, opts.ObjectChanged = reducer.Reduce, w.objectChanged
	opts.Workers, opts.Scarce = workersPerCluster, Workers/2
	return opts
}

// objectChanged wakes the target that owns an object. If it has lost or changed
// its owner, or is not this hub's, any subscriber may be waiting for it.
func (w *Wakes) objectChanged(cluster string, subscribers []string, before, after apply.Live) {
	if parts := strings.Split(after.Owner(), "/"); len(parts) == 3 && (before == apply.Live{} || before.Owner() == after.Owner()) {
		if i, has := slices.BinarySearch(subscribers, parts[1]+"/"+plan.TargetName(parts[2], cluster)); has {
			subscribers = subscribers[i : i+1]
		}
	}
	var delay time.Duration
	if after.OnlyProgressed(before) {
		delay = progressPace
	}
	for _, subscriber := range subscribers {
		namespace, name, _ := strings.Cut(subscriber, "/")
		w.FireAfter(types.NamespacedName{Namespace: namespace, Name: name}, delay)
	}
}
