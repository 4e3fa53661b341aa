// Package clusters owns the connections to spokes: one for each, with one rate
// limit, a probe, a cap on the workers that it can occupy, and one watch for
// each kind in use.
//
// Watches keep no object bodies. Each object is reduced, as it arrives, to a T
// of the caller's choosing. Everything here is safe for concurrent use.
package clusters

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
)

var (
	// ErrOffline means that a cluster has no session. SessionChanged tells when it has.
	ErrOffline = errors.New("the cluster is offline")
	// ErrBusy means that a cluster occupies as many workers as it may.
	ErrBusy = errors.New("the cluster is busy")
)

// Options configure a Pool. The callbacks must not block.
type Options[T comparable] struct {
	// Selector is the label selector of every watch.
	Selector labels.Selector
	// Reduce turns a watched object into what is kept of it.
	Reduce func(cluster string, obj *unstructured.Unstructured) T
	// ObjectChanged is called when what is kept of an object changes. The zero T
	// stands for absence. Subscribers are those who watch that kind, sorted.
	// They must not be changed.
	ObjectChanged func(cluster string, subscribers []string, before, after T)
	// StateChanged is called when a probe has news, or was asked for.
	StateChanged func(cluster string)
	// SessionChanged is called when a cluster gains or loses a session.
	SessionChanged func(cluster string)
	// APIsChanged, if set, is called as [Session.WatchAPIs] says.
	APIsChanged func(cluster string)
	// ProbeInterval is how long a cluster may be silent before it is probed. A busy one is probed after twice that.
	ProbeInterval time.Duration
	// Workers is how many workers one cluster may occupy, and as many again with work that takes long.
	Workers int
	// Scarce is how many workers all clusters may occupy before one that has not
	// answered lately must answer a probe first. Zero means any number.
	Scarce int
	// QPS is the rate limit of one cluster. Bursts may be twice as large.
	QPS float32
}

// Pool holds the connections, by cluster name.
type Pool[T comparable] struct {
	ctx   context.Context
	opts  Options[T]
	slots *slots
	busy  atomic.Int64

	mu    sync.RWMutex
	conns map[string]*conn[T]
}

// NewPool returns a Pool whose connections end with ctx.
func NewPool[T comparable](ctx context.Context, opts Options[T]) *Pool[T] {
	return &Pool[T]{ctx: ctx, opts: opts, slots: newSlots(opts.Workers), conns: map[string]*conn[T]{}}
}

// Connect starts to probe a cluster, and returns at once. Revision stands for
// the content of config: while it stays the same, so does the connection, and
// only a renewed bearer token is taken over. Calls for one name must not overlap.
func (p *Pool[T]) Connect(name, revision string, config *rest.Config) error {
	if c := p.get(name); c != nil && c.revision == revision {
		if was := c.token.Swap(new(config.BearerToken)); *was != config.BearerToken {
			signal(c.probeOnly) // It may be refused, or replace one that was.
		}
		return nil
	}
	next, err := newConn(name, revision, config, &p.opts, p.slots, &p.busy)
	if err != nil {
		p.Disconnect(name)
		return err
	}
	p.replace(name, next)
	next.start(p.ctx)
	return nil
}

// Disconnect ends a cluster's probe, watches and sockets.
func (p *Pool[T]) Disconnect(name string) {
	p.replace(name, nil)
}

func (p *Pool[T]) replace(name string, next *conn[T]) {
	p.mu.Lock()
	prev := p.conns[name]
	p.conns[name] = next
	if next == nil {
		delete(p.conns, name)
	}
	p.mu.Unlock()
	if prev != nil {
		prev.close()
	}
}

func (p *Pool[T]) get(name string) *conn[T] {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.conns[name]
}

// State returns what the last probe of a cluster found. It is the zero State
// before the first probe has ended.
func (p *Pool[T]) State(name string) State {
	c := p.get(name)
	if c == nil {
		return State{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// Probe asks for a probe now, and returns at once.
func (p *Pool[T]) Probe(name string) {
	if c := p.get(name); c != nil {
		c.probeSoon()
	}
}

// Session returns a cluster's session, or nil. It is for single requests that
// must not wait for a slot.
func (p *Pool[T]) Session(name string) *Session[T] {
	c := p.get(name)
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

// Acquire takes one of a cluster's worker slots, until release is called. It never blocks: with ErrBusy,
// retry is called once it is worth another try, and the subscriber should then come back or Leave. Retry must not block.
func (p *Pool[T]) Acquire(name, subscriber string, retry func()) (session *Session[T], release func(), err error) {
	err = ErrOffline
	if c := p.get(name); c != nil {
		session, release, err = c.acquire(subscriber, retry)
	}
	if errors.Is(err, ErrOffline) {
		p.Leave(subscriber)
	}
	return session, release, err
}

// Leave says that a subscriber no longer waits for a slot.
func (p *Pool[T]) Leave(subscriber string) { p.slots.Leave(subscriber) }
