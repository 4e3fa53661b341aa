package clusters

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// APIs are what a cluster serves.
type APIs struct {
	// Served holds group/version and group/version/Kind, sorted. It must not be changed.
	Served []string
	// Unavailable holds group/version for those that have failed to answer.
	Unavailable []string
}

// Has reports whether an API is served.
func (a APIs) Has(api string) bool {
	_, found := slices.BinarySearch(a.Served, api)
	return found
}

// Failed reports whether it is not known what an API's version serves.
func (a APIs) Failed(api string) bool {
	return slices.ContainsFunc(a.Unavailable, func(version string) bool { return strings.HasPrefix(api+"/", version+"/") })
}

// APIs asks the cluster what it serves, unless it has done so since the given time.
func (s *Session[T]) APIs(ctx context.Context, since time.Time) (APIs, error) {
	k := &s.kinds
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.read.After(since) {
		if err := k.refresh(ctx); err != nil {
			return APIs{}, fmt.Errorf("discovering kinds: %w", err)
		}
	}
	return k.apis, nil
}

// definitions are the resources whose objects add APIs.
var definitions = []schema.GroupVersionResource{
	{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"},
	{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
}

// discoveryLags are the pauses before each look at the APIs after a definition has changed. Discovery follows some time later.
var discoveryLags = []time.Duration{500 * time.Millisecond, 2 * time.Second, 10 * time.Second}

// WatchAPIs has APIsChanged called, for the rest of the session, whenever the cluster gains or loses an API.
func (s *Session[T]) WatchAPIs() {
	if s.conn.opts.APIsChanged == nil || s.watchesAPIs.Swap(true) {
		return
	}
	changed := make(chan struct{}, 1)
	for _, resource := range definitions {
		s.spawn(func() { s.followDefinitions(resource, changed) })
	}
	s.spawn(func() { s.followAPIs(changed) })
}

func (s *Session[T]) followAPIs(changed chan struct{}) {
	known, _ := s.APIs(s.ctx, time.Time{}) // If that fails, the next look counts as a change.
	for lags := discoveryLags[:0]; ; {
		var due <-chan time.Time
		if len(lags) > 0 {
			due = time.After(lags[0])
		}
		// While the first look is due, further events must not put it off.
		events := changed
		if len(lags) == len(discoveryLags) {
			events = nil
		}
		select {
		case <-s.ctx.Done():
			return
		case <-events:
			lags = discoveryLags
		case <-due:
			lags = lags[1:]
			if now, err := s.APIs(s.ctx, time.Now()); err == nil && !slices.Equal(now.Served, known.Served) {
				known = now
				s.conn.opts.APIsChanged(s.conn.name)
			}
		}
	}
}

// followDefinitions watches the metadata of a resource. Where that is forbidden, it signals now and then.
func (s *Session[T]) followDefinitions(resource schema.GroupVersionResource, changed chan struct{}) {
	client := s.metadata.Resource(resource)
	for first := true; ; first = false {
		pause := 5 * time.Second
		list, err := client.List(s.ctx, metav1.ListOptions{Limit: 1})
		if !first {
			signal(changed) // Anything may have happened since the last watch ended.
		}
		if err == nil {
			var events watch.Interface
			if events, err = client.Watch(s.ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion}); err == nil {
				for range events.ResultChan() {
					signal(changed)
				}
			}
		}
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			pause = 10 * time.Minute
		}
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
