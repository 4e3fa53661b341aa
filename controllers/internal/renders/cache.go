// Package renders renders an input once, and not again while the files that it
// read stay the same. It remembers failures as well as results.
package renders

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/plan"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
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

// Cache is safe for concurrent use.
type Cache struct {
	limits  render.Limits
	slots   *slots
	pool    render.Pool
	remotes *remote.Fetcher
	secrets Secrets

	mu      sync.Mutex
	entries map[types.NamespacedName]map[string]*entry
}

type entry struct {
	// doubted asks for another look at what was fetched, and another try after a failure.
	doubted atomic.Bool

	mu sync.Mutex
	// commit and generation are those of the last look.
	commit     string
	generation int64
	reads      render.Reads
	// alike is the last commit found to have the files of reads.
	alike  string
	output *Output
	err    error
	// expires is set for a passing failure.
	expires time.Time
}

// NewCache returns a Cache. Syncs outside namespace are tenants'.
func NewCache(limits render.Limits, namespace string, remotes *remote.Fetcher, secrets Secrets) *Cache {
	return &Cache{
		limits: limits, slots: newSlots(namespace, runtime.GOMAXPROCS(0)), remotes: remotes, secrets: secrets,
		entries: map[types.NamespacedName]map[string]*entry{},
	}
}

// Close ends the processes that wait for another render.
func (c *Cache) Close() { c.pool.Close() }

// Get returns what an input of a Sync gives at a commit.
func (c *Cache) Get(ctx context.Context, sync *v1alpha1.Sync, commit Tree, in plan.Input) (*Output, error) {
	key := client.ObjectKeyFromObject(sync)
	e := c.entry(key, in.Key)
	e.mu.Lock()
	defer e.mu.Unlock()
	doubted := e.doubted.Swap(false)
	if !doubted && e.commit == commit.ID() && e.generation == sync.Generation && (e.expires.IsZero() || time.Now().Before(e.expires)) {
		return e.output, e.err
	}
	remotes := c.remotes.With(credentials(ctx, c.secrets, sync, in.Helm))
	if doubted {
		remotes = remotes.Fresh()
	}
	if doubted && e.err != nil || !e.holdsAt(commit) || !e.reads.RemotesUnchanged(ctx, remotes) {
		in.Remotes = remotes
		result, err := c.render(ctx, key, commit, in.Input)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		e.reads, e.alike, e.output, e.err, e.expires = result.Reads, "", nil, err, time.Time{}
		if err == nil {
			e.output, e.err = pack(sync.Name, in, result)
		} else if _, lasting := errors.AsType[*render.Error](err); !lasting {
			e.expires = time.Now().Add(failureStands)
		}
	}
	e.commit, e.generation = commit.ID(), sync.Generation
	return e.output, e.err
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

func (c *Cache) render(ctx context.Context, sync types.NamespacedName, commit Tree, in render.Input) (render.Result, error) {
	revision, _, _ := strings.Cut(commit.ID(), "+")
	limits := c.limits
	limits.Slot = func(ctx context.Context) (func(), error) { return c.slots.acquire(ctx, sync) }
	started := time.Now()
	ctx, end := tracing.Span(ctx, "render", started,
		tracing.Sync.String(sync.String()), tracing.Path.String(in.Path), tracing.Revision.String(revision))
	result, err := c.pool.Render(ctx, sync.Namespace, commit, in, limits)
	end(err)
	if _, rejected := errors.AsType[*render.Error](err); rejected || errors.Is(err, render.ErrFetch) {
		metrics.Render.Count(metrics.Rejected)
	} else {
		metrics.Render.Ended(err)
	}
	log.FromContext(ctx).Info("Rendered", "sync", sync.String(), "path", in.Path, "revision", revision,
		"objects", len(result.Objects), "succeeded", err == nil, "took", time.Since(started).String())
	return result, err
}

func (c *Cache) entry(sync types.NamespacedName, input string) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[sync] == nil {
		c.entries[sync] = map[string]*entry{}
	}
	if c.entries[sync][input] == nil {
		c.entries[sync][input] = &entry{}
	}
	return c.entries[sync][input]
}

// Retain forgets the inputs of a Sync that keep rejects.
func (c *Cache) Retain(sync types.NamespacedName, keep func(input string) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.entries[sync], func(input string, _ *entry) bool { return !keep(input) })
	if len(c.entries[sync]) == 0 {
		delete(c.entries, sync)
	}
}

// Refresh makes the failed inputs of a Sync render again, and the others
// ask whether what they fetched has moved.
func (c *Cache) Refresh(sync types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries[sync] {
		e.doubted.Store(true)
	}
}
