package planner

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/plan"
)

// fetchPatience is how long a prune waits for a source that hangs. It then counts at its last commit.
const fetchPatience = 10 * time.Second

// A fetchRequest says how fresh the sources must be for one cluster's order.
type fetchRequest struct {
	order string
	since time.Time
	// met says that they have been fetched since, or waited for long enough.
	met bool
}

// A sourceFetch is an attempt to fetch a source that begins after since.
type sourceFetch struct {
	source sources.Key
	since  time.Time
}

// A refetcher keeps a prune from resting on an old commit of another repository.
type refetcher struct {
	snapshot
	cache   client.Reader
	sources *sources.Store
	peers   *peerSyncs
	lookups *syncLookups
}

// refetch has the sources fetched that may want a step's retired objects, and reports whether
// they have been since it retired them. An object may have been pushed to its new
// repository first, with no poll of that one since.
func (r refetcher) refetch(ctx context.Context, step plan.Step, retires bool) (bool, error) {
	request := r.lookups.requests.get(step.Cluster, func() *fetchRequest {
		// A prune that is deferred without a request was so before the controller started.
		return &fetchRequest{since: r.Now, met: step.Target.Spec.DeferPrune == ""}
	})
	if retires || request.order != "" {
		order := digest.Of([]any{step.Target.UID, step.Spec.Content.Objects, step.Spec.Remove, step.Spec.Empties()})
		if retires && request.order != order {
			request.since, request.met = r.retiredAt(), false
		}
		request.order = order
	}
	if request.met {
		return true, nil
	}
	keys, err := r.sourcesFor(ctx, step)
	if err != nil {
		return false, err
	}
	var awaited []*task
	for _, source := range keys {
		store := r.sources
		fetch := r.lookups.fetches.get(sourceFetch{source, request.since}, func() *task {
			return r.lookups.start(func(ctx context.Context) {
				ctx, cancel := context.WithTimeout(ctx, fetchPatience)
				defer cancel()
				store.Await(ctx, source, request.since)
			})
		})
		if !r.deleting() || !store.Get(source).Ready.IsFalse() {
			awaited = append(awaited, fetch) // A teardown does not wait for a server that is known to be down.
		}
	}
	if slices.ContainsFunc(awaited, func(fetch *task) bool { return !r.lookups.done(fetch) }) {
		return false, nil
	}
	// A commit that has come during this round brings the next one.
	overtaken := slices.Contains(keys, sourceOf(r.Sync)) &&
		r.sources.Get(sourceOf(r.Sync)).Artifact != r.source.Artifact
	request.met = !overtaken
	return request.met, nil
}

// retiredAt returns when the cause of the round's new orders came about, at the
// latest. All Syncs that one commit concerns get the same time, and so share their fetches.
func (r refetcher) retiredAt() time.Time {
	s := r.Sync.Status
	if r.source.Artifact != nil && s.Revision != r.commit().Revision && s.ObservedGeneration == r.Sync.Generation {
		return r.source.Arrived
	}
	return r.Now
}

// sourcesFor returns the sources to fetch before a step's prune. The Sync's own is
// among them if the cluster is being emptied: no commit has caused that, and the
// last push may have marked an object to be kept.
func (r refetcher) sourcesFor(ctx context.Context, step plan.Step) (keys []sources.Key, _ error) {
	peers, err := r.peers.on(ctx, step, plan.NewIndex())
	if err != nil {
		return nil, err
	}
	all := sets.New[sources.Key]()
	for _, other := range peers {
		all.Insert(sourceOf(other))
	}
	list, _ := r.peers.list() // It has just succeeded.
	for _, set := range list.sets {
		if set.Spec.Paths != nil {
			all.Insert(sources.KeyOf(set.Namespace, set.Spec.SourceRef()))
		}
	}
	if all.Delete(sourceOf(r.Sync)); step.Spec.Empties() {
		all.Insert(sourceOf(r.Sync))
	}
	for key := range all {
		if exists, err := sourceExists(ctx, r.cache, key); err != nil {
			return nil, err
		} else if exists {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
