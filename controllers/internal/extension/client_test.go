package extension

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	pb "github.com/nave-gitops/nave/api/extension/v1alpha1"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

func failWith(code codes.Code) func(context.Context) error {
	return func(context.Context) error { return grpcstatus.Errorf(code, "request %d", time.Now().UnixNano()) }
}

func TestPolicyDecidesWhatAFailureMeans(t *testing.T) {
	huge := strings.Repeat("x", maxResponseBytes)
	for name, c := range map[string]struct {
		spoil func(*server)
		cause string
	}{
		"down":            {func(s *server) { s.stop() }, "the server is unavailable"},
		"crashing":        {func(s *server) { s.fault = func(ctx context.Context) error { go s.stop(); return hang(ctx) } }, "the server is unavailable"},
		"hanging":         {func(s *server) { s.fault = hang }, "no answer within 100ms"},
		"erring":          {func(s *server) { s.fault = failWith(codes.Internal) }, "ended with Internal"},
		"unimplemented":   {func(s *server) { s.fault = failWith(codes.Unimplemented) }, "does not implement it; to do without, set --extension-"},
		"without a word":  {func(s *server) { s.release.Verdict, s.wave.Verdict = 0, 0 }, "unset or unknown"},
		"from the future": {func(s *server) { s.release.Verdict, s.wave.Verdict = 9, 9 }, "unset or unknown"},
		"verbose":         {func(s *server) { s.release.Message, s.wave.Message = huge, huge }, "too large"},
	} {
		start := func(t *testing.T, policy Policy) *client {
			t.Helper()
			s := serve(t)
			s.with(func() { c.spoil(s) })
			opts := s.options(policy)
			if name == "hanging" {
				opts.Timeout = 100 * time.Millisecond
			}
			return connect(t, opts)
		}
		t.Run(name+", closed", func(t *testing.T) {
			hooks := start(t, Closed)
			review := hooks.AfterRender(t.Context(), propose(t))
			if review.Refusal.Reason != v1alpha1.ReasonExtensionFailed || !strings.Contains(review.Refusal.Message, c.cause) || !review.Retry.After(hooks.clock) {
				t.Errorf("AfterRender gives %+v, want a refusal with %q and a retry", review, c.cause)
			}
			hooks.clock = review.Retry
			if again := hooks.AfterRender(t.Context(), propose(t)); again.Refusal != review.Refusal {
				t.Errorf("the refusal has changed from %+v to %+v", review.Refusal, again.Refusal)
			}
			if got, _ := hooks.ask(t.Context()); got.Fails || !got.Until.After(hooks.clock) || !strings.Contains(got.Message, c.cause) {
				t.Errorf("BeforeWave gives %+v, want a delay with %q", got, c.cause)
			}
		})
		t.Run(name+", open", func(t *testing.T) {
			wantWaived(t, start(t, Open), c.cause)
		})
	}
}

func wantWaived(t *testing.T, hooks *client, cause string) {
	t.Helper()
	if got := hooks.AfterRender(t.Context(), propose(t)); got.Refusal.IsFalse() || !strings.Contains(got.Waived, cause) {
		t.Errorf("AfterRender gives %+v, want %q waived", got, cause)
	}
	if got := hooks.AfterRender(t.Context(), propose(t)); got != (Review{}) {
		t.Errorf("then it gives %+v, want the allowance remembered", got)
	}
	if got, waived := hooks.ask(t.Context()); got != (plan.Answer{}) || !strings.Contains(waived, cause) {
		t.Errorf("BeforeWave gives %+v and %q, want %q waived", got, waived, cause)
	}
}

func TestFailingServerIsCalledWithBackoffUntilItMends(t *testing.T) {
	s := serve(t)
	s.with(func() { s.fault = failWith(codes.Internal) })
	c, p := connect(t, s.options(Closed)), propose(t)
	for i, least := range []float64{2, 4, 8, 16, 32, 60, 60} {
		retry := c.AfterRender(t.Context(), p).Retry
		if pause := retry.Sub(c.clock); pause.Seconds() < least || pause.Seconds() > least*1.2 {
			t.Errorf("pause %d is %v, want %v s and up to a fifth more", i+1, pause, least)
		}
		c.clock = retry.Add(-time.Millisecond)
		c.AfterRender(t.Context(), p)
		s.wantCalls(t, i+1)
		c.clock = retry
	}
	s.with(func() { s.fault = nil })
	if got := c.AfterRender(t.Context(), p); got != (Review{}) {
		t.Errorf("got %+v, want it allowed", got)
	}
}

func TestRetriesOccupyFewWorkers(t *testing.T) {
	s := serve(t)
	s.with(func() { s.fault = failWith(codes.Internal) })
	c := connect(t, s.options(Closed))
	proposals := make([]Proposal, maxRetries+1)
	for i := range proposals {
		proposals[i] = propose(t)
		proposals[i].Sync = shop.DeepCopy()
		proposals[i].Sync.Name = fmt.Sprint("shop-", i)
		c.AfterRender(t.Context(), proposals[i])
	}
	c.clock = c.clock.Add(time.Minute)

	var arrived, workers sync.WaitGroup
	arrived.Add(maxRetries)
	s.with(func() { s.calls, s.fault = 0, func(ctx context.Context) error { arrived.Done(); return hang(ctx) } })
	ctx, cancel := context.WithCancel(t.Context())
	defer workers.Wait()
	defer cancel()
	for _, p := range proposals[1:] {
		workers.Go(func() { c.AfterRender(ctx, p) })
	}
	arrived.Wait()
	if got := c.AfterRender(ctx, proposals[0]); !strings.Contains(got.Refusal.Message, "Internal") || !got.Retry.After(c.clock) {
		t.Errorf("got %+v, want the earlier failure and a later retry", got)
	}
	s.wantCalls(t, maxRetries)
}

func TestShutdownIsNoReasonToGoOn(t *testing.T) {
	s := serve(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if got := connect(t, s.options(Open)).AfterRender(cancelled, propose(t)); !got.Refusal.IsFalse() {
		t.Errorf("a cancelled call gives %+v, want a refusal", got)
	}
	closed := connect(t, s.options(Open))
	if err := closed.Close(); err != nil {
		t.Fatal(err)
	}
	if got, _ := closed.ask(t.Context()); got.Until.IsZero() {
		t.Errorf("a closed client gives %+v, want a delay", got)
	}
}

func TestHookThatIsOffMakesNoCall(t *testing.T) {
	s := serve(t)
	c := connect(t, s.options(Off))
	if review, answers := c.AfterRender(t.Context(), propose(t)), c.Answers(shop, first); review != (Review{}) || answers != nil {
		t.Errorf("got %+v and %#v, want nothing", review, answers)
	}
	s.wantCalls(t, 0)
}

func TestServersWordsBecomeOneShortLine(t *testing.T) {
	s, words := serve(t), "bad\n\x1b[2J\u202e"+strings.Repeat("é", 5000)
	s.with(func() {
		s.release = &pb.AfterRenderResponse{Verdict: pb.AfterRenderResponse_VERDICT_REJECT, Message: words}
		s.wave = &pb.BeforeWaveResponse{Verdict: pb.BeforeWaveResponse_VERDICT_FAIL, Message: words}
	})
	c := connect(t, s.options(Closed))
	wave, _ := c.ask(t.Context())
	for limit, got := range map[int]string{1000: c.AfterRender(t.Context(), propose(t)).Refusal.Message, 256: wave.Message} {
		if len(got) > limit || !utf8.ValidString(got) || !strings.Contains(got, "bad ") || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Errorf("got %q, want a printable line of up to %d bytes", got, limit)
		}
	}
}
