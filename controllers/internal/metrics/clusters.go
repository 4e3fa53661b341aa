package metrics

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	driftFound = registry.NewCounterVec(prometheus.CounterOpts{
		Name: "nave_drift_found_total", Help: "Objects found to differ from Git.",
	}, []string{"cluster"})
	driftRepaired = registry.NewCounterVec(prometheus.CounterOpts{
		Name: "nave_drift_repaired_total", Help: "Objects made equal to Git again.",
	}, []string{"cluster"})
	spokeResponses = registry.NewCounterVec(prometheus.CounterOpts{
		Name: "nave_spoke_responses_total", Help: "Responses of a cluster's API server, by code: 2xx, 401, 403, 404, 409, 429, other 4xx, 5xx, or error for none.",
	}, []string{"cluster", "code"})
)

// clusters maps names to their *Cluster.
var clusters sync.Map

// Cluster holds one cluster's counters. Work that ends after the cluster has
// been forgotten still counts here, where it cannot bring a series back.
type Cluster struct {
	found, repaired prometheus.Counter
	responses       func() responses
}

// AddCluster returns a cluster's counters, and exports them until ForgetCluster.
// Calls for one name must not overlap.
func AddCluster(name string) *Cluster {
	c := add(name)
	c.responses()
	return c
}

// AddAgentCluster is AddCluster for one that this process makes no request to. It spares most of the series.
func AddAgentCluster(name string) { add(name) }

func add(name string) *Cluster {
	if known, ok := clusters.Load(name); ok {
		return known.(*Cluster)
	}
	c := &Cluster{
		found: driftFound.WithLabelValues(name), repaired: driftRepaired.WithLabelValues(name),
		responses: sync.OnceValue(func() responses {
			return newResponses(spokeResponses.MustCurryWith(prometheus.Labels{"cluster": name}))
		}),
	}
	clusters.Store(name, c)
	return c
}

// ForgetCluster ends a cluster's series.
func ForgetCluster(name string) {
	if _, known := clusters.LoadAndDelete(name); known {
		for _, vec := range []*prometheus.CounterVec{driftFound, driftRepaired, spokeResponses} {
			vec.DeletePartialMatch(prometheus.Labels{"cluster": name})
		}
	}
}

// CountResponses returns a transport that counts the cluster's responses.
func (c *Cluster) CountResponses(next http.RoundTripper) http.RoundTripper {
	return counting{c.responses(), next}
}

// CountDrift records drift on a cluster, unless that has been forgotten.
func CountDrift(cluster string, found, repaired int) {
	if known, ok := clusters.Load(cluster); ok {
		known.(*Cluster).found.Add(float64(found))
		known.(*Cluster).repaired.Add(float64(repaired))
	}
}
