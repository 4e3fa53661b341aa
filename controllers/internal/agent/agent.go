// Package agent delivers to the cluster that it runs in, on orders that it fetches from the hub's gateway.
//
// It begins new objects, and deletes any, only while the hub stands behind the order. The last order
// that it has begun is stored on the cluster with its content, and is kept up while the hub is away.
package agent

import (
	"context"
	"errors"
	"time"

	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/controllers/internal/passes"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/controllers/link"
	"github.com/nave-gitops/nave/source/render"
)

// Options configure the agent.
type Options struct {
	Version string
	// Cluster reaches the API server, and writes only while this replica leads.
	Cluster       *rest.Config
	ProbeInterval time.Duration
	QPS           float32
	Render        render.Limits
}

// Setup adds the agent to mgr. A pass that is under way lasts as long as ctx.
func Setup(ctx context.Context, mgr trigger.Manager, opts Options) error {
	core, err := typedcorev1.NewForConfig(opts.Cluster)
	if err != nil {
		return err
	}
	wakes, reducer := &passes.Wakes{}, &apply.Reducer{}
	c := &contact{
		identity: identityStore{core.Secrets(secretstore.Namespace)}, core: core, clock: &link.Clock{},
		inbox: newInbox(wakes.Fire),
	}
	c.cluster = newCluster(ctx, opts, wakes, reducer, c.inbox.wakeAll)
	c.outbox = newOutbox(c.cluster.news)
	runner := renders.NewRunner(opts.Render, secretstore.Namespace)
	c.inquiries = &inquiries{config: opts.Cluster, renders: runner, running: limiter.Limiter[string]{PerKey: maxInquiries}}
	r := &reconciler{
		contact: c, passes: passes.NewRunner(c.cluster.pool, reducer, wakes, runner), downloads: limiter.Limiter[limiter.All]{Total: maxDownloads},
	}
	// Contact begins with the controller's queue, so that no order wakes nobody.
	started := make(chan struct{})
	start := source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		defer close(started)
		return wakes.Start(ctx, queue)
	})
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("synctarget").WatchesRawSource(start).
			WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: mgr.Backoff(), EnableWarmup: new(false)}).
			Complete(trigger.Finishing(ctx, r)),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			select {
			case <-started:
				c.run(log.IntoContext(ctx, mgr.GetLogger()))
			case <-ctx.Done():
			}
			return nil
		})),
	)
}

// workers exceeds what the cluster may occupy, since some wait for a download.
const workers = 32
