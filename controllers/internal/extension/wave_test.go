package extension

import (
	"math"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/nave-gitops/nave/api/extension/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

func TestDelayIsBoundedAndRunsOut(t *testing.T) {
	for _, c := range []struct {
		asked *durationpb.Duration
		want  time.Duration
	}{
		{nil, 30 * time.Second},
		{durationpb.New(time.Minute), time.Minute},
		{durationpb.New(0), 5 * time.Second},
		{durationpb.New(-time.Hour), 5 * time.Second},
		{&durationpb.Duration{Seconds: math.MaxInt64}, time.Hour},
	} {
		s := serve(t)
		s.with(func() {
			s.wave = &pb.BeforeWaveResponse{Verdict: pb.BeforeWaveResponse_VERDICT_DELAY, Message: "busy", RetryAfter: c.asked}
		})
		hooks := connect(t, s.options(Closed))
		want := plan.Answer{Until: hooks.clock.Add(c.want), Message: "busy"}
		for range 2 {
			if got, _ := hooks.ask(t.Context()); got != want {
				t.Errorf("a delay of %v gives %+v, want %+v", c.asked, got, want)
			}
			hooks.clock = want.Until.Add(-time.Millisecond)
		}
		s.wantCalls(t, 1)
		if hooks.clock = want.Until; len(hooks.Answers(shop, first)) > 0 {
			t.Errorf("a delay of %v still holds at its end", c.asked)
		}
	}
}

func TestAllowanceHoldsForOneWaveOfOneRelease(t *testing.T) {
	c := connect(t, serve(t).options(Closed))
	c.ask(t.Context())
	c.clock = c.clock.Add(24 * time.Hour)
	got := c.Answers(shop, first)
	if a, known := got["prod"]; !known || a != (plan.Answer{}) || len(got) != 1 {
		t.Errorf("got %+v, want prod allowed and no more", got)
	}
	namesake := first.DeepCopy()
	namesake.UID = "second"
	if got := c.Answers(shop, namesake); got == nil || len(got) > 0 {
		t.Errorf("another release has %#v, want an empty map", got)
	}
}

func TestFailedWaveIsHandedOverOnce(t *testing.T) {
	s := serve(t)
	s.with(func() { s.wave = &pb.BeforeWaveResponse{Verdict: pb.BeforeWaveResponse_VERDICT_FAIL} })
	c := connect(t, s.options(Open))
	if got, _ := c.ask(t.Context()); got != (plan.Answer{Fails: true, Message: "it gave no reason"}) {
		t.Errorf("got %+v, want a failure", got)
	}
	if got := c.Answers(shop, first); len(got) > 0 {
		t.Errorf("then got %+v, want nothing", got)
	}
}
