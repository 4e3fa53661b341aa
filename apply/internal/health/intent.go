package health

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var (
	deploymentKind  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

// InGit reports whether an object has a field from its manifest.
type InGit func(path ...string) bool

// halts reports whether an object is halted by settings that Git has. What somebody
// else has halted may lack a change that Git has made, so it is judged as usual.
func (has InGit) halts(obj *unstructured.Unstructured) bool {
	if !halted(obj) {
		return false
	}
	obj = obj.DeepCopy()
	paths := [][]string{{"spec", "suspend"}, {"spec", "paused"}, {"spec", "managementPolicies"}}
	for key := range obj.GetAnnotations() {
		paths = append(paths, []string{"metadata", "annotations", key})
	}
	for _, path := range paths {
		if !has(path...) {
			unstructured.RemoveNestedField(obj.Object, path...)
		}
	}
	return halted(obj)
}

// halted reports whether an object is told to make no progress, and has nothing else
// wrong with it. Its operator may observe no generation meanwhile. A hook has to run all the same.
func halted(obj *unstructured.Unstructured) bool {
	switch status := obj.Object["status"]; obj.GroupVersionKind().GroupKind() {
	case Job:
		return field(obj.Object, "spec", "suspend") == true && annotation(obj, v1alpha1.HookAnnotation) == "" &&
			job(obj).State != Failed
	case deploymentKind:
		return specPaused(obj) && outdated(obj) == "" && number(status, "availableReplicas") >= number(status, "replicas")
	}
	op, known := operatorOf(obj)
	return known && op.paused != nil && op.paused(obj)
}

// Replicas counts the Pods of a workload that can be scaled. It is zero for any other object.
type Replicas struct {
	Counted           bool
	Wanted, Available int32
}

// ReplicasOf counts the Pods of a Deployment or a StatefulSet.
func ReplicasOf(obj *unstructured.Unstructured) Replicas {
	if kind := obj.GroupVersionKind().GroupKind(); kind != deploymentKind && kind != statefulSetKind {
		return Replicas{}
	}
	return Replicas{
		Counted: true, Wanted: int32(number(obj.Object, "spec", "replicas")),
		Available: int32(number(obj.Object, "status", "availableReplicas")),
	}
}
