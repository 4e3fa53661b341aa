package hub

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// watchCache answers reads from watches, each of which begins with the first read that needs it.
// If one of them breaks or the hub falls silent, the whole cache ends. Only one goroutine reads it.
type watchCache struct {
	// ctx is the life of the cache, and fail ends it.
	ctx      context.Context
	fail     context.CancelCauseFunc
	uncached *Client

	changed chan struct{}
	stores  map[string]*store
	lease   atomic.Pointer[LeaseReading]
}

// query is the objects of one watch.
type query struct {
	kind    Kind
	options client.ListOptions
}

func (q query) key() string {
	return fmt.Sprintf("%s %s %v %v", q.kind, q.options.Namespace, q.options.LabelSelector, q.options.FieldSelector)
}

func newWatchCache(ctx context.Context, fail context.CancelCauseFunc, uncached *Client) *watchCache {
	return &watchCache{
		ctx: ctx, fail: fail, uncached: uncached, changed: make(chan struct{}, 1), stores: map[string]*store{},
	}
}

// start begins the probes, and the watches that the hub has allowed before. If it refuses one of
// those now, that is an outage: an API server that is starting has yet to load its roles.
func (c *watchCache) start(allowed []query) error {
	err := c.startProbes()
	for i := 0; err == nil && i < len(allowed); i++ {
		err = c.storeFor(allowed[i]).waitForSync(c.ctx)
	}
	if err != nil {
		c.fail(err)
	}
	return err
}

func (c *watchCache) allowedQueries() []query {
	var allowed []query
	for _, s := range c.stores {
		if s.synced.Load() {
			allowed = append(allowed, s.query)
		}
	}
	return allowed
}

// Changes grows whenever what a condition of Follow reads may have changed.
func (c *Client) Changes() uint64 { return c.changes.Load() }

func (c *watchCache) notify() {
	c.uncached.changes.Add(1)
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *watchCache) get(ctx context.Context, name string, into client.Object) error {
	s := c.storeFor(c.query(kindOf(into), client.MatchingFields{"metadata.name": name}))
	if err := s.waitForSync(ctx); err != nil {
		return err
	}
	objects := s.sorted()
	if len(objects) == 0 {
		return c.uncached.NotFound(kindOf(into), name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(objects[0]).Elem())
	return nil
}

func (c *watchCache) list(ctx context.Context, into client.ObjectList, opts ...client.ListOption) error {
	s := c.storeFor(c.query(Kind(strings.TrimSuffix(string(kindOf(into)), "List")), opts...))
	if err := s.waitForSync(ctx); err != nil {
		return err
	}
	return meta.SetList(into, s.sorted())
}

func (c *watchCache) query(kind Kind, opts ...client.ListOption) query {
	return query{kind, *new(client.ListOptions).ApplyOptions(c.uncached.inNamespace(opts))}
}

func (c *watchCache) storeFor(q query) *store {
	s, ok := c.stores[q.key()]
	if !ok {
		s = newStore(q, c.notify)
		c.stores[q.key()] = s
		go func() { c.fail(s.run(c.ctx, c.uncached.nave)) }()
	}
	return s
}
