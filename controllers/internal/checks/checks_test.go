package checks

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

var shop = types.NamespacedName{Namespace: "team", Name: "shop"}

func probe(id string, change func(*v1alpha1.Check)) plan.Probe {
	p := plan.Probe{ID: id, Soak: 25 * time.Second, Check: v1alpha1.Check{HTTP: &v1alpha1.HTTPCheck{}, Interval: metav1.Duration{Duration: 10 * time.Second}}}
	change(&p.Check)
	return p
}

func asItIs(*v1alpha1.Check) {}

func TestAReadingPassesOnlyAfterAnUnbrokenSoak(t *testing.T) {
	verdicts := map[byte]v1alpha1.CheckVerdict{'+': v1alpha1.CheckHolds, '-': v1alpha1.CheckMisses, '?': v1alpha1.CheckUnknown}
	for name, c := range map[string]struct {
		// script has a verdict for each measurement. The last one repeats.
		script string
		change func(*v1alpha1.Check)
		want   string
	}{
		"it holds":                  {"+", asItIs, "passed after 25s"},
		"the last one misses":       {"+++-", asItIs, "failed after 25s"},
		"a miss is not forgotten":   {"-+", asItIs, "failed after 0s"},
		"a gap begins it again":     {"++?+", asItIs, "passed after 55s"},
		"it is never made":          {"?", asItIs, "undecided"},
		"a miss below the limit":    {"+-+", func(c *v1alpha1.Check) { c.FailureThreshold = 2 }, "passed after 45s"},
		"misses need not be in row": {"-+-+", func(c *v1alpha1.Check) { c.FailureThreshold = 2 }, "failed after 20s"},
		"it begins later":           {"+", func(c *v1alpha1.Check) { c.InitialDelay.Duration = time.Minute }, "passed after 1m25s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var p *Prober
				made, began, outcomes := 0, time.Now(), make(chan string, 1)
				p = NewProber(t.Context(), func(context.Context, string, v1alpha1.Check) v1alpha1.CheckResult {
					made++
					return v1alpha1.CheckResult{Verdict: verdicts[c.script[min(made, len(c.script))-1]]}
				}, func(types.NamespacedName) {
					if r := p.Readings(shop)["a"]; r.Passed {
						outcomes <- fmt.Sprint("passed after ", time.Since(began))
					} else if r.Failed {
						outcomes <- fmt.Sprint("failed after ", time.Since(began))
					}
				})
				p.Keep(shop, []plan.Probe{probe("a", c.change)})
				got := "undecided"
				select {
				case got = <-outcomes:
				case <-time.After(time.Hour):
				}
				if got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestClustersShareAMeasurementButNotItsPast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made atomic.Int32
		p := NewProber(t.Context(), func(context.Context, string, v1alpha1.Check) v1alpha1.CheckResult {
			made.Add(1)
			return v1alpha1.CheckResult{Verdict: v1alpha1.CheckHolds}
		}, func(types.NamespacedName) {})
		var probes []plan.Probe
		for i := range 500 {
			probes = append(probes, probe(fmt.Sprint(i), asItIs))
		}
		p.Keep(shop, probes)
		<-time.After(26 * time.Second)
		if made.Load() != 4 {
			t.Errorf("500 clusters took %d measurements", made.Load())
		}

		unresolved := probe("unresolved", asItIs)
		unresolved.Err = errors.New("a variable is not set")
		p.Keep(shop, append(probes, probe("late", asItIs), unresolved))
		<-time.After(time.Second)
		all := p.Readings(shop)
		if !all["499"].Passed || all["late"].Passed || all["late"].Last.Verdict != v1alpha1.CheckHolds || all["unresolved"].Last.Verdict != v1alpha1.CheckUnknown {
			t.Errorf("got %+v, %+v and %+v", all["499"], all["late"], all["unresolved"])
		}

		p.Keep(shop, nil)
		synctest.Wait()
		before := made.Load()
		<-time.After(time.Hour)
		if made.Load() != before || len(p.Readings(shop)) > 0 {
			t.Error("it goes on without a probe")
		}
	})
}

func TestValuesThatChangeNoVerdictCostFewRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made, rounds atomic.Int32
		p := NewProber(t.Context(), func(context.Context, string, v1alpha1.Check) v1alpha1.CheckResult {
			return v1alpha1.CheckResult{Verdict: v1alpha1.CheckHolds, Value: fmt.Sprint(made.Add(1))}
		}, func(types.NamespacedName) { rounds.Add(1) })
		var probes []plan.Probe
		for i := range 100 {
			probes = append(probes, probe(fmt.Sprint(i), func(c *v1alpha1.Check) { c.HTTP.URL = fmt.Sprint(i) }))
		}
		p.Keep(shop, probes)
		<-time.After(time.Minute)
		rounds.Store(0)
		<-time.After(10 * time.Minute)
		if got := rounds.Load(); got < 20 || got > 41 {
			t.Errorf("%d measurements have caused %d rounds, want one in about 15 seconds", made.Load(), got)
		}
	})
}

func TestGapsThatKeepSpoilingASoakAreRemembered(t *testing.T) {
	began, reading := time.Now(), tally{probe: probe("a", asItIs)}
	for i, verdict := range []v1alpha1.CheckVerdict{v1alpha1.CheckHolds, v1alpha1.CheckUnknown, v1alpha1.CheckHolds, v1alpha1.CheckUnknown} {
		reading.enter(began.Add(time.Duration(i)*10*time.Second), v1alpha1.CheckResult{Verdict: verdict})
	}
	if got := reading.FirstGap.Sub(began); got != 10*time.Second {
		t.Errorf("the first gap is after %s, want 10s", got)
	}
}
