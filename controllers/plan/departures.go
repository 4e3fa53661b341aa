package plan

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const departureWindow = 24 * time.Hour

// departuresOf returns the record of the clusters that were emptied unasked. It is empty once its window has passed.
func departuresOf(w Snapshot) v1alpha1.Departures {
	if d := w.Sync.Status.Departures; d != nil && d.Count > 0 && w.Now.Before(d.Last.Add(departureWindow)) {
		return *d
	}
	return v1alpha1.Departures{}
}

// Departed returns the Sync's departures once some steps are about to be ordered.
func Departed(w Snapshot, steps []Step) *v1alpha1.Departures {
	var clusters []string
	before, fresh := departuresOf(w), int32(0)
	for _, step := range steps {
		if !step.Departs {
			continue
		}
		clusters = append(clusters, step.Cluster)
		// One that is pending has been counted, though its order has yet to be written.
		if !slices.Contains(before.Pending, step.Cluster) {
			fresh++
		}
	}
	next := w.Sync.Status.Departures.DeepCopy()
	if fresh > 0 {
		next = &v1alpha1.Departures{Count: before.Count + fresh, Last: metav1.NewTime(w.Now).Rfc3339Copy()}
	}
	if next != nil {
		next.Pending = clusters
	}
	return next
}
