// Package stage reads the annotations that place an object in the order of applying.
package stage

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Argo CD's annotations.
const (
	ArgoWave = "argocd.argoproj.io/sync-wave"
	ArgoHook = "argocd.argoproj.io/hook"
)

const (
	// phaseOffset puts each of Argo CD's hook phases beyond all waves of the next.
	phaseOffset = 1 << 29
	maxWave     = phaseOffset/2 - 1
)

// Of returns an object's stage: that of nave.dev/stage, or else the one of Argo CD's hook phase and wave.
func Of(annotations map[string]string) (int, error) {
	if _, explicit := annotations[v1alpha1.StageAnnotation]; explicit {
		return integer(annotations, v1alpha1.StageAnnotation)
	}
	var stage int
	var err error
	if annotations[ArgoWave] != "" {
		stage, err = integer(annotations, ArgoWave)
		stage = min(max(stage, -maxWave), maxWave)
	}
	// A hook of several phases runs once, in the first.
	switch phases := strings.ToLower(annotations[ArgoHook]); {
	case has(phases, "presync"):
		stage -= phaseOffset
	case has(phases, "postsync") && !has(phases, "sync"):
		stage += phaseOffset
	}
	return stage, err
}

// IsArgoHook reports whether an object is one of Argo CD's hooks.
func IsArgoHook(annotations map[string]string) bool { return annotations[ArgoHook] != "" }

func integer(annotations map[string]string, key string) (int, error) {
	n, err := strconv.Atoi(annotations[key])
	if err != nil {
		return 0, fmt.Errorf("the annotation %s is %q, and must be an integer", key, annotations[key])
	}
	return n, nil
}

func has(list, item string) bool {
	return strings.Contains(","+strings.Join(strings.Fields(list), "")+",", ","+item+",")
}
