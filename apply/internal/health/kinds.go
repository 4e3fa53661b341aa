package health

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Job is the one kind whose objects all finish.
var Job = schema.GroupKind{Group: "batch", Kind: "Job"}

// kinds are those for which the verdict of kstatus cannot gate a rollout.
var kinds = map[schema.GroupKind]func(*unstructured.Unstructured) Verdict{
	Job:                             job,
	{Kind: "Pod"}:                   pod,
	{Kind: "Service"}:               service,
	{Kind: "PersistentVolumeClaim"}: claim,
	deploymentKind:                  deployment,
	statefulSetKind:                 statefulSet,
	{Group: "apiregistration.k8s.io", Kind: "APIService"}: apiService,
}

// Ended returns how a Job has ended, whether or not it is being deleted. It is Progressing for any other kind.
func Ended(obj *unstructured.Unstructured) State {
	if obj.GroupVersionKind().GroupKind() != Job {
		return Progressing
	}
	return job(obj).State
}

// Running reports whether a Job or a Pod has a process that is at work, as against one that cannot start.
func Running(obj *unstructured.Unstructured) bool {
	if obj.GroupVersionKind().GroupKind() == Job {
		return number(obj.Object, "status", "ready") > 0
	}
	return slices.ContainsFunc(list(obj.Object, "status", "containerStatuses"), func(container any) bool {
		return field(container, "state", "running") != nil
	})
}

// job waits for the end of a Job. kstatus calls one current once it has started.
func job(obj *unstructured.Unstructured) Verdict {
	conditions := conditionsOf(obj)
	if _, ok := find(conditions, "Complete", "True"); ok {
		return Verdict{State: Healthy}
	}
	if c, ok := find(conditions, "Failed", "True"); ok {
		return Verdict{Failed, c.String()}
	}
	return Verdict{Progressing, explained("has not finished", obj)}
}

func pod(obj *unstructured.Unstructured) Verdict {
	status := obj.Object["status"]
	switch text(status, "phase") {
	case "Failed":
		return Verdict{Failed, joined(": ", "has failed", text(status, "reason"), text(status, "message"), containerProblem(status))}
	case "Pending":
		// kstatus fails an unschedulable Pod after 15 seconds, which is too soon for a new node.
		return Verdict{Progressing, joined("; ", "has not started", cmp.Or(containerProblem(status), ownReason(obj)))}
	}
	if _, hook := obj.GetAnnotations()[v1alpha1.HookAnnotation]; hook && text(status, "phase") != "Succeeded" {
		return Verdict{Progressing, joined("; ", "has not finished", containerProblem(status))}
	}
	return standard(obj)
}

// containerProblem describes the first container that waits or has failed.
func containerProblem(status any) string {
	for _, c := range slices.Concat(list(status, "initContainerStatuses"), list(status, "containerStatuses")) {
		name := "container " + text(c, "name")
		if ended := field(c, "state", "terminated"); number(ended, "exitCode") != 0 {
			return joined(": ", fmt.Sprintf("%s exited with %d", name, number(ended, "exitCode")), text(ended, "reason"))
		}
		if waiting := field(c, "state", "waiting"); waiting != nil {
			return joined(": ", name, text(waiting, "reason"), text(waiting, "message"))
		}
	}
	return ""
}

func service(obj *unstructured.Unstructured) Verdict {
	if text(obj.Object, "spec", "type") == "LoadBalancer" &&
		len(list(obj.Object, "status", "loadBalancer", "ingress")) == 0 {
		return Verdict{Progressing, explained("its load balancer has no address", obj)}
	}
	return Verdict{State: Healthy}
}

// claim does not wait for one that is bound only once a Pod uses it: that Pod may
// be waiting for the claim. Such a claim has a class, but nobody has been asked for a volume.
func claim(obj *unstructured.Unstructured) Verdict {
	annotations := obj.GetAnnotations()
	asked := cmp.Or(text(obj.Object, "spec", "volumeName"), annotations["volume.kubernetes.io/selected-node"],
		annotations["volume.kubernetes.io/storage-provisioner"], annotations["volume.beta.kubernetes.io/storage-provisioner"]) != ""
	switch phase := text(obj.Object, "status", "phase"); {
	case phase == "Lost":
		return Verdict{Failed, "has lost its volume"}
	case phase == "Pending" && !asked && text(obj.Object, "spec", "storageClassName") != "":
		return Verdict{State: Healthy}
	}
	return standard(obj)
}

// deployment counts the Pods of a paused one, for which kstatus would wait even if all are up to date.
func deployment(obj *unstructured.Unstructured) Verdict {
	if paused, _ := field(obj.Object, "spec", "paused").(bool); !paused {
		return standard(obj)
	}
	status, wanted := obj.Object["status"], number(obj.Object, "spec", "replicas")
	updated, available := number(status, "updatedReplicas"), number(status, "availableReplicas")
	if updated == wanted && available == wanted && number(status, "replicas") == wanted {
		return Verdict{State: Healthy}
	}
	return Verdict{Progressing, explained(fmt.Sprintf("is paused, with %d of %d Pods updated and %d available", updated, wanted, available), obj)}
}

// statefulSet wants ready Pods under OnDelete too. Their revision is for a person to change.
func statefulSet(obj *unstructured.Unstructured) Verdict {
	ready, wanted := number(obj.Object, "status", "readyReplicas"), number(obj.Object, "spec", "replicas")
	if text(obj.Object, "spec", "updateStrategy", "type") == "OnDelete" && ready < wanted {
		return Verdict{Progressing, explained(fmt.Sprintf("Ready: %d/%d", ready, wanted), obj)}
	}
	return standard(obj)
}

func apiService(obj *unstructured.Unstructured) Verdict {
	if _, ok := find(conditionsOf(obj), "Available", "True"); ok {
		return Verdict{State: Healthy}
	}
	return Verdict{Progressing, explained("is not available", obj)}
}
