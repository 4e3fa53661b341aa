package stage

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestStagesAscend(t *testing.T) {
	// The objects of one row have the same stage.
	rows := [][]map[string]string{
		{{argoHook: "PreSync", argoWave: "-1"}},
		{{argoHook: "PreSync"}, {argoHook: "PostSync, PreSync"}},
		{{argoHook: "PreSync", argoWave: "2147483647"}},
		{{argoWave: "-2147483648"}},
		{{argoWave: "-1"}, {v1alpha1.StageAnnotation: "-1", argoHook: "PostSync", argoWave: "5"}},
		{nil, {argoWave: ""}, {argoHook: "Sync"}, {argoHook: "Sync,PostSync"}},
		{{argoWave: "1"}, {argoWave: "+1"}, {argoWave: "01"}},
		{{argoHook: "PostSync", argoWave: "-100"}},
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
	for _, key := range []string{v1alpha1.StageAnnotation, argoWave} {
		if _, err := Of(map[string]string{key: "first"}); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
