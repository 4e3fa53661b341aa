// Package renders renders an input once, and not again while the files that it
// read stay the same. It remembers failures as well as results.
package renders

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/remote"
	"github.com/nave-gitops/nave/source/render"
)

const (
	// Retry is when to ask again after a failure that the files are not to blame for, such as a timeout.
	Retry = time.Minute
	// failureStands is shorter, since a caller counts Retry from before the render.
	failureStands = Retry / 2
)

// A Tree holds the files of a commit.
type Tree interface {
	fs.FS
	// ID differs whenever the files do. Up to a plus sign, it is the commit's hash.
	ID() string
}

// Egress returns the hosts that the renders of a namespace may fetch from.
type Egress func(ctx context.Context, namespace string) (egress.Policy, error)

// Cache is safe for concurrent use.
type Cache struct {
	runner  *Runner
	remotes *remote.Fetcher
	secrets Secrets
	egress  Egress

	mu      sync.Mutex
	entries map[types.NamespacedName]map[string]*entry
	pins    map[types.NamespacedName]map[string]*pinSlot
}

type entry struct {
	// recheck asks for another look at what was fetched, and another try after a failure.
	recheck atomic.Bool

	mu sync.Mutex
	// commit, pin, generation and allowed are those of the last look.
	commit, pin string
	generation  int64
	allowed     egress.Policy
	reads       render.Reads
	// alike is the last commit found to have the files of reads.
	alike  string
	output *plan.Output
	err    error
	// plain are those of the last render that was packed.
	plain plainLines
	// files goes with err, as in plan.RenderError.
	files string
	// expires is set for a passing failure.
	expires time.Time
	// prior is the last render that succeeded before the present one, or nil.
	prior *summary
}

// NewCache returns a Cache.
func NewCache(runner *Runner, remotes *remote.Fetcher, secrets Secrets, egress Egress) *Cache {
	return &Cache{
		runner: runner, remotes: remotes, secrets: secrets, egress: egress,
		entries: map[types.NamespacedName]map[string]*entry{}, pins: map[types.NamespacedName]map[string]*pinSlot{},
	}
}

// Run returns the results of a Sync's jobs at a commit, in their order.
func (c *Cache) Run(ctx context.Context, owner *v1alpha1.Sync, commit Tree, jobs ...plan.Job) []plan.Result {
	var running sync.WaitGroup
	results := make([]plan.Result, len(jobs))
	// A pin that expires during the call must not give two jobs two versions.
	pins := map[string]func() pin{}
	for i, job := range jobs {
		_, chart := chartOf(job.Input)
		if pins[chart] == nil {
			pins[chart] = sync.OnceValue(func() pin { return c.pin(ctx, owner, job.Input) })
		}
		pinOf, e := pins[chart], slotOf(c, c.entries, client.ObjectKeyFromObject(owner), job.Input.Key)
		running.Go(func() {
			output, err := c.get(ctx, e, owner, commit, job.Input, pinOf())
			results[i] = plan.Result{Job: job, Output: output, Err: err, Recheck: pinOf().due}
		})
	}
	running.Wait()
	return results
}

func (c *Cache) get(
	ctx context.Context, e *entry, sync *v1alpha1.Sync, commit Tree, in plan.Input, pin pin,
) (*plan.Output, error) {
	key := client.ObjectKeyFromObject(sync)
	e.mu.Lock()
	defer e.mu.Unlock()
	allowed, err := c.egress(ctx, sync.Namespace)
	if err != nil {
		return nil, err
	}
	recheck := e.recheck.Swap(false)
	if !recheck && e.pin == pin.id() && e.current(commit, sync.Generation, allowed) {
		return e.result()
	}
	remotes := pinned{Session: c.session(ctx, sync, in.Helm).Within(allowed).For(commit.ID()), pin: pin}
	if remotes.chart, _ = chartOf(in); recheck {
		remotes.Session = remotes.Fresh()
	}
	if recheck && e.err != nil || !e.holdsAt(commit) || !e.reads.RemotesUnchanged(ctx, remotes) {
		in.Remotes, in.StandIn, in.Encoded = remotes, true, true
		result, err := c.render(ctx, key, commit, in.Input)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		e.remember()
		last := e.output
		e.reads, e.alike, e.output, e.err, e.expires = result.Reads, "", nil, err, time.Time{}
		if err == nil {
			e.output, e.err = e.pack(sync.Name, in, result, pin.Digest, last)
		} else if _, lasting := errors.AsType[*render.Error](err); !lasting {
			e.expires = time.Now().Add(failureStands)
		}
		// A download that fails stops a render halfway, so the last good one tells more if its files are all the same.
		if e.files = result.Files; errors.Is(err, render.ErrFetch) && e.prior != nil && e.prior.reads.Unchanged(commit) {
			e.files = e.prior.reads.Digest()
		}
	}
	e.commit, e.pin, e.generation, e.allowed = commit.ID(), pin.id(), sync.Generation, allowed
	return e.result()
}

// result returns the outcome of the last look. It needs e.mu.
func (e *entry) result() (*plan.Output, error) {
	if e.err != nil {
		return nil, &plan.RenderError{Err: e.err, Files: e.files}
	}
	return e.output, nil
}

// session returns what fetches the remote inputs of a render. Helm may be nil.
func (c *Cache) session(ctx context.Context, sync *v1alpha1.Sync, helm *v1alpha1.Helm) *remote.Session {
	session := c.remotes.With(c.credentials(ctx, sync, helm))
	if helm == nil || helm.Chart == nil {
		return session
	}
	return session.Naming(helm.Chart.URL, helm.Chart.Name)
}

// current reports whether the last look was at the same things, and has not expired. It needs e.mu.
func (e *entry) current(commit Tree, generation int64, allowed egress.Policy) bool {
	return e.commit == commit.ID() && e.generation == generation && e.allowed.Equal(allowed) &&
		(e.expires.IsZero() || time.Now().Before(e.expires))
}

// holdsAt reports whether a commit has the files that the last render read. It needs e.mu.
func (e *entry) holdsAt(commit Tree) bool {
	if e.alike != commit.ID() && e.reads.Unchanged(commit) {
		e.alike = commit.ID()
	}
	return e.alike == commit.ID()
}

// Touched reports whether a commit has changed a file that a Sync's renders read.
// It waits for no render: a Sync with one under way counts as touched.
func (c *Cache) Touched(sync types.NamespacedName, commit Tree) bool {
	c.mu.Lock()
	entries := slices.Collect(maps.Values(c.entries[sync]))
	c.mu.Unlock()
	return slices.ContainsFunc(entries, func(e *entry) bool {
		if !e.mu.TryLock() {
			return true
		}
		defer e.mu.Unlock()
		return e.commit != commit.ID() && !e.holdsAt(commit)
	})
}

func (c *Cache) render(
	ctx context.Context, sync types.NamespacedName, commit Tree, in render.Input,
) (render.Result, error) {
	revision, _, _ := strings.Cut(commit.ID(), "+")
	started := time.Now()
	ctx, end := tracing.Span(ctx, "render", started,
		tracing.Sync.String(sync.String()), tracing.Path.String(in.Path), tracing.Revision.String(revision))
	result, err := c.runner.pool.Render(ctx, sync.Namespace, commit, in, c.runner.limitsFor(sync))
	end(err)
	count(err)
	log.FromContext(ctx).Info("Rendered", "sync", sync.String(), "path", in.Path, "revision", revision,
		"objects", len(result.Encoded), "succeeded", err == nil, "took", time.Since(started).String())
	return result, err
}

// slotOf returns what one of a Cache's maps holds for a Sync under a key, and makes that if it is missing.
func slotOf[T any](c *Cache, all map[types.NamespacedName]map[string]*T, sync types.NamespacedName, key string) *T {
	c.mu.Lock()
	defer c.mu.Unlock()
	if all[sync] == nil {
		all[sync] = map[string]*T{}
	}
	if all[sync][key] == nil {
		all[sync][key] = new(T)
	}
	return all[sync][key]
}

// Retain forgets the renders of a Sync that none of its jobs needs.
func (c *Cache) Retain(sync types.NamespacedName, jobs []plan.Job) {
	needed := sets.New[string]()
	for _, job := range jobs {
		_, chart := chartOf(job.Input)
		needed.Insert(job.Input.Key, chart)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	retain(c.entries, sync, needed)
	retain(c.pins, sync, needed)
}

func retain[T any](all map[types.NamespacedName]map[string]*T, sync types.NamespacedName, needed sets.Set[string]) {
	maps.DeleteFunc(all[sync], func(key string, _ *T) bool { return !needed.Has(key) })
	if len(all[sync]) == 0 {
		delete(all, sync)
	}
}

// Refresh makes the failed inputs of a Sync render again, and the others
// ask whether what they fetched has moved.
func (c *Cache) Refresh(sync types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries[sync] {
		e.recheck.Store(true)
	}
	for _, slot := range c.pins[sync] {
		slot.recheck.Store(true)
	}
}
