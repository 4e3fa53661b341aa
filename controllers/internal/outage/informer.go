package outage

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	// reconnectInterval is lengthened by up to as much again, to spread the informers out.
	reconnectInterval = 500 * time.Millisecond
	// startupTime is how long after an outage an API server may still refuse valid requests.
	startupTime = 30 * time.Second
)

// NewInformer is cache.NewSharedIndexInformer for an informer that lists again as soon as an
// outage is over. A shared informer's backoff cannot be configured, so it never sees the errors.
func (m *Monitor) NewInformer(
	source cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers,
) cache.SharedIndexInformer {
	r := reconnector{monitor: m, source: cache.ToListerWatcherWithContext(source)}
	reconnecting := &cache.ListWatch{ListWithContextFunc: r.list, WatchFuncWithContext: r.watch}
	return cache.NewSharedIndexInformer(
		cache.ToListWatcherWithWatchListSemantics(reconnecting, source), example, resync, indexers)
}

type reconnector struct {
	monitor *Monitor
	source  cache.ListerWatcherWithContext
}

func (r reconnector) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if options.ResourceVersion != "0" {
		// A hub that was restored from a backup has not reached the version that we saw last.
		options.ResourceVersion = ""
	}
	return retry(ctx, r.monitor, func() (runtime.Object, error) { return r.source.ListWithContext(ctx, options) })
}

func (r reconnector) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	resumes := options.SendInitialEvents == nil
	if !resumes {
		options.ResourceVersion = "" // This watch stands for a list.
	}
	began := time.Now()
	w, err := retry(ctx, r.monitor, func() (watch.Interface, error) { return r.source.WatchWithContext(ctx, options) })
	if err == nil && resumes && r.monitor.DownWithin(time.Since(began)) {
		// A restored hub accepts a watch from a version that it has not reached, and then sends nothing.
		w.Stop()
		return nil, apierrors.NewResourceExpired("the hub was down, and may have been restored")
	}
	return w, err
}

// retry repeats a request for as long as an outage explains its failure.
func retry[T any](ctx context.Context, m *Monitor, request func() (T, error)) (T, error) {
	for first := true; ; first = false {
		result, err := request()
		if err == nil || !m.DownWithin(startupTime) || !isTransient(err) {
			return result, err
		}
		if first {
			klog.FromContext(ctx).Info("Waiting for the hub to come back", "err", err)
		}
		select {
		case <-ctx.Done():
			// The reflector would back off on a refused connection, although it is being stopped.
			return result, ctx.Err()
		case <-time.After(wait.Jitter(reconnectInterval, 1)):
		}
	}
}

// isTransient reports whether an API server that is down or starting could cause err.
// One that is starting has yet to load roles, tokens and CRDs.
func isTransient(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return !answered || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) ||
		apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err)
}
