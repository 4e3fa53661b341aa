package metrics

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var (
	milestones  = []string{v1alpha1.ConditionSynced, v1alpha1.ConditionReady}
	convergence = registry.NewHistogramVec(prometheus.HistogramOpts{
		Name: "nave_convergence_seconds", Help: "Time from seeing a commit that makes a release until its Sync is Synced or Ready. The label rollout says whether it went in waves.",
		Buckets: []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600},
	}, []string{"condition", "rollout"})
)

// Stopwatches time each Sync's newest release. The zero value is ready for use.
type Stopwatches struct {
	mu      sync.Mutex
	running map[types.NamespacedName]*stopwatch
}

type stopwatch struct {
	started time.Time
	awaited []string
	// inWaves sets apart the times that include soak and approvals.
	inWaves bool
}

// Start times a release from when its commit was seen. An earlier one is dropped.
func (s *Stopwatches) Start(sync types.NamespacedName, seen time.Time, inWaves bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		s.running = map[types.NamespacedName]*stopwatch{}
	}
	s.running[sync] = &stopwatch{seen, slices.Clone(milestones), inWaves}
}

// Read records the conditions that have become true.
func (s *Stopwatches) Read(sync types.NamespacedName, status v1alpha1.CommonStatus) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.running[sync]
	for w != nil && len(w.awaited) > 0 && meta.IsStatusConditionTrue(status.Conditions, w.awaited[0]) {
		convergence.WithLabelValues(w.awaited[0], strconv.FormatBool(w.inWaves)).Observe(time.Since(w.started).Seconds())
		w.awaited = w.awaited[1:]
	}
}

// Forget drops a Sync's stopwatch.
func (s *Stopwatches) Forget(sync types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, sync)
}
