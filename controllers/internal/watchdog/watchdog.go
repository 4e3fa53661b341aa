// Package watchdog notices a reconciler that is stuck, as in a deadlock. The Lease cannot show
// that by itself, since another goroutine renews it.
//
// It reads the metrics that controller-runtime keeps, and so covers every reconciler of the process.
package watchdog

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const checkInterval = time.Minute

// Stuck names a reconciler that has had work since some time, and has finished none.
// The zero Stuck means that all are well.
type Stuck struct {
	Reconciler string
	Since      time.Time
}

// Watchdog is a manager.Runnable.
type Watchdog struct {
	Metrics prometheus.Gatherer
	// Limit says how long a healthy reconciliation may take.
	Limit func(reconciler string) time.Duration
	// Report hears of each change. Its error stops the manager.
	Report func(Stuck) error
}

// progress is a sample of one reconciler.
type progress struct {
	activeWorkers, finished float64
	// since is when the reconciler was first seen busy with this count of finished reconciliations.
	since time.Time
}

// Start implements manager.Runnable.
func (w Watchdog) Start(ctx context.Context) error {
	var last map[string]progress
	var reported Stuck
	for tick := time.Tick(checkInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		last = w.sample(last)
		stuck := w.longestStuck(last)
		if stuck == reported {
			continue
		}
		reported = stuck
		if err := w.Report(stuck); err != nil {
			return err
		}
	}
}

func (w Watchdog) sample(last map[string]progress) map[string]progress {
	families, _ := w.Metrics.Gather() // It returns what it can, and these two collectors do not fail.
	all := map[string]progress{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				if label.GetName() != "controller" {
					continue
				}
				p := all[label.GetValue()]
				switch family.GetName() {
				case "controller_runtime_active_workers":
					p.activeWorkers = metric.GetGauge().GetValue()
				case "controller_runtime_reconcile_total":
					p.finished += metric.GetCounter().GetValue()
				}
				all[label.GetValue()] = p
			}
		}
	}
	for name, p := range all {
		all[name] = p.after(last[name])
	}
	return all
}

func (p progress) after(last progress) progress {
	p.since = time.Now()
	if last.activeWorkers > 0 && p.finished == last.finished {
		p.since = last.since
	}
	return p
}

func (w Watchdog) longestStuck(all map[string]progress) (longest Stuck) {
	for name, p := range all {
		stuck := p.activeWorkers > 0 && time.Since(p.since) >= w.Limit(name)
		if stuck && (longest.Since.IsZero() || p.since.Before(longest.Since)) {
			longest = Stuck{Reconciler: name, Since: p.since}
		}
	}
	return longest
}
