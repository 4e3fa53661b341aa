package planner

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestTheOldDefaultForMaxClustersIsUndoneOnce(t *testing.T) {
	for name, test := range map[string]struct {
		finalizer, annotation bool
		limit, want           int32
	}{
		"stored with the old default":     {finalizer: true, limit: 1, want: 0},
		"stored with a limit of its own":  {finalizer: true, limit: 3, want: 3},
		"new, and asks for one":           {limit: 1, want: 1},
		"set to one after it was changed": {finalizer: true, annotation: true, limit: 1, want: 1},
	} {
		sync := &v1alpha1.Sync{}
		sync.Spec.Unselect.MaxClusters = &test.limit
		if test.finalizer {
			sync.Finalizers = []string{v1alpha1.Finalizer}
		}
		if test.annotation {
			sync.Annotations = map[string]string{v1alpha1.FormatAnnotation: v1alpha1.SyncFormat}
		}
		if changed := register(sync); changed == test.annotation {
			t.Errorf("%s: changed is %t", name, changed)
		}
		if got := *sync.Spec.Unselect.MaxClusters; got != test.want {
			t.Errorf("%s: maxClusters is %d, want %d", name, got, test.want)
		}
		if register(sync) {
			t.Errorf("%s: it was changed a second time", name)
		}
	}
}
