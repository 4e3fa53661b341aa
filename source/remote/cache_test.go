package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nave-gitops/nave/source/egress"
)

// A gate is a loader that answers with the number of its call, once it is open.
type gate struct {
	open  chan struct{}
	calls atomic.Int64
}

func newGate() *gate { return &gate{open: make(chan struct{})} }

func (g *gate) load(ctx context.Context, _ content) (content, error) {
	n := g.calls.Add(1)
	select {
	case <-g.open:
		return content{etag: fmt.Sprint(n)}, nil
	case <-ctx.Done():
		return content{}, ctx.Err()
	}
}

func TestCallersShareADownloadThatOutlivesTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, g := newCache(1000, 10), newGate()
		var first, others sync.WaitGroup
		ctx, cancel := context.WithCancel(t.Context())
		first.Go(func() {
			if _, err := c.get(ctx, key{}, 0, nil, g.load); !errors.Is(err, context.Canceled) {
				t.Errorf("the caller that left got %v", err)
			}
		})
		synctest.Wait()
		for range 20 {
			others.Go(func() {
				if got, err := c.get(t.Context(), key{}, 0, nil, g.load); err != nil || got.etag != "1" {
					t.Errorf("got download %q, %v; want the first", got.etag, err)
				}
			})
		}
		synctest.Wait()
		cancel()
		first.Wait()
		close(g.open)
		others.Wait()
	})
}

func TestFreshAnswerIsNotOneThatWasUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, g := newCache(1000, 10), newGate()
		var callers sync.WaitGroup
		for _, want := range []string{"1", "2"} {
			since := c.advance()
			callers.Go(func() {
				if got, err := c.get(t.Context(), key{}, since, nil, g.load); err != nil || got.etag != want {
					t.Errorf("got download %q, %v; want %s", got.etag, err, want)
				}
			})
			synctest.Wait()
		}
		close(g.open)
		callers.Wait()
	})
}

func TestCacheDropsWhatWasUsedLeastRecently(t *testing.T) {
	for bound, c := range map[string]*cache{"bytes": newCache(500, 100), "entries": newCache(1000, 3)} {
		loaded := ""
		for _, name := range "abcadacb!!ac" {
			if _, err := c.get(t.Context(), key{url: string(name), pinned: true}, 0, nil, func(context.Context, content) (content, error) {
				loaded += string(name)
				if name == '!' {
					return content{data: make([]byte, 1001)}, nil
				}
				return content{data: make([]byte, 100)}, nil
			}); err != nil {
				t.Fatal(err)
			}
		}
		if want := "abcdb!!"; loaded != want {
			t.Errorf("bounded by %s: loaded %s, want %s", bound, loaded, want)
		}
	}
}

func TestHungHostLeavesSlotsForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, hung := NewFetcher(Options{Timeout: time.Hour}).With(nil), newGate()
		var callers sync.WaitGroup
		load := func(ctx context.Context, _ *transfer, have content) (content, error) { return hung.load(ctx, have) }
		ask := func(host string) {
			for i := range 2 * maxDownloads {
				callers.Go(func() {
					l := lookup{key: key{url: fmt.Sprint(host, "/", i)}}
					l.from.Host = host
					if _, err := s.get(t.Context(), l, load); err != nil {
						t.Error(err)
					}
				})
			}
			synctest.Wait()
		}
		ask("a")
		wantCount(t, "downloads from one host", int(hung.calls.Load()), maxDownloadsPerHost)
		ask("b")
		wantCount(t, "downloads from two hosts", int(hung.calls.Load()), 2*maxDownloadsPerHost)
		for _, host := range "cdef" {
			ask(string(host))
		}
		wantCount(t, "downloads in all", int(hung.calls.Load()), maxDownloads)
		close(hung.open)
		callers.Wait()
	})
}

func TestADownloadUnderWayIsSharedOnlyWithThoseWhoWouldHaveTheSameOutcome(t *testing.T) {
	server := &url.URL{Scheme: "https", Host: "a.test"}
	open, closed := egress.Policy{}, tenant()
	for name, policies := range map[string][]egress.Policy{"an answer": {open, closed}, "a refusal": {closed, open}} {
		synctest.Test(t, func(t *testing.T) {
			s, g := NewFetcher(Options{}).With(nil), newGate()
			load := func(ctx context.Context, t *transfer, have content) (content, error) {
				got, err := g.load(ctx, have)
				return got, errors.Join(err, t.allow(server))
			}
			var callers sync.WaitGroup
			for _, policy := range policies {
				callers.Go(func() {
					_, err := s.get(t.Context(), lookup{policy: policy}, load)
					if refused := err != nil; refused != policy.Equal(closed) {
						t.Errorf("with %s under way, the caller with the policy %v got %v", name, policy, err)
					}
				})
				synctest.Wait()
			}
			close(g.open)
			callers.Wait()
		})
	}
}
