package apply

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// aksEnforcer adds to the namespaceSelector of every webhook on AKS, and does so again after each change.
const aksEnforcer = "admissionsenforcer"

// exemptions are the parts of one object that an apply must leave as they are, and that are no drift.
type exemptions struct {
	paths    []fields.Pointer
	managers []string
}

func (o *threeWay) exemptions() exemptions {
	e := exemptions{slices.Clip(o.manifest.Ignored), slices.Clip(o.manifest.IgnoredManagers)}
	if mark := o.live.byHand().Keep; mark != "" && mark != o.manifest.Marks.Keep {
		e.paths = append(e.paths, markPointers(mark)...)
	}
	// Dropping the count would reset it to one, under whatever scales the workload now.
	// A count of zero does go: an autoscaler leaves that alone, so nothing would start it again.
	if o.live.ownsReplicas && !o.manifest.SetsReplicas {
		e.paths = append(e.paths, replicasPointer)
	}
	if o.manifest.Phase == manifest.Interceptors && !o.changed() {
		e.managers = append(e.managers, aksEnforcer)
	}
	return e
}

func (e exemptions) none() bool { return len(e.paths)+len(e.managers) == 0 }

// read sorts the fields of a version of the object by their managers.
func (e exemptions) read(obj *unstructured.Unstructured) fields.Object {
	return fields.Read(obj).Exempting(e.managers)
}

// drift returns the other fields in which live differs from the result of an apply.
func (e exemptions) drift(live, result *unstructured.Unstructured) []v1alpha1.DriftedField {
	return fields.Drift(e.read(live), e.read(result), e.paths)
}

// changedFields returns the paths of those, but for Nave's own marks.
func (e exemptions) changedFields(live, result *unstructured.Unstructured) (paths []string) {
	for _, field := range e.drift(live, result) {
		if !slices.ContainsFunc(ownMarks, func(mark fields.Pointer) bool { return field.Path == "."+strings.Join(mark, ".") }) {
			paths = append(paths, field.Path)
		}
	}
	return paths
}
