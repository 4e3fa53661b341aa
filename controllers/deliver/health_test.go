package deliver

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/sops"
)

var (
	web = []v1alpha1.ObjectMessage{{Object: v1alpha1.ObjectRef{Kind: "Deployment", Namespace: "shop", Name: "web"}, Message: "no quota"}}

	healthy     = Report{Pass: &apply.Report{Objects: 1, Delivered: 1}}
	progressing = Report{Pass: &apply.Report{Objects: 1, Delivered: 1, Progressing: web}}
	failed      = Report{Pass: &apply.Report{Objects: 1, Delivered: 1, Failed: web}}
	unreachable = Report{Obstacle: Obstacle{Verdict: status.Unknown(v1alpha1.ReasonUnreachable, "no answer")}}
	suspended   = Report{Obstacle: Obstacle{Verdict: status.False(v1alpha1.ReasonSuspended, "by a person")}}
	noVariable  = Report{Obstacle: Obstacle{Verdict: status.False(v1alpha1.ReasonVariableFailed, "site is not set")}}
	noKey       = Report{Obstacle: undecrypted(sops.ErrNoKey)}
)

func refused(reason string) Report {
	return Report{Pass: &apply.Report{Objects: 1, Failures: []apply.Failure{{ObjectMessage: web[0], Reason: reason}}}}
}

// story is a target with a timeout of a minute, under a fake clock.
type story struct {
	*testing.T
	target *v1alpha1.SyncTarget
}

func tell(t *testing.T, f func(*story)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &story{t, &v1alpha1.SyncTarget{}}
		s.target.Spec.Content.Bundle = "first"
		s.target.Spec.Content.Health.Timeout.Duration = time.Minute
		f(s)
	})
}

// after describes a report once some time has passed. The target goes through
// JSON, as it would through the hub.
func (s *story) after(d time.Duration, o Report) v1alpha1.HealthRecord {
	s.Helper()
	time.Sleep(d)
	describe(s.target, o)
	raw, err := json.Marshal(s.target)
	if err != nil {
		s.Fatal(err)
	}
	s.target = &v1alpha1.SyncTarget{}
	if err := json.Unmarshal(raw, s.target); err != nil {
		s.Fatal(err)
	}
	if next := nextPass(s.target, time.Time{}); !next.IsZero() && !next.After(time.Now()) {
		s.Errorf("the next pass is due at once, at %s", next)
	}
	return *s.target.Status.Health
}

func (s *story) want(condition, reason, message string) {
	s.Helper()
	if got := status.Get(s.target.Status.CommonStatus, condition); got.Reason != reason || !strings.Contains(got.Message, message) {
		s.Errorf("%s is %+v, want %s and %q", condition, got, reason, message)
	}
}

func TestTimeoutNamesTheObjectAndEndsWhenItHeals(t *testing.T) {
	tell(t, func(s *story) {
		s.after(0, progressing)
		deadline := time.Now().Add(time.Minute)
		for _, test := range []struct{ due, want time.Time }{
			{time.Time{}, deadline}, {deadline.Add(time.Hour), deadline}, {deadline.Add(-time.Second), deadline.Add(-time.Second)},
		} {
			if got := nextPass(s.target, test.due); !got.Equal(test.want) {
				s.Errorf("with a pass due at %s, the next is at %s, want %s", test.due, got, test.want)
			}
		}
		s.after(59*time.Second, progressing)
		s.want(v1alpha1.ConditionReady, v1alpha1.ReasonProgressing, "no quota")

		const message = "not healthy within 1m0s: Deployment shop/web: no quota"
		if h := s.after(time.Second, progressing); h.FailedSince == nil || h.Failure != message {
			s.Errorf("after the timeout, the record is %+v", h)
		}
		s.want(v1alpha1.ConditionStalled, v1alpha1.ReasonUnhealthy, message)

		if h := s.after(time.Hour, healthy); h.FailedSince != nil || h.Failure != "" || h.UnhealthySince != nil || h.HealthySince == nil {
			s.Errorf("after healing, the record is %+v", h)
		}
		s.after(time.Hour, progressing)
		s.want(v1alpha1.ConditionHealthy, v1alpha1.ReasonProgressing, "no quota")
	})
}

func TestSomeOutcomesFailAtOnceAndOthersByTimeout(t *testing.T) {
	for name, test := range map[string]struct {
		Report
		atOnce bool
		cause  string
	}{
		"a failed object":     {failed, true, "no quota"},
		"an invalid manifest": {refused(v1alpha1.ReasonInvalidManifest), true, "no quota"},
		"a missing variable":  {noVariable, true, "site"},
		"a missing key":       {noKey, true, "no key"},
		"a refused apply":     {refused(v1alpha1.ReasonApplyFailed), false, "no quota"},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				if h := s.after(0, test.Report); (h.FailedSince != nil) != test.atOnce {
					s.Errorf("at first, the record is %+v", h)
				}
				if h := s.after(time.Minute, test.Report); h.FailedSince == nil || !strings.Contains(h.Failure, test.cause) {
					s.Errorf("after a minute, the record is %+v", h)
				}
			})
		})
	}
}

func TestAKeyServicesOutageFailsNoRelease(t *testing.T) {
	tell(t, func(s *story) {
		down := Report{Obstacle: undecrypted(fmt.Errorf("%w; Vault %w", sops.ErrNoKey, sops.ErrService))}
		if down.Obstacle.Err == nil {
			s.Error("the service is not asked again")
		}
		s.after(0, down)
		if h := s.after(time.Hour, down); h.FailedSince != nil || status.Get(s.target.Status.CommonStatus, v1alpha1.ConditionStalled).IsTrue() {
			s.Errorf("the outage counted: %+v", s.target.Status)
		}
		s.want(v1alpha1.ConditionReady, v1alpha1.ReasonKeyServiceFailed, "Vault gave no key")
	})
}

func TestLongestHealthyStretchIsKept(t *testing.T) {
	tell(t, func(s *story) {
		s.after(0, healthy)
		for _, step := range []struct {
			lasts, want time.Duration
			end         Report
		}{{time.Minute, time.Minute, progressing}, {time.Second, time.Minute, failed}, {time.Hour, time.Hour, unreachable}} {
			if h := s.after(step.lasts, step.end); h.HealthySince != nil || h.LongestHealthy == nil || h.LongestHealthy.Duration != step.want {
				s.Errorf("after a stretch of %s, the record is %+v", step.lasts, h)
			}
			s.after(24*time.Hour, healthy)
		}
	})
}

func TestOutageNeitherCausesNorLiftsATimeout(t *testing.T) {
	tell(t, func(s *story) {
		s.after(0, progressing)
		s.after(time.Second, unreachable)
		if h := s.after(time.Hour, progressing); h.FailedSince != nil {
			s.Errorf("the outage counted: %+v", h)
		}
		since := s.after(time.Minute, progressing).FailedSince
		for _, o := range []Report{unreachable, progressing} {
			if h := s.after(time.Second, o); since == nil || !since.Equal(h.FailedSince) {
				s.Errorf("it failed at %v, and the record is %+v", since, h)
			}
		}
	})
}

func TestOtherObjectsBeginANewRecordAndOtherSettingsDoNot(t *testing.T) {
	tell(t, func(s *story) {
		s.after(0, healthy)
		s.after(time.Hour, progressing)
		s.target.Spec.Content.Drift.Mode = v1alpha1.DriftReport
		if h := s.after(time.Minute, progressing); h.FailedSince == nil || h.LongestHealthy == nil {
			s.Errorf("with other settings, the record is %+v", h)
		}
		s.target.Spec.Content.Bundle = "fixed"
		if h := s.after(0, progressing); h.FailedSince != nil || h.LongestHealthy != nil || !h.UnhealthySince.Time.Equal(time.Now()) {
			s.Errorf("with other objects, the record is %+v", h)
		}
	})
}

func TestIdlePassChangesNoStatus(t *testing.T) {
	tell(t, func(s *story) {
		for _, o := range []Report{healthy, suspended, progressing, unreachable, failed, refused(v1alpha1.ReasonInvalidManifest), noVariable, noKey} {
			s.after(1234567*time.Nanosecond, o)
			s.after(time.Minute, o)
			before := s.target.Status.DeepCopy()
			time.Sleep(time.Hour)
			if describe(s.target, o); !equality.Semantic.DeepEqual(*before, s.target.Status) {
				s.Errorf("the status went from %+v to %+v", before, s.target.Status)
			}
		}
	})
}

func TestOnlyAHealthyPassEndsASoak(t *testing.T) {
	tell(t, func(s *story) {
		s.target.Spec.Soak.Duration = 10 * time.Minute
		s.after(0, healthy)
		if next := nextPass(s.target, time.Time{}); time.Until(next) != 10*time.Minute {
			s.Errorf("the next pass is at %s, want the end of the soak", next)
		}
		// No controller ran meanwhile.
		if h := s.after(time.Hour, progressing); h.Soaked.Duration != 0 {
			s.Errorf("the record is %+v, although nobody knows when it broke", h)
		}
		s.after(0, healthy)
		if h := s.after(10*time.Minute, healthy); h.Soaked.Duration != 10*time.Minute || !nextPass(s.target, time.Time{}).IsZero() {
			s.Errorf("after the soak, the record is %+v", h)
		}
	})
}

func TestWhateverKeepsObjectsFromProvingThemselvesEndsInAFailure(t *testing.T) {
	finalizing := Report{Pass: &apply.Report{Objects: 1, Delivered: 1, Waiting: web}}
	held := Report{Pass: &apply.Report{Objects: 1, Delivered: 1, Hold: &v1alpha1.Hold{Scope: v1alpha1.HoldPrune, Count: 1, Objects: []v1alpha1.ObjectRef{web[0].Object}}}}
	for name, test := range map[string]struct {
		// cycle repeats for five minutes, a report every ten seconds.
		cycle []Report
		cause string
	}{
		"health that keeps breaking": {[]Report{healthy, progressing, progressing}, "does not stay healthy for the soak of 30s: Deployment shop/web: no quota"},
		"a prune that never ends":    {[]Report{finalizing}, "not delivered within 1m0s: Deployment shop/web"},
		"a prune that is held":       {[]Report{held}, ""},
		"a break after the soak":     {[]Report{healthy, healthy, healthy, healthy, progressing}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				s.target.Spec.Soak.Duration = 30 * time.Second
				var h v1alpha1.HealthRecord
				for i := range 31 {
					h = s.after(10*time.Second, test.cycle[i%len(test.cycle)])
				}
				if (h.FailedSince != nil) != (test.cause != "") || !strings.Contains(h.Failure, test.cause) {
					s.Errorf("the record is %+v", h)
				}
				s.after(0, healthy)
				if h := s.after(30*time.Second, healthy); h.FailedSince != nil {
					s.Errorf("after a whole soak, the record is %+v", h)
				}
			})
		})
	}
}

func TestAnUnhealthyObjectIsInheritedUntilItIsAppliedOrHeals(t *testing.T) {
	touched := Report{Pass: &apply.Report{Objects: 1, Delivered: 1, Progressing: web, Applied: []v1alpha1.ObjectRef{web[0].Object}}}
	for name, test := range map[string]struct {
		first Report
		want  int
	}{"untouched": {progressing, 1}, "applied": {touched, 0}, "healed": {healthy, 0}} {
		tell(t, func(s *story) {
			s.after(0, failed)
			s.target.Spec.Content.Bundle = "second"
			s.after(0, test.first)
			if h := s.after(time.Second, progressing); len(h.Inherited) != test.want {
				s.Errorf("%s: the record is %+v", name, h)
			}
		})
	}
}

func TestReadySaysWhyAClusterLacksItsNewestContent(t *testing.T) {
	tell(t, func(s *story) {
		s.target.Spec.Decision = v1alpha1.Decision{Reason: v1alpha1.ReasonOutsideWindow, Message: "opens at nine"}
		s.after(0, healthy)
		s.want(v1alpha1.ConditionReady, v1alpha1.ReasonOutsideWindow, "opens at nine")
		s.want(v1alpha1.ConditionHealthy, v1alpha1.ReasonSucceeded, "")
		s.after(0, failed)
		s.want(v1alpha1.ConditionReady, v1alpha1.ReasonUnhealthy, "no quota")
	})
}
