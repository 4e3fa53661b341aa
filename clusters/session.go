package clusters

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/nave-gitops/nave/api/limiter"
)

// Session is an unbroken stretch of contact with one cluster. What a caller has
// learnt through it holds until the Pool hands out another.
type Session[T comparable] struct {
	conn   *conn[T]
	id     string
	ctx    context.Context
	cancel context.CancelFunc
	loops  sync.WaitGroup
	// locks has a mutex for each object, so that a write that hangs at a webhook delays no other object.
	locks limiter.Limiter[string]

	rest        rest.Interface
	core        typedcorev1.CoreV1Interface
	metadata    metadata.Interface
	kinds       kinds
	secrets     secretList
	watchesAPIs atomic.Bool

	mu      sync.Mutex
	watches map[schema.GroupVersionResource]*Watch[T]
}

func newSession[T comparable](ctx context.Context, c *conn[T], id string) (*Session[T], error) {
	s := &Session[T]{conn: c, id: id, watches: map[schema.GroupVersionResource]*Watch[T]{}}
	s.locks.PerKey = 1
	var err error
	if s.rest, err = jsonClient(c.config, c.http); err != nil {
		return nil, err
	}
	if s.core, err = typedcorev1.NewForConfigAndClient(c.config, c.http); err != nil {
		return nil, err
	}
	if s.metadata, err = metadata.NewForConfigAndClient(c.config, c.http); err != nil {
		return nil, err
	}
	if s.kinds.server, err = discovery.NewDiscoveryClientForConfigAndClient(c.config, c.http); err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s, nil
}

func jsonClient(config *rest.Config, client *http.Client) (rest.Interface, error) {
	config = dynamic.ConfigFor(config)
	config.GroupVersion = nil
	return rest.UnversionedRESTClientForConfigAndClient(config, client)
}

func (s *Session[T]) close() {
	// Under the lock, so that no watch starts once Wait has begun.
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.loops.Wait()
}

// ID returns the UID of the cluster's kube-system namespace.
func (s *Session[T]) ID() string { return s.id }

// Context ends with the session. Requests should, so that a cluster that has
// gone silent gives its workers back.
func (s *Session[T]) Context() context.Context { return s.ctx }

// Core returns a client for the core group, with the cluster's own credentials.
func (s *Session[T]) Core() typedcorev1.CoreV1Interface { return s.core }

// Metadata returns a client for the metadata of objects, with the cluster's own credentials.
func (s *Session[T]) Metadata() metadata.Interface { return s.metadata }

// Client returns a JSON client that impersonates user, or uses the cluster's
// own credentials if user is empty. All clients share one connection and one
// rate limit.
func (s *Session[T]) Client(user string) (rest.Interface, error) {
	if user == "" {
		return s.rest, nil
	}
	as := transport.ImpersonationConfig{UserName: user}
	impersonating := transport.NewImpersonatingRoundTripper(as, s.conn.http.Transport)
	return jsonClient(s.conn.config, &http.Client{Transport: impersonating})
}

// Passes counts the cluster's slots that are taken.
func (s *Session[T]) Passes() int { return int(s.conn.busy.Load()) }

// Lock keeps other users of the session from an object until unlock is called.
// A caller may hold one lock at a time.
func (s *Session[T]) Lock(object string) (unlock func()) {
	unlock, _ = s.locks.Acquire(context.Background(), object) // Only the end of a context makes it fail.
	return unlock
}

// Watch subscribes to a resource, and returns its watch once that has listed.
func (s *Session[T]) Watch(
	ctx context.Context, subscriber string, resource schema.GroupVersionResource,
) (*Watch[T], error) {
	s.mu.Lock()
	w := s.watches[resource]
	if w == nil {
		w = newWatch(s, resource)
		s.watches[resource] = w
	}
	if i, has := slices.BinarySearch(w.subscribers, subscriber); !has {
		w.subscribers = slices.Concat(w.subscribers[:i], []string{subscriber}, w.subscribers[i:])
	}
	s.mu.Unlock()
	return w, w.open(ctx)
}

// Retain ends a subscriber's interest in all resources but the given ones. A
// watch ends with its last subscriber.
func (s *Session[T]) Retain(subscriber string, resources []schema.GroupVersionResource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for resource, w := range s.watches {
		i, has := slices.BinarySearch(w.subscribers, subscriber)
		if !has || slices.Contains(resources, resource) {
			continue
		}
		if w.subscribers = slices.Concat(w.subscribers[:i], w.subscribers[i+1:]); len(w.subscribers) == 0 {
			w.cancel()
			delete(s.watches, resource)
		}
	}
}

func (s *Session[T]) spawn(loop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.loops.Go(loop)
	}
}

func (s *Session[T]) subscribersOf(w *Watch[T]) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return w.subscribers
}
