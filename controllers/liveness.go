package controllers

import (
	"fmt"
	"time"

	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nave-gitops/nave/controllers/internal/watchdog"
)

const (
	// stuckAfter is how long a reconciler may have work and finish none, unless the flags allow a longer fetch or render.
	stuckAfter = 5 * time.Minute
	// deliveryStuckAfter is longer than the 15 minutes after which a delivery is cancelled.
	deliveryStuckAfter = 16 * time.Minute
)

// setupWatchdog keeps a replica whose work is stuck from passing for a healthy one.
func setupWatchdog(r *replica, opts Options) error {
	limit := func(reconciler string) time.Duration {
		if reconciler == "synctarget" {
			return deliveryStuckAfter
		}
		return max(stuckAfter, 2*opts.FetchTimeout, 2*opts.Render.Timeout)
	}
	report := func(stuck watchdog.Stuck) error {
		r.lease.SetStuckSince(stuck.Since)
		if stuck.Since.IsZero() {
			return nil
		}
		err := fmt.Errorf("the %s reconciler has had work since %s, and has finished none",
			stuck.Reconciler, stuck.Since.UTC().Format(time.RFC3339))
		if opts.Shard != "" {
			// All of a shard's work has a deadline, so this is a fault that a restart may mend.
			return err
		}
		// A plan has no deadline, since it renders any number of inputs. A restart would only begin it again.
		r.GetLogger().Error(err, "Work is stuck")
		return nil
	}
	return r.Add(watchdog.Watchdog{Metrics: ctrlmetrics.Registry, Limit: limit, Report: report})
}
