package hub

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// fault says what becomes of a request. With neither a response nor an error, it is served.
type fault func(*http.Request) (*http.Response, error)

func refused(*http.Request) (*http.Response, error) { return nil, syscall.ECONNREFUSED }

func closed(*http.Request) (*http.Response, error) { return nil, io.EOF }

func forbidden(*http.Request) (*http.Response, error) {
	return respond(403, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 403}`), nil
}

func silent(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func respond(code int, body string) *http.Response {
	anHourAhead := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	header := http.Header{"Content-Type": {"application/json"}, "Date": {anHourAhead}}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(strings.NewReader(body))}
}

// memoryHub serves one Sync without a socket, so that the clock can be the test's. Its watches send nothing.
type memoryHub struct {
	mu       sync.Mutex
	name     string
	fault    fault
	watches  []*io.PipeWriter
	requests int
	// told is what Follow's caller has learnt.
	told []string
}

func (h *memoryHub) RoundTrip(r *http.Request) (*http.Response, error) {
	h.mu.Lock()
	h.requests++
	fault, name := h.fault, h.name
	h.mu.Unlock()
	if fault != nil {
		if response, err := fault(r); response != nil || err != nil {
			return response, err
		}
	}
	switch {
	case r.URL.Query().Has("watch"):
		reader, writer := io.Pipe()
		h.mu.Lock()
		defer h.mu.Unlock()
		h.watches = append(h.watches, writer)
		response := respond(200, "")
		response.Body = reader
		return response, nil
	case strings.HasSuffix(r.URL.Path, "/syncs"):
		const list = `{"kind": "SyncList", "apiVersion": "nave.dev/v1alpha1", "items": [{"metadata": {"name": %q}}]}`
		return respond(200, fmt.Sprintf(list, name)), nil
	case strings.HasSuffix(r.URL.Path, "/v1alpha1"):
		const served = `{"kind": "APIResourceList", "resources": [{"name": "syncs", "kind": "Sync", "namespaced": true}]}`
		return respond(200, served), nil
	}
	return respond(404, ""), nil
}

func (h *memoryHub) set(name string, f fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.name, h.fault = name, f
}

func (h *memoryHub) endWatches() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.watches {
		w.Close()
	}
}

func (h *memoryHub) tell(news string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.told = slices.Compact(append(h.told, news))
}

// wantTold lets time pass, and checks all that Follow's caller has learnt by then.
func (h *memoryHub) wantTold(t *testing.T, after time.Duration, want ...string) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	if diff := cmp.Diff(want, h.told); diff != "" {
		t.Error(diff)
	}
}

// follow returns a hub that has been followed for 61 seconds, the last probe one second ago.
func follow(t *testing.T) (*memoryHub, *Client) {
	t.Helper()
	hub := &memoryHub{name: "before"}
	ctx := klog.NewContext(t.Context(), klog.Logger{})
	c, err := connect(ctx, &rest.Config{Host: "http://hub.invalid", Transport: hub, QPS: -1}, DefaultNamespace)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		err := c.Follow(ctx, func(ctx context.Context, h *Client) (bool, error) {
			var list v1alpha1.SyncList
			if err := h.List(ctx, &list); err != nil {
				return false, err
			}
			hub.tell(list.Items[0].Name)
			return false, nil
		}, func(outage error) { hub.tell(DescribeOutage(outage)) })
		if ctx.Err() == nil {
			t.Errorf("Follow ended with %v", err)
		}
	}()
	hub.wantTold(t, 61*time.Second, "before")
	return hub, c
}

const (
	lost = "Lost the hub, and trying again: "
	back = "The hub answers again"
)

func TestASilentHubIsReportedWithinTenSecondsAndListedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, _ := follow(t)
		hub.set("before", silent)
		const outage = lost + "the hub does not answer, and has not since 2000-01-01T00:01:00Z"
		hub.wantTold(t, 9*time.Second, "before", outage)
		hub.wantTold(t, time.Minute, "before", outage)
		// The request that is under way is never answered, as on a connection that has been dropped.
		hub.set("after", nil)
		hub.wantTold(t, 12*time.Second, "before", outage, back, "after")
	})
}

func TestABrokenHubIsReportedAtOnceAndListedAgain(t *testing.T) {
	for cause, f := range map[string]fault{"connection refused": refused, "EOF": closed} {
		synctest.Test(t, func(t *testing.T) {
			hub, _ := follow(t)
			hub.set("after", f)
			hub.endWatches()
			outage := lost + "cannot reach the hub at hub.invalid: " + cause + " (since 2000-01-01T00:01:00Z)"
			hub.wantTold(t, time.Second, "before", outage)
			// An API server that is starting refuses everybody.
			hub.set("after", forbidden)
			hub.wantTold(t, 50*time.Second, "before", outage)
			hub.set("after", nil)
			hub.wantTold(t, 2*time.Second, "before", outage, back, "after")
		})
	}
}

func TestAWatchThatEndsIsNoOutageAndIsNotResumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, _ := follow(t)
		hub.set("restored", nil)
		hub.endWatches()
		hub.wantTold(t, time.Second, "before", "restored")
	})
}

func TestASlowHubIsNoOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, _ := follow(t)
		hub.set("before", func(r *http.Request) (*http.Response, error) {
			select {
			case <-r.Context().Done():
			case <-time.After(6 * time.Second):
			}
			return nil, r.Context().Err()
		})
		hub.wantTold(t, time.Minute, "before")
	})
}

func TestAnIdleFollowerOnlyProbes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, c := follow(t)
		hub.mu.Lock()
		defer hub.mu.Unlock()
		// Discovery, the binding, a list and a watch; and the Lease every two seconds.
		if want := 4 + 31; hub.requests != want {
			t.Errorf("%d requests, want %d", hub.requests, want)
		}
		if ahead := time.Until(c.transport.hubTime()); ahead != time.Hour {
			t.Errorf("the hub's clock is taken to be %s ahead, want an hour", ahead)
		}
	})
}
