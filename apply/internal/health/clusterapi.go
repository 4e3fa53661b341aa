package health

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// capiLegacy says whether obj has the status from before v1beta2, which renamed conditions and counters.
func capiLegacy(obj *unstructured.Unstructured) bool {
	return slices.Contains([]string{"v1alpha3", "v1alpha4", "v1beta1"}, obj.GroupVersionKind().Version)
}

func capiPaused(obj *unstructured.Unstructured) bool {
	_, annotated := obj.GetAnnotations()["cluster.x-k8s.io/paused"]
	return annotated || specPaused(obj)
}

// capiFailure reads the fields for terminal errors, which v1beta2 no longer has.
func capiFailure(obj *unstructured.Unstructured) Verdict {
	status := obj.Object["status"]
	if why := joined(": ", text(status, "failureReason"), text(status, "failureMessage")); why != "" {
		return Verdict{Failed, why}
	}
	return Verdict{State: Healthy}
}

func capiAvailable(obj *unstructured.Unstructured) Verdict {
	if capiLegacy(obj) {
		return needsReady(obj)
	}
	return reportOf(obj).requires("Available")
}

func capiCluster(obj *unstructured.Unstructured) Verdict {
	r := reportOf(obj)
	return worst(capiFailure(obj), r.forbids("False", "TopologyReconciled"), capiAvailable(obj),
		r.forbids("True", "RollingOut"))
}

func capiMachine(obj *unstructured.Unstructured) Verdict {
	return worst(capiFailure(obj), needsReady(obj))
}

func capiControlPlane(obj *unstructured.Unstructured) Verdict {
	return worst(capiAvailable(obj), capiMachines(obj), capiUpdated(obj))
}

func capiMachineDeployment(obj *unstructured.Unstructured) Verdict {
	if text(obj.Object, "status", "phase") == "Failed" {
		return Verdict{Failed, explained("has failed", obj)}
	}
	return worst(reportOf(obj).requires("Available"), capiMachines(obj), capiUpdated(obj))
}

// capiMachines counts Machines, because no condition says in every version that all of them are ready.
func capiMachines(obj *unstructured.Unstructured) Verdict {
	if number(obj.Object, "status", observedGeneration) == 0 {
		return worst(capiFailure(obj), Verdict{Progressing, explained("has not been observed yet", obj)})
	}
	return worst(capiFailure(obj), capiCount(obj, "Replicas", "replicas"), capiCount(obj, "Ready", "readyReplicas"))
}

func capiUpdated(obj *unstructured.Unstructured) Verdict {
	if capiLegacy(obj) {
		return capiCount(obj, "Updated", "updatedReplicas")
	}
	return capiCount(obj, "Updated", "upToDateReplicas")
}

func capiCount(obj *unstructured.Unstructured, label, counter string) Verdict {
	wanted, ok := field(obj.Object, "spec", "replicas").(int64)
	if !ok {
		wanted = number(obj.Object, "status", "replicas")
	}
	if n := number(obj.Object, "status", counter); n != wanted {
		// Many of these conditions are False when all is well, so only some of them can explain a count.
		why := reportOf(obj).forbids("False", "Ready", "InfrastructureReady", "MachinesReady", "MachinesUpToDate")
		return Verdict{Progressing, joined("; ", fmt.Sprintf("%s: %d/%d", label, n, wanted), why.Message)}
	}
	return Verdict{State: Healthy}
}
