package planner

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/checks"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

const (
	// Workers mostly wait for a render slot.
	workers = 64
	// readingsDelay gathers the measurements of many clusters into one round.
	readingsDelay = 500 * time.Millisecond
	// These bound how many Bundles are kept summed up, by their objects and by the Syncs that they declare.
	recentContents, recentDeclarations = 256, 64
)

// Setup adds the reconciler to mgr. A round that is under way lasts as long as ctx.
func Setup(ctx context.Context, mgr trigger.Manager, opts Options) error {
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	fetched := &trigger.Trigger{}
	e := enqueuer{cache: mgr.GetClient(), sources: opts.Sources, renders: opts.Renders, namespace: opts.Namespace}
	opts.Sources.OnChange(func(source sources.Key) { e.wakeSyncsOf(ctx, source, fetched.FireAfter) })
	measured := func(sync types.NamespacedName) { fetched.FireAfter(sync, readingsDelay) }
	prober := checks.NewProber(ctx, checks.FromHub(mgr.GetClient(), mgr.GetAPIReader(), opts.Namespace), measured)
	share := tenancy.NewShare(newReconciler(mgr, opts, newLookups(ctx, fetched.Fire), prober), opts.Namespace, workers)
	return mgr.NewController("sync", workers).
		For(&v1alpha1.Sync{}, builder.WithPredicates(predicate.Or[client.Object](trigger.Asked, marksChanged))).
		Watches(&v1alpha1.Sync{}, gathered(e.unsettledNeighbours), builder.WithPredicates(trigger.Asked, notFromSetItem)).
		Watches(&v1alpha1.SpokeCluster{}, e.debounced(e.everySync), builder.WithPredicates(clusterChanged)).
		Watches(&v1alpha1.SyncSet{}, handler.EnqueueRequestsFromMapFunc(e.syncsOfSet),
			builder.WithPredicates(predicate.Or[client.Object](trigger.Asked, marksChanged))).
		Watches(&v1alpha1.SyncSet{}, handler.EnqueueRequestsFromMapFunc(e.unsettledOutsideSet)).
		Watches(&v1alpha1.Tenant{}, handler.EnqueueRequestsFromMapFunc(e.syncsOfTenant)).
		Watches(&v1alpha1.Intervention{}, handler.EnqueueRequestsFromMapFunc(e.syncsOfIntervention)).
		Watches(&v1alpha1.SyncTarget{}, e.debounced(labelledSync)).
		Watches(&v1alpha1.Sync{}, handler.EnqueueRequestsFromMapFunc(e.neighbours)).
		Watches(&v1alpha1.SyncTarget{}, e.debounced(e.neighbours)).
		Watches(&v1alpha1.SyncRelease{}, e.debounced(e.neighbours)).
		Watches(&v1alpha1.SyncRelease{}, e.debounced(labelledSync)).
		WatchesMetadata(&v1alpha1.Bundle{}, e.debounced(labelledSync)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(e.syncsOfSecret)).
		WatchesRawSource(fetched).
		WatchesRawSource(share).
		Complete(trigger.Finishing(ctx, share))
}

func newReconciler(mgr ctrl.Manager, opts Options, lookups *lookups, prober *checks.Prober) *reconciler {
	hub, api := mgr.GetClient(), mgr.GetAPIReader()
	syncs := publish.NewWriter(hub, func(s *v1alpha1.Sync) v1alpha1.SyncStatus { return s.Status })
	events := publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")}
	records, stopwatches := &records{hub: hub, api: api}, &metrics.Stopwatches{}
	extension := reviewer{client: opts.Extension, bundles: opts.Bundles, events: events}
	declarations := declarations{bundles: opts.Bundles, recent: lru.New(recentDeclarations)}
	self := &intervention.Self{Hub: hub}
	expander := setExpander{opts.Sources, opts.Expansions}
	return &reconciler{
		syncs: syncs,
		hub:   hub,
		observer: observer{
			cache: hub, records: records, sources: opts.Sources,
			namespace: opts.Namespace, hubName: opts.HubName, started: sync.OnceValue(time.Now),
		},
		requests: &requests{sources: opts.Sources, renders: opts.Renders},
		specs:    specGate{cache: hub, renders: opts.Renders, declarations: declarations, expander: expander},
		releaser: releaser{
			records: records, renders: opts.Renders, bundles: opts.Bundles, tenantQuota: opts.TenantBundleBytes,
			values: opts.Values, extension: extension, events: events, stopwatches: stopwatches,
		},
		decider:  decider{cache: hub, api: api, extension: extension, prober: prober},
		rollouts: rolloutWriter{records: records, extension: extension, events: events, self: self, retried: &trigger.Requests{}},
		prunes: pruneGuard{
			cache: hub, sources: opts.Sources, renders: opts.Renders, declarations: declarations, expander: expander, lookups: lookups,
			contents: contents{bundles: opts.Bundles, renders: opts.Renders, recent: lru.New(recentContents)},
		},
		targets:   targetWriter{records: records, events: events},
		reporter:  reporter{syncs: syncs, events: events, stopwatches: stopwatches, self: self},
		collector: collector{records: records, bundles: opts.Bundles},
	}
}
