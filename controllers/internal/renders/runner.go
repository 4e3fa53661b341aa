package renders

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
)

// sharedFor is how long the renders of a Bundle wait for another cluster with the same answers.
const sharedFor = 30 * time.Second

// A Runner has the render processes of one program, for planning and for delivery. It is safe for concurrent use.
type Runner struct {
	limits render.Limits
	slots  *slots
	pool   render.Pool

	mu     sync.Mutex
	shared map[string]*sharedRenders
}

// sharedRenders were made from the same recipe and values. Its lock is held during a render, so that others wait for the result.
type sharedRenders struct {
	sync.Mutex
	all    []sharedRender
	expiry *time.Timer
}

type sharedRender struct {
	given  answers.Cluster
	result render.Result
}

// NewRunner returns a Runner. Syncs outside namespace are tenants'.
func NewRunner(limits render.Limits, namespace string) *Runner {
	return &Runner{limits: limits, slots: newSlots(namespace, runtime.GOMAXPROCS(0)), shared: map[string]*sharedRenders{}}
}

// KeepWarm spares most renders the start of a process, and costs the memory of one. It must precede the first.
func (r *Runner) KeepWarm() { r.pool.Warm = true }

// Close ends the processes that wait for another render.
func (r *Runner) Close() { r.pool.Close() }

func (r *Runner) limitsFor(sync types.NamespacedName) render.Limits {
	limits := r.limits
	limits.Slot = func(ctx context.Context) (func(), error) { return r.slots.acquire(ctx, sync) }
	return limits
}

// A Replay is the render of a Bundle's recipe for one cluster.
type Replay struct {
	Sync            types.NamespacedName
	Bundle, Cluster string
	Recipe          *render.Recipe
}

// Replay renders with a cluster's answers. Clusters whose answers are the same share a
// render, unless that draws or looks up. The caller may change the objects.
func (r *Runner) Replay(ctx context.Context, of Replay, given answers.Cluster, lookup render.Lookup) (render.Result, error) {
	if of.Recipe.Questions.IsPrivate() {
		return r.replay(ctx, of, given, lookup)
	}
	var variables map[string]string
	if of.Recipe.Questions.Variables {
		variables = given.Vars
	}
	shared := r.sharedFor(digest.Of([]any{of.Sync, of.Bundle, variables, given.Secrets, given.Alter}))
	shared.Lock()
	defer shared.Unlock()
	i := slices.IndexFunc(shared.all, func(s sharedRender) bool { return s.result.Questions.SameAnswers(s.given, given) })
	if i < 0 {
		result, err := r.replay(ctx, of, given, lookup)
		if err != nil || result.Questions.IsPrivate() {
			return result, err
		}
		i, shared.all = len(shared.all), append(shared.all, sharedRender{given, result})
	}
	result := shared.all[i].result
	result.Objects = slices.Clone(result.Objects)
	for i, obj := range result.Objects {
		result.Objects[i] = obj.DeepCopy()
	}
	return result, nil
}

func (r *Runner) sharedFor(key string) *sharedRenders {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.shared[key] == nil {
		r.shared[key] = &sharedRenders{expiry: time.AfterFunc(sharedFor, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			delete(r.shared, key)
		})}
	}
	r.shared[key].expiry.Reset(sharedFor)
	return r.shared[key]
}

func (r *Runner) replay(ctx context.Context, of Replay, given answers.Cluster, lookup render.Lookup) (render.Result, error) {
	started := time.Now()
	result, err := r.pool.Replay(ctx, of.Sync.Namespace, of.Recipe, given, lookup, r.limitsFor(of.Sync))
	count(err)
	log.FromContext(ctx).Info("Rendered at delivery", "sync", of.Sync.String(), "cluster", of.Cluster,
		"objects", len(result.Objects), "succeeded", err == nil, "took", time.Since(started).String())
	return result, err
}

func count(err error) {
	if _, rejected := errors.AsType[*render.Error](err); rejected || errors.Is(err, render.ErrFetch) {
		metrics.Render.Count(metrics.Rejected)
	} else {
		metrics.Render.Ended(err)
	}
}
