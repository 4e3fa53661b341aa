package checks

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

// leastPause keeps the clusters that share a check from having it measured once for each of them.
const leastPause = time.Second

// A series repeats one measurement, for all the probes that have the same check.
type series struct {
	stop context.CancelFunc
	// joined tells its loop of a new probe.
	joined chan struct{}

	mu    sync.Mutex
	tally map[string]*tally
}

func startSeries(ctx context.Context, measure func(context.Context) v1alpha1.CheckResult, entered func(news)) *series {
	ctx, stop := context.WithCancel(ctx)
	s := &series{stop: stop, joined: make(chan struct{}, 1)}
	go func() {
		for earliest := time.Now(); s.await(ctx, earliest); {
			began := time.Now()
			entered(s.enter(began, measure(ctx)))
			earliest = began.Add(leastPause)
		}
	}()
	return s
}

// await returns true once a measurement is due, and false if ctx ends first.
func (s *series) await(ctx context.Context, earliest time.Time) bool {
	for {
		var timer <-chan time.Time
		if next := s.next(); !next.IsZero() {
			timer = time.After(max(time.Until(next), time.Until(earliest)))
		}
		select {
		case <-ctx.Done():
			return false
		case <-timer:
			return true
		case <-s.joined:
		}
	}
}

func (s *series) keep(probes []plan.Probe) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := map[string]*tally{}
	for _, probe := range probes {
		kept[probe.ID] = cmp.Or(s.tally[probe.ID], &tally{probe: probe, from: time.Now().Add(probe.Check.InitialDelay.Duration)})
	}
	s.tally = kept
	select {
	case s.joined <- struct{}{}:
	default:
	}
}

func (s *series) next() (next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tally {
		next = due.Earliest(next, t.next())
	}
	return next
}

// These say what a measurement has changed in any reading.
type news int

const (
	nothingNew news = iota
	newValue
	newVerdict
)

func (s *series) enter(began time.Time, result v1alpha1.CheckResult) (most news) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tally {
		before := t.Reading
		t.enter(began, result)
		if t.Since != before.Since || t.Passed != before.Passed || t.Failed != before.Failed {
			most = newVerdict
		} else if t.Reading != before {
			most = max(most, newValue)
		}
	}
	return most
}

func (s *series) copyReadings(into map[string]plan.Reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, t := range s.tally {
		into[id] = t.Reading
	}
}

// A tally turns measurements into the Reading of one probe.
type tally struct {
	plan.Reading
	probe plan.Probe
	// from is when measurements begin to count, and last is when the latest began.
	from, last time.Time
	misses     int32
}

func (t *tally) interval() time.Duration {
	return cmp.Or(t.probe.Check.Interval.Duration, v1alpha1.DefaultCheckInterval)
}

func (t *tally) enter(began time.Time, result v1alpha1.CheckResult) {
	if t.Failed || began.Before(t.from) {
		return
	}
	// Nothing is known of a long gap, as while this process was frozen.
	unbroken := result.Verdict == t.Last.Verdict && (result.Verdict != v1alpha1.CheckHolds || began.Sub(t.last) < 2*t.interval()+time.Minute)
	if !unbroken {
		t.Since = began
	}
	if result.Verdict == v1alpha1.CheckMisses {
		t.misses++
	}
	t.Last, t.last = result, began
	t.Failed = t.misses >= max(1, t.probe.Check.FailureThreshold)
	t.Passed = result.Verdict == v1alpha1.CheckHolds && began.Sub(t.Since) >= t.probe.Soak
	if t.Passed {
		t.FirstGap = time.Time{}
	} else if result.Verdict == v1alpha1.CheckUnknown && t.FirstGap.IsZero() {
		t.FirstGap = began
	}
}

// next returns when the probe needs its next measurement, or the zero time.
func (t *tally) next() time.Time {
	switch {
	case t.Failed:
		return time.Time{}
	case t.last.IsZero():
		return t.from
	case t.Last.Verdict == v1alpha1.CheckHolds && !t.Passed:
		return due.Earliest(t.last.Add(t.interval()), t.Since.Add(t.probe.Soak))
	}
	return t.last.Add(t.interval())
}
