package hub

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// minWatchTimeout is long, since the end of a watch costs a list of every kind.
const minWatchTimeout = 30 * time.Minute

var (
	errWatchEnded = errors.New("the hub ends each watch at once")
	// forbiddenBackoff paces a watch that is refused, since the user may yet be given a role.
	forbiddenBackoff = wait.Backoff{Duration: time.Second, Factor: 2, Steps: 10, Cap: 30 * time.Second}
)

// store holds the objects of one query, as a Reflector keeps them.
type store struct {
	cache.Store
	query    query
	onChange func()

	// synced is set once the objects are listed and the watch is open.
	synced atomic.Bool
	// answered is closed once the store is synced, or the hub has refused with forbidden.
	answered   chan struct{}
	answerOnce sync.Once
	forbidden  error
}

func newStore(q query, onChange func()) *store {
	objects := cache.NewStore(cache.MetaNamespaceKeyFunc)
	return &store{Store: objects, query: q, onChange: onChange, answered: make(chan struct{})}
}

// Add, Update and Delete are called by the Reflector.
func (s *store) Add(obj any) error    { return s.changed(s.Store.Add(obj)) }
func (s *store) Update(obj any) error { return s.changed(s.Store.Update(obj)) }
func (s *store) Delete(obj any) error { return s.changed(s.Store.Delete(obj)) }

func (s *store) changed(err error) error {
	s.onChange()
	return err
}

func (s *store) answer(forbidden error) {
	s.answerOnce.Do(func() {
		s.forbidden = forbidden
		close(s.answered)
	})
}

func (s *store) waitForSync(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.answered:
	}
	if s.synced.Load() {
		return nil
	}
	return s.forbidden
}

// sorted returns the objects by namespace and name, as the hub lists them.
func (s *store) sorted() []runtime.Object {
	keys := s.ListKeys()
	slices.Sort(keys)
	objects := make([]runtime.Object, 0, len(keys))
	for _, key := range keys {
		if obj, exists, _ := s.GetByKey(key); exists {
			objects = append(objects, obj.(runtime.Object))
		}
	}
	return objects
}

// run fills the store until its watch ends or a request fails, and says why.
func (s *store) run(ctx context.Context, hub client.WithWatch) error {
	for delay := forbiddenBackoff.DelayFunc(); ; {
		err := Explain(s.listAndWatch(ctx, hub))
		if !apierrors.IsForbidden(err) {
			return err
		}
		s.answer(err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay()):
		}
	}
}

// listAndWatch stops its Reflector at the first failure, which that would retry in silence.
func (s *store) listAndWatch(ctx context.Context, hub client.WithWatch) error {
	ctx, stop := context.WithCancelCause(ctx)
	source := &listWatch{hub: hub, store: s, stop: stop}
	options := cache.ReflectorOptions{Name: string(s.query.kind), MinWatchTimeout: minWatchTimeout}
	lw := cache.ToListWatcherWithWatchListSemantics(
		&cache.ListWatch{ListWithContextFunc: source.list, WatchFuncWithContext: source.watch}, source)
	err := cache.NewReflectorWithOptions(lw, nil, s, options).ListAndWatchWithContext(ctx)
	stop(cmp.Or(err, errWatchEnded))
	return context.Cause(ctx)
}

// listWatch makes the requests of one Reflector: one list and one watch.
type listWatch struct {
	hub   client.WithWatch
	store *store
	stop  context.CancelCauseFunc
}

// IsWatchListSemanticsUnSupported asks for a plain list. With a streaming one, the Reflector
// would hang behind a server or a proxy that ignores sendInitialEvents.
func (*listWatch) IsWatchListSemanticsUnSupported() bool { return true }

// list ignores the Reflector's options, which would accept a stale list from the server's cache.
func (l *listWatch) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	list, err := l.newList()
	if err == nil {
		err = l.hub.List(ctx, list, &l.store.query.options)
	}
	if err != nil {
		l.stop(err)
	}
	return list, err
}

func (l *listWatch) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if l.store.synced.Load() {
		return nil, errWatchEnded
	}
	list, err := l.newList()
	if err != nil {
		return nil, err
	}
	w, err := l.hub.Watch(ctx, list, &l.store.query.options, &client.ListOptions{Raw: &options})
	if err != nil {
		l.stop(err)
		return nil, err
	}
	l.store.synced.Store(true)
	l.store.answer(nil)
	l.store.onChange()
	return w, nil
}

func (l *listWatch) newList() (client.ObjectList, error) {
	list, err := l.hub.Scheme().New(v1alpha1.GroupVersion.WithKind(string(l.store.query.kind) + "List"))
	if err != nil {
		return nil, err
	}
	return list.(client.ObjectList), nil
}
