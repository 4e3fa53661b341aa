// Package passes runs package deliver on the clusters of a pool, for the controller and
// for an agent alike. It keeps what a SyncTarget needs between its passes, and
// turns each report into a status and Events. It knows no hub.
package passes

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
)

const (
	// Workers mostly wait for a spoke, and the pool caps each cluster's share.
	Workers = 256
	// At most maxRendering of them are at a render or wait for its process, and maxRenderingPerSync for one
	// Sync. So a chart that goes to a thousand clusters leaves workers for the repairs of other Syncs.
	maxRendering, maxRenderingPerSync = Workers / 4, 16
	// turnLapses is how long a turn to render waits for its target, which may have lost its cluster since.
	turnLapses = 2 * time.Second
)

// A Job is an order that may be worked on now.
type Job struct {
	Target *v1alpha1.SyncTarget
	// User is whom to impersonate, if anybody.
	User string
	// ClusterID is that of the cluster which was accepted, and KubeVersion is its version.
	ClusterID, KubeVersion string
	HubName, HubNamespace  string
	// Suspension, if it has a reason, allows only reads.
	Suspension deliver.Obstacle
	Source     Source
	// Withdrawn and Superseded are as in [apply.Order].
	Withdrawn, Superseded func() bool
}

// A Source has all that a Job's target only names.
type Source interface {
	Hub(context.Context) (apply.Hub, error)
	// Content returns nil and says why, if the content cannot be had. Last is as in [deliver.Prepare].
	Content(_ context.Context, _ v1alpha1.Content, last *deliver.Content) (*deliver.Content, deliver.Obstacle)
	// Secrets and Decrypt are as in [charts.Request].
	Secrets(context.Context, *render.Recipe) (_ answers.Secrets, digest string, _ error)
	Decrypt(context.Context, []*unstructured.Unstructured) error
}

// An Outcome is the news of a Job.
type Outcome struct {
	// Status is nil if there is no news.
	Status   *v1alpha1.SyncTargetStatus
	Activity agentproto.Activity
	// Next is when to work on the target again, unless that is zero. Err calls for a retry with backoff.
	Next time.Time
	Err  error
}

// Blocked returns the Outcome of an order that cannot be carried out. An obstacle without a reason is no news.
func Blocked(target *v1alpha1.SyncTarget, obstacle deliver.Obstacle) Outcome {
	if obstacle.Reason == "" {
		return Outcome{Err: obstacle.Err}
	}
	return outcomeOf(deliver.Blocked(target, obstacle))
}

func outcomeOf(report deliver.Report) Outcome {
	count(report)
	return Outcome{Status: &report.Status, Next: report.Next, Err: report.Obstacle.Err}
}

// A Runner is safe for concurrent use with different targets.
type Runner struct {
	pool       *clusters.Pool[apply.Live]
	renders    *renders.Runner
	wakes      *Wakes
	deliveries *deliveries
	// turns are those of each Sync's targets to render.
	turns limiter.Turns[types.NamespacedName, types.NamespacedName]
}

// NewRunner takes the Reducer and the Wakes that the pool uses.
func NewRunner(pool *clusters.Pool[apply.Live], reducer *apply.Reducer, wakes *Wakes, runner *renders.Runner) *Runner {
	r := &Runner{
		pool: pool, renders: runner, wakes: wakes,
		deliveries: &deliveries{reducer: reducer, byKey: map[types.NamespacedName]*delivery{}},
	}
	r.turns.Total, r.turns.PerKey, r.turns.Lapse = maxRendering, maxRenderingPerSync, turnLapses
	return r
}

// End forgets a target, and ends the watches that only it needed.
func (r *Runner) End(target types.NamespacedName) {
	r.Leave(target)
	r.deliveries.end(target)
}

// Leave says that a target needs no pass for now, so that those which wait behind it need not.
func (r *Runner) Leave(target types.NamespacedName) {
	r.pool.Leave(target.String())
	r.turns.Leave(target)
}

// Run makes a pass, if the cluster answers and has a free slot. Otherwise the target is woken once it does.
func (r *Runner) Run(ctx context.Context, job Job) Outcome {
	target, key := job.Target, client.ObjectKeyFromObject(job.Target)
	session, release, err := r.pool.Acquire(target.Spec.ClusterName, key.String(), func() { r.wakes.Fire(key) })
	if err != nil && target.Status.ObservedGeneration != target.Generation {
		return Blocked(target, job.Suspension) // The news of a suspension needs no cluster.
	} else if err != nil {
		return Outcome{}
	}
	defer release()
	if session.ID() != job.ClusterID {
		return Outcome{} // It is another cluster than the one that was accepted. Its status is about to change.
	}
	d, err := r.deliveries.of(target, session, apply.Owner{Hub: job.HubName, Namespace: target.Namespace, Sync: target.Spec.SyncName}, job.User)
	if err != nil {
		return Outcome{Err: err}
	}

	suspended := job.Suspension.Reason != ""
	order, obstacle := r.order(ctx, job, d)
	switch {
	case order == nil && suspended:
		return Blocked(target, job.Suspension)
	case order == nil:
		return Blocked(target, obstacle)
	}
	// The probe ends the passes of a cluster that has gone silent.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session.Context(), cancel)()
	if suspended {
		return outcomeOf(deliver.Observe(ctx, d.applier, *order, job.Suspension))
	}
	if target.Spec.Remove == "" && d.content.Source != nil {
		order.Rendering = r.rendering(job, d.content.Source.Recipe)
	}
	return r.pass(ctx, *order, d)
}

// order gathers all that a delivery needs, or returns nil and says why it cannot.
func (r *Runner) order(ctx context.Context, job Job, d *delivery) (*deliver.Order, deliver.Obstacle) {
	// A removal needs no content, and so no keys.
	if content := job.Target.Spec.Content; job.Target.Spec.Remove == "" {
		if job.Suspension.Reason != "" {
			content = deliver.LastContent(job.Target)
		}
		var obstacle deliver.Obstacle
		if d.content, obstacle = job.Source.Content(ctx, content, d.content); d.content == nil {
			return nil, obstacle
		}
	}
	hub, err := job.Source.Hub(ctx)
	if err != nil {
		return nil, Unreadable(v1alpha1.ReasonInventoryFailed, err)
	}
	return &deliver.Order{
		Target: job.Target, Content: d.content, Hub: hub, HubNamespace: job.HubNamespace, Installer: d.installer, Inspector: d.inspector,
		Using:     func(set *apply.Set) { r.deliveries.reducer.Use(d.cluster, d.owner, set) },
		Withdrawn: job.Withdrawn, Superseded: job.Superseded,
	}, deliver.Obstacle{}
}

// Unreadable is the obstacle for what cannot be read at present, which is no fault of the content's.
func Unreadable(reason string, err error) deliver.Obstacle {
	return deliver.Obstacle{Verdict: status.False(reason, err.Error()), Err: err}
}

func (r *Runner) rendering(job Job, recipe *render.Recipe) charts.Request {
	target, key := job.Target, client.ObjectKeyFromObject(job.Target)
	sync := types.NamespacedName{Namespace: target.Namespace, Name: target.Spec.SyncName}
	return charts.Request{
		KubeVersion: job.KubeVersion,
		Secrets:     func(ctx context.Context) (answers.Secrets, string, error) { return job.Source.Secrets(ctx, recipe) },
		Decrypt:     job.Source.Decrypt,
		Replay: func(ctx context.Context, given answers.Cluster, lookup render.Lookup) (render.Result, error) {
			of := renders.Replay{Sync: sync, Bundle: target.Spec.Content.Bundle, Cluster: target.Spec.ClusterName, Recipe: recipe}
			return r.renders.Replay(ctx, of, given, lookup)
		},
		Turn: func() (func(), bool) { return r.turns.Take(sync, key, func() { r.wakes.Fire(key) }) },
	}
}

func (r *Runner) pass(ctx context.Context, order deliver.Order, d *delivery) Outcome {
	began := time.Now()
	report := deliver.Deliver(ctx, d.applier, order)
	switch {
	case report.Postponed:
		return Outcome{} // Its turn wakes the target.
	case report.Pass != nil:
		outcome := outcomeOf(report)
		outcome.Activity = d.activityOf(ctx, order.Target, *report.Pass, time.Since(began))
		return outcome
	case d.session.Context().Err() != nil:
		return Outcome{} // The probe has the cause.
	case report.Obstacle.Reason == v1alpha1.ReasonUnreachable:
		r.pool.Probe(order.Target.Spec.ClusterName)
	}
	outcome := outcomeOf(report)
	// Only the first attempt at an order is traced.
	if order.Target.Status.ObservedGeneration != order.Target.Generation {
		outcome.Activity.Span = &agentproto.Span{Took: time.Since(began), Failure: status.Text(report.Failure.Error())}
	}
	return outcome
}
