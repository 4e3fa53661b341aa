package remote

import (
	"container/list"
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const (
	maxCachedBytes   = 256 << 20
	maxCachedEntries = 4096
	maxOccasions     = 1024

	revalidateAfter = time.Minute
	failureTTL      = 10 * time.Second
	// maxRetryAfter keeps one wrong Retry-After from stopping a render for good.
	maxRetryAfter = 10 * time.Minute
)

// A key names one thing, as one Secret sees it.
type key struct {
	kind, url, detail string
	identity          [sha256.Size]byte
	pinned            bool // it cannot change, so one good answer is final
}

// content is an answer. The key's kind says which of the fields are set.
type content struct {
	data     []byte
	etag     string
	snapshot *git.Snapshot
	charts   index
	chosen   release
	// reached is set for every kind, and for a failure too.
	reached servers
}

func (c content) size() int64 {
	size := int64(cap(c.data)+len(c.etag)) + c.charts.size() + c.chosen.size() + c.reached.size()
	if c.snapshot != nil {
		// A large one is on disk, and must not drive out all the rest.
		size += min(c.snapshot.Size(), maxCachedBytes/4)
	}
	return size
}

// A loader fetches content. It is given the last good answer, if there is one,
// and may return that.
type loader func(ctx context.Context, have content) (content, error)

// An epoch orders downloads after the demands for fresh ones.
type epoch uint64

// An entry is the outcome of a download. It never changes once it is stored.
type entry struct {
	key     key
	content content
	err     error
	size    int64
	begun   epoch
	expires time.Time
	// retryAt is set after a temporary failure, also if an earlier answer stands in.
	retryAt time.Time
}

// serves reports whether a caller with that policy would have had the same outcome.
func (e entry) serves(policy egress.Policy) bool {
	return !errors.Is(e.err, egress.ErrNotAllowed) && e.content.reached.allowedBy(policy)
}

// A flight is a download under way, which several callers may wait for.
type flight struct {
	done chan struct{}
	entry
}

// cache keeps the answers used last, and runs one download per key at a time.
type cache struct {
	maxBytes   int64
	maxEntries int
	now        func() time.Time

	mu      sync.Mutex
	epoch   epoch
	bytes   int64
	order   list.List // of entry, the latest first
	entries map[key]*list.Element
	flights map[key]*flight
	// occasions maps the latest ones to their epochs.
	occasions *lru.Cache
}

func newCache(maxBytes int64, maxEntries int) *cache {
	return &cache{
		maxBytes: maxBytes, maxEntries: maxEntries, now: time.Now,
		entries: map[key]*list.Element{}, flights: map[key]*flight{}, occasions: lru.New(maxOccasions),
	}
}

// advance starts an epoch in which no download has begun yet.
func (c *cache) advance() epoch {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.epoch++
	return c.epoch
}

// epochOf starts an epoch for an occasion, unless that has one.
func (c *cache) epochOf(occasion string) epoch {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.occasions.Get(occasion); ok {
		return known.(epoch)
	}
	c.epoch++
	c.occasions.Add(occasion, c.epoch)
	return c.epoch
}

// backsOff reports whether a key's server is to be left alone, after a temporary failure.
func (c *cache) backsOff(k key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[k]
	return ok && c.now().Before(element.Value.(entry).retryAt)
}

// get returns an answer that is final, or is recent and was not asked for
// before since. It came by no server that policy refuses. A download outlives
// its caller: others may wait for it, and the next attempt will find it done.
func (c *cache) get(ctx context.Context, k key, since epoch, policy egress.Policy, load loader) (content, error) {
	for ctx.Err() == nil {
		c.mu.Lock()
		last, known := c.use(k, policy)
		if known && (k.pinned && last.err == nil || last.begun >= since && c.now().Before(last.expires)) {
			c.mu.Unlock()
			return last.content, last.err
		}
		f, joined := c.flights[k]
		if !joined {
			f = &flight{done: make(chan struct{}), entry: entry{key: k, begun: c.epoch}}
			c.flights[k] = f
			go c.download(context.WithoutCancel(ctx), f, last.content, known && last.err == nil, load)
		}
		c.mu.Unlock()
		select {
		case <-f.done:
			if f.begun >= since && (!joined || f.serves(policy)) {
				return f.content, f.err
			}
		case <-ctx.Done():
		}
	}
	return content{}, ctx.Err()
}

// download keeps the last good answer, have, through an outage.
func (c *cache) download(ctx context.Context, f *flight, have content, good bool, load loader) {
	got, err := load(ctx, have)
	ttl := revalidateAfter
	switch {
	case err == nil:
		f.content = got
	case good && httpclient.IsTemporary(err):
		f.content = have
	default:
		f.content, f.err = content{reached: got.reached}, err
		ttl = failureTTL
	}
	f.size = f.content.size()
	asked := min(httpclient.RetryAfter(err), maxRetryAfter)

	c.mu.Lock()
	defer c.mu.Unlock()
	f.expires = c.now().Add(max(ttl, asked))
	if httpclient.IsTemporary(err) {
		f.retryAt = c.now().Add(max(failureTTL, asked))
	}
	// A refusal concerns one caller, and must not replace the answer that others have.
	if !errors.Is(err, egress.ErrNotAllowed) {
		c.store(f.entry)
	}
	delete(c.flights, f.key)
	close(f.done)
}

// peek returns what put has stored, without a download.
func (c *cache) peek(k key, policy egress.Policy) (content, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.use(k, policy)
	return e.content, ok
}

func (c *cache) put(k key, what content) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.store(entry{key: k, content: what, size: what.size()})
}

func (c *cache) delete(k key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(k)
}

func (c *cache) use(k key, policy egress.Policy) (entry, bool) {
	element, ok := c.entries[k]
	if !ok || !element.Value.(entry).serves(policy) {
		return entry{}, false
	}
	c.order.MoveToFront(element)
	return element.Value.(entry), true
}

func (c *cache) store(e entry) {
	c.remove(e.key)
	if e.size += int64(len(e.key.url) + len(e.key.detail)); e.size > c.maxBytes {
		return
	}
	c.entries[e.key] = c.order.PushFront(e)
	c.bytes += e.size
	for c.bytes > c.maxBytes || len(c.entries) > c.maxEntries {
		c.remove(c.order.Back().Value.(entry).key)
	}
}

func (c *cache) remove(k key) {
	if element, ok := c.entries[k]; ok {
		c.bytes -= c.order.Remove(element).(entry).size
		delete(c.entries, k)
	}
}
