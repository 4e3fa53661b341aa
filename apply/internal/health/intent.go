package health

import (
	"slices"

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

// halts reports whether Git has one of the settings that halt an object. What somebody
// else has halted may lack a change that Git has made, so it is judged as usual.
func (has InGit) halts() bool {
	return slices.ContainsFunc([]string{"suspend", "paused", "managementPolicies"}, func(field string) bool {
		return has("spec", field)
	}) || slices.ContainsFunc([]string{
		"strimzi.io/pause-reconciliation", "crossplane.io/paused", "cluster.x-k8s.io/paused",
		"autoscaling.keda.sh/paused", "autoscaling.keda.sh/paused-replicas",
	}, func(key string) bool { return has("metadata", "annotations", key) })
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
