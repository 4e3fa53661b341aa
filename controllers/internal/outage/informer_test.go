package outage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// answer is what a hub that is not working does with a request.
type answer func() (*http.Response, error)

func failsWith(err error) answer { return func() (*http.Response, error) { return nil, err } }

func status(code int) answer {
	return func() (*http.Response, error) { return &http.Response{StatusCode: code, Body: http.NoBody}, nil }
}

// memoryHub serves one ConfigMap without a socket, so that the clock can be the test's.
// Like an API server, it accepts a watch from any version.
type memoryHub struct {
	mu       sync.Mutex
	version  string
	fault    answer
	watches  []*io.PipeWriter
	lists    int
	requests int
}

// restart ends the watches.
func (h *memoryHub) restart(version string, fault answer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.version, h.fault = version, fault
	for _, w := range h.watches {
		w.Close()
	}
	h.watches = nil
}

func (h *memoryHub) counts() (lists, requests int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lists, h.requests
}

func (h *memoryHub) RoundTrip(r *http.Request) (*http.Response, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.requests++
	if h.fault != nil {
		return h.fault()
	}
	var events string
	if r.URL.Query().Has("sendInitialEvents") {
		h.lists++
		const event = `{"type": %q, "object": {"apiVersion": "v1", "kind": "ConfigMap",
			"metadata": {"resourceVersion": %q, %s}}}`
		events = fmt.Sprintf(event, "ADDED", h.version, `"name": "a"`) +
			fmt.Sprintf(event, "BOOKMARK", h.version, `"annotations": {"k8s.io/initial-events-end": "true"}`)
	} else if !r.URL.Query().Has("watch") {
		return nil, errors.ErrUnsupported
	}
	reader, writer := io.Pipe()
	h.watches = append(h.watches, writer)
	body := struct {
		io.Reader
		io.Closer
	}{io.MultiReader(strings.NewReader(events), reader), reader}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: body}, nil
}

// startInformer returns a function that gives the version in the informer's cache.
func startInformer(t *testing.T, hub *memoryHub) (cached func() string) {
	t.Helper()
	var m Monitor
	core := corev1client.NewForConfigOrDie(&rest.Config{Host: "http://hub.invalid", Transport: m.Observe(hub), QPS: -1})
	source := cache.NewListWatchFromClient(core.RESTClient(), "configmaps", "", fields.Everything())
	informer := m.NewInformer(source, &corev1.ConfigMap{}, 0, nil)
	go informer.RunWithContext(t.Context())
	time.Sleep(time.Minute)
	return func() string { return informer.GetStore().List()[0].(*corev1.ConfigMap).ResourceVersion }
}

func TestACacheIsCurrentSoonAfterAnOutage(t *testing.T) {
	refused := failsWith(syscall.ECONNREFUSED)
	for name, c := range map[string]struct {
		// phases last 25 seconds each.
		phases  []answer
		version string
	}{
		"connections are refused":         {[]answer{refused, refused}, "200"},
		"a balancer closes connections":   {[]answer{failsWith(io.EOF), failsWith(io.EOF)}, "200"},
		"a balancer has no server":        {[]answer{status(502), status(503)}, "200"},
		"the server has not loaded roles": {[]answer{refused, status(403)}, "200"},
		"the hub is restored":             {[]answer{refused}, "50"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				hub := &memoryHub{version: "100"}
				cached := startInformer(t, hub)
				for _, fault := range c.phases {
					hub.restart(c.version, fault)
					time.Sleep(25 * time.Second)
				}
				hub.restart(c.version, nil)
				time.Sleep(3 * time.Second)
				if got := cached(); got != c.version {
					t.Errorf("the cache has version %s, want %s", got, c.version)
				}
				if _, requests := hub.counts(); requests > 110 {
					t.Errorf("the informer made %d requests, want at most two a second", requests)
				}
			})
		})
	}
}

func TestAWatchThatEndsWithoutAnOutageIsResumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := &memoryHub{version: "100"}
		startInformer(t, hub)
		hub.restart("100", nil)
		time.Sleep(time.Minute)
		if lists, requests := hub.counts(); lists != 1 || requests != 2 {
			t.Errorf("%d lists in %d requests, want 1 in 2", lists, requests)
		}
	})
}

func TestASlowOrThrottlingHubIsNotDown(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, c := range map[string]struct {
		ctx   context.Context
		fault answer
	}{
		"throttled":       {t.Context(), status(429)},
		"a webhook fails": {t.Context(), status(500)},
		"server timeout":  {t.Context(), status(504)},
		"client timeout":  {t.Context(), failsWith(os.ErrDeadlineExceeded)},
		"cancelled":       {cancelled, failsWith(context.Canceled)},
	} {
		var m Monitor
		request := new(http.Request).WithContext(c.ctx)
		if response, err := m.Observe(&memoryHub{fault: c.fault}).RoundTrip(request); err == nil {
			response.Body.Close()
		}
		if m.DownWithin(time.Hour) {
			t.Errorf("%s counts as an outage", name)
		}
	}
}
