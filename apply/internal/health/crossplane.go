package health

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// crossplaneFields mark managed resources, composite resources and claims, which may be in any API group.
// spec.crossplane alone would not do, since kinds that install Crossplane have one too.
var crossplaneFields = [][]string{
	{"forProvider"},
	{"compositionRef"}, {"compositionUpdatePolicy"}, {"compositeDeletePolicy"},
	{"crossplane", "compositionRef"}, {"crossplane", "compositionUpdatePolicy"},
}

func isCrossplaneResource(obj *unstructured.Unstructured) bool {
	spec := obj.Object["spec"]
	return slices.ContainsFunc(crossplaneFields, func(path []string) bool { return field(spec, path...) != nil })
}

// crossplaneResource needs Synced too, because Ready stays True when an update is refused.
func crossplaneResource(obj *unstructured.Unstructured) Verdict {
	r := reportOf(obj)
	v := r.requires("Synced", "Ready")
	if v.State == Healthy {
		return v
	}
	// Providers that are built with Upjet report the cloud's error in a condition of their own.
	return worst(r.forbids("False", "Synced", "LastAsyncOperation"), v)
}

// crossplanePaused takes an empty list of management policies for a pause only if the provider does.
func crossplanePaused(obj *unstructured.Unstructured) bool {
	policies, listed := field(obj.Object, "spec", "managementPolicies").([]any)
	synced, _ := reportOf(obj).get("Synced")
	return annotation(obj, "crossplane.io/paused") == "true" ||
		listed && len(policies) == 0 && synced.reason == "ReconcilePaused"
}

// crossplanePackage never fails, because a package is also unhealthy while its Pod starts.
func crossplanePackage(obj *unstructured.Unstructured) Verdict {
	return reportOf(obj).requires("Installed", "Healthy")
}

func compositeDefinition(obj *unstructured.Unstructured) Verdict {
	if field(obj.Object, "spec", "claimNames") != nil {
		return reportOf(obj).requires("Established", "Offered")
	}
	return reportOf(obj).requires("Established")
}
