// Package metrics holds Nave's Prometheus metrics. A series stands for a
// cluster, a source or a Sync, never for an object or a pair of these, and goes
// with what it stands for.
package metrics

import (
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var registry = promauto.With(metrics.Registry)

// Operation is a step on the way from Git to a cluster.
type Operation string

// Operations.
const (
	Fetch   Operation = "fetch"
	Render  Operation = "render"
	Plan    Operation = "plan"
	Deliver Operation = "deliver"
)

// Result is how an Operation ended.
type Result string

// Results. Rejected blames the input, and so does not count against the objective.
const (
	Success  Result = "success"
	Failure  Result = "failure"
	Rejected Result = "rejected"
)

var operations = registry.NewCounterVec(prometheus.CounterOpts{
	Name: "nave_operations_total", Help: "Fetches, renders, planning rounds and delivery passes, by result: success, failure or rejected.",
}, []string{"operation", "result"})

// Count records the end of an operation.
func (o Operation) Count(result Result) { operations.WithLabelValues(string(o), string(result)).Inc() }

// Ended is Count for an operation that succeeds or fails.
func (o Operation) Ended(err error) {
	if err == nil {
		o.Count(Success)
	} else if !errors.Is(err, context.Canceled) {
		o.Count(Failure)
	}
}

// Election is what the metrics say of a leader election.
type Election interface {
	Held() bool
	Transitions() int
}

// Describe adds the metrics of this process. It may be called once.
func Describe(version, shard string, election Election) {
	registry.NewGauge(prometheus.GaugeOpts{
		Name: "nave_build_info", Help: "1, with the version of this binary.", ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	registry.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "nave_leader", Help: "Whether this replica does the work of its shard.", ConstLabels: prometheus.Labels{"shard": shard},
	}, func() float64 { return bit(election.Held()) })
	registry.NewCounterFunc(prometheus.CounterOpts{
		Name: "nave_leader_changes_total", Help: "How often the shard's Lease has changed hands. All its replicas report that, so do not sum it.",
		ConstLabels: prometheus.Labels{"shard": shard},
	}, func() float64 { return float64(election.Transitions()) })

	// A rate cannot see the first event of a series that begins with it.
	for _, operation := range []Operation{Fetch, Render, Plan, Deliver} {
		for _, result := range []Result{Success, Failure, Rejected} {
			operations.WithLabelValues(string(operation), string(result))
		}
	}
	for _, condition := range milestones {
		convergence.WithLabelValues(condition, "false")
		convergence.WithLabelValues(condition, "true")
	}
}

func bit(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
