package stage

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestStagesAscend(t *testing.T) {
	// The objects of one row have the same stage.
	rows := [][]map[string]string{
		{{ArgoHook: "PreSync", ArgoWave: "-1"}},
		{{ArgoHook: "PreSync"}, {ArgoHook: "PostSync, PreSync"}},
		{{ArgoHook: "PreSync", ArgoWave: "2147483647"}},
		{{ArgoWave: "-2147483648"}},
		{{ArgoWave: "-1"}, {v1alpha1.StageAnnotation: "-1", ArgoHook: "PostSync", ArgoWave: "5"}},
		{nil, {ArgoWave: ""}, {ArgoHook: "Sync"}, {ArgoHook: "Sync,PostSync"}},
		{{ArgoWave: "1"}, {ArgoWave: "+1"}, {ArgoWave: "01"}},
		{{ArgoHook: "PostSync", ArgoWave: "-100"}},
	}
	var last int
	for i, row := range rows {
		for j, annotations := range row {
			stage, err := Of(annotations)
			if err != nil || j > 0 && stage != last || j == 0 && i > 0 && stage <= last {
				t.Errorf("%v has stage %d, after %d; error: %v", annotations, stage, last, err)
			}
			last = stage
		}
	}
}

func TestAStageThatIsNoIntegerIsNamed(t *testing.T) {
	for _, key := range []string{v1alpha1.StageAnnotation, ArgoWave} {
		if _, err := Of(map[string]string{key: "first"}); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
