package plan

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// Validate finds the faults in a Sync that its schema cannot. It returns the zero Verdict if there are none.
func (g Graph) Validate(sync *v1alpha1.Sync) status.Verdict {
	err := cmp.Or(validateSpec(sync.Spec), validateAnnotations(sync), g.validateDependencies(sync), apply.CheckSettings(sync.Spec.Settings))
	if err != nil {
		return status.False(v1alpha1.ReasonInvalidSpec, err.Error())
	}
	return status.Verdict{}
}

func (g Graph) validateDependencies(sync *v1alpha1.Sync) error {
	for i, key := range DependenciesOf(sync) {
		if !g.MayDepend(types.NamespacedName{Namespace: sync.Namespace, Name: sync.Name}, key) {
			return fmt.Errorf("dependsOn[%d].namespace: may name only Nave's own namespace, %s", i, g.Namespace)
		}
	}
	return nil
}

func validateAnnotations(sync *v1alpha1.Sync) error {
	if value := sync.Annotations[v1alpha1.DeleteHooksAnnotation]; value != "" && value != v1alpha1.DeleteHooksSkip {
		return fmt.Errorf("the annotation %s can only be %q", v1alpha1.DeleteHooksAnnotation, v1alpha1.DeleteHooksSkip)
	}
	return nil
}

func validateSpec(spec v1alpha1.SyncSpec) error {
	if _, err := metav1.LabelSelectorAsSelector(&spec.ClusterSelector); err != nil {
		return fmt.Errorf("clusterSelector: %w", err)
	}
	if spec.SourceRef.IsZero() && (path.Clean(spec.Path) != "." || len(spec.Components) > 0 || namesFiles(spec.Helm)) {
		return errors.New("sourceRef: is needed for path, components and helm.valuesFiles")
	}
	for i, o := range spec.Overrides {
		if _, err := metav1.LabelSelectorAsSelector(&o.ClusterSelector); err != nil {
			return fmt.Errorf("overrides[%d].clusterSelector: %w", i, err)
		}
	}
	waves := spec.Rollout.AllWaves()
	for i := range waves[:len(waves)-1] {
		if err := validateWave(waves[i], waves[i+1:]); err != nil {
			return fmt.Errorf("rollout.waves[%d].%w", i, err)
		}
	}
	return nil
}

func validateWave(v v1alpha1.Wave, later []v1alpha1.Wave) error {
	if slices.ContainsFunc(later, func(other v1alpha1.Wave) bool { return other.Name == v.Name }) {
		return fmt.Errorf("name: a later wave is also called %q; the clusters that no wave selects form %q",
			v.Name, v1alpha1.LastWave)
	}
	if _, err := metav1.LabelSelectorAsSelector(&v.ClusterSelector); err != nil {
		return fmt.Errorf("clusterSelector: %w", err)
	}
	for i, check := range v.Checks {
		if err := validateCheck(check); err != nil {
			return fmt.Errorf("checks[%d].%w", i, err)
		}
	}
	for i, window := range v.Windows {
		// The search spans five years, so any start within this century will do.
		if _, err := openingAfter(window, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)); err != nil {
			return fmt.Errorf("windows[%d].%w", i, err)
		}
	}
	return nil
}

func namesFiles(helm *v1alpha1.Helm) bool {
	return helm != nil && slices.ContainsFunc(helm.ValuesFiles, func(name string) bool { return !strings.Contains(name, "://") })
}
