package clusters

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

const listTimeout = time.Minute

// Watch follows the selected objects of one resource in all namespaces.
//
// It is not a Reflector, because it must report a failed list to the worker
// that waits for it, carry on where only watching is forbidden, and stop at once.
type Watch[T comparable] struct {
	session     *Session[T]
	resource    schema.GroupVersionResource
	subscribers []string // sorted, never changed in place, and guarded by session.mu
	ctx         context.Context
	cancel      context.CancelFunc
	store       store[T]

	listing  sync.Mutex
	verified time.Time          // when the store last agreed with a list
	stop     context.CancelFunc // ends the stream that follows the last list
}

func newWatch[T comparable](s *Session[T], resource schema.GroupVersionResource) *Watch[T] {
	w := &Watch[T]{session: s, resource: resource, stop: func() {}}
	w.ctx, w.cancel = context.WithCancel(s.ctx)
	w.store.changed = func(before, after T) {
		s.conn.opts.ObjectChanged(s.conn.name, s.subscribersOf(w), before, after)
	}
	return w
}

// Get returns what is kept of an object, and its resourceVersion.
func (w *Watch[T]) Get(namespace, name string) (_ T, resourceVersion string, ok bool) {
	e, ok := w.store.get(types.NamespacedName{Namespace: namespace, Name: name})
	return e.value, e.version, ok
}

// LastSeen returns what was kept of an object that has lately been deleted, or else the zero T.
func (w *Watch[T]) LastSeen(namespace, name string) T {
	return w.store.lastSeen(types.NamespacedName{Namespace: namespace, Name: name})
}

// Changes grows after each change to what is kept of any object, and before subscribers hear of it.
func (w *Watch[T]) Changes() uint64 { return w.store.changes.Load() }

// Observe records an object from a response, ahead of the watch's own event.
func (w *Watch[T]) Observe(obj *unstructured.Unstructured) {
	e := entry[T]{version: obj.GetResourceVersion()}
	if w.session.conn.opts.Selector.Matches(labels.Set(obj.GetLabels())) {
		e = w.entryOf(obj)
	}
	w.store.put(keyOf(obj), e, false)
}

// Verify catches what the watch missed, by comparing resourceVersions with a
// metadata list, unless that was done within maxAge. It returns when the last
// comparison was made.
func (w *Watch[T]) Verify(ctx context.Context, maxAge time.Duration) (time.Time, error) {
	w.listing.Lock()
	defer w.listing.Unlock()
	if time.Since(w.verified) < maxAge {
		return w.verified, nil
	}
	// Without a first list there is no stream, however well the store agrees.
	if !w.verified.IsZero() && w.current(ctx) {
		w.verified = time.Now()
		return w.verified, nil
	}
	err := w.relist(ctx)
	return w.verified, err
}

// current reports whether the store is known to hold what a list would. For an aggregated API without protobuf, it never is.
func (w *Watch[T]) current(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	defer w.store.expectList()()
	before := w.store.reached()
	listed, err := listResourceVersions(ctx, w.request())
	return err == nil && w.store.agrees(before, listed.list, listed.objects)
}

func (w *Watch[T]) open(ctx context.Context) error {
	w.listing.Lock()
	defer w.listing.Unlock()
	if !w.verified.IsZero() {
		return nil
	}
	return w.relist(ctx)
}

// relist fills the store afresh and follows it with a new stream. Where
// listing is forbidden, the store is emptied: callers then look at each of
// their objects themselves, and it holds only what they Observe.
func (w *Watch[T]) relist(ctx context.Context) error {
	defer w.store.expectList()()
	entries, position, err := w.list(ctx)
	forbidden := apierrors.IsForbidden(err)
	if err != nil && !forbidden {
		if apierrors.IsNotFound(err) {
			w.session.kinds.forget()
		}
		return fmt.Errorf("listing %s: %w", w.resource.GroupResource(), err)
	}
	w.stop()
	w.store.replace(position, entries)
	w.verified = time.Now()
	if !forbidden {
		ctx, stop := context.WithCancel(w.ctx)
		w.stop = stop
		w.session.spawn(func() { w.follow(ctx, position) })
	}
	return nil
}

func (w *Watch[T]) list(ctx context.Context) (map[types.NamespacedName]entry[T], string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	entries := map[types.NamespacedName]entry[T]{}
	for next := ""; ; {
		page, err := readPage(ctx, w.request(), next, func(obj *unstructured.Unstructured) {
			entries[keyOf(obj)] = entry[T]{obj.GetResourceVersion(), w.reduce(obj)}
		})
		if next = page.Continue; err != nil || next == "" {
			return entries, page.ResourceVersion, err
		}
	}
}

// follow streams events from position until ctx ends or a new list takes over.
func (w *Watch[T]) follow(ctx context.Context, position string) {
	fresh := wait.Backoff{
		Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 30 * time.Second,
	}
	var interrupted time.Time
	for backoff := fresh; ; {
		started := time.Now()
		err := w.stream(ctx, &position)
		switch {
		case ctx.Err() != nil:
			return
		case apierrors.IsForbidden(err) && time.Since(interrupted) < time.Minute:
			// An API server that has restarted refuses everyone until it has loaded its roles.
		case apierrors.IsForbidden(err), apierrors.IsMethodNotSupported(err):
			backoff.Duration = 10 * time.Minute // Until then, Verify alone finds changes.
		case apierrors.IsNotFound(err):
			w.session.kinds.forget()
			w.invalidate(ctx)
			return
		case apierrors.IsResourceExpired(err), apierrors.IsGone(err),
			apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge):
			w.listing.Lock()
			if ctx.Err() == nil {
				_ = w.relist(ctx) // On success it cancels ctx; on failure, the loop comes here again.
			}
			w.listing.Unlock()
		case err != nil:
			w.session.conn.probeSoon()
		}
		if !apierrors.IsForbidden(err) {
			interrupted = time.Now()
		}
		if time.Since(started) > time.Minute {
			backoff = fresh
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(backoff.Step()):
		}
	}
}

// invalidate empties the watch of a resource that is no longer served. The next
// subscriber to ask for it lists again.
func (w *Watch[T]) invalidate(stream context.Context) {
	w.listing.Lock()
	defer w.listing.Unlock()
	if stream.Err() != nil {
		return // A new list has taken over.
	}
	w.verified = time.Time{}
	w.store.replace("", map[types.NamespacedName]entry[T]{})
}

func (w *Watch[T]) stream(ctx context.Context, position *string) error {
	return readEvents(ctx, w.request(), *position, func(event watch.EventType, obj *unstructured.Unstructured) {
		*position = obj.GetResourceVersion()
		switch event {
		case watch.Bookmark:
			w.store.advance(*position)
		case watch.Deleted:
			w.store.put(keyOf(obj), entry[T]{version: *position}, true)
		default:
			w.store.put(keyOf(obj), w.entryOf(obj), true)
		}
	})
}

// entryOf reduces each version once, though a write brings it in a response and in an event.
func (w *Watch[T]) entryOf(obj *unstructured.Unstructured) entry[T] {
	version := obj.GetResourceVersion()
	if known, ok := w.store.get(keyOf(obj)); ok && version != "" && known.version == version {
		return known
	}
	return entry[T]{version, w.reduce(obj)}
}

func (w *Watch[T]) reduce(obj *unstructured.Unstructured) T {
	return w.session.conn.opts.Reduce(w.session.conn.name, obj)
}

func (w *Watch[T]) request() *rest.Request {
	return collection(w.session.rest, w.resource).Param("labelSelector", w.session.conn.opts.Selector.String())
}

func keyOf(obj metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
