package kubelet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// statusOf depends on the Pod alone and reads no clock, so it settles at once.
func statusOf(pod *corev1.Pod) corev1.PodStatus {
	since := pod.CreationTimestamp
	owner := metav1.GetControllerOf(pod)
	job := owner != nil && owner.Kind == "Job" || pod.Annotations["example.com/exit"] == "true"
	initialized := !slices.ContainsFunc(pod.Spec.InitContainers, broken)
	works := initialized && !slices.ContainsFunc(pod.Spec.Containers, broken)

	status := corev1.PodStatus{StartTime: &since, QOSClass: pod.Status.QOSClass}
	switch {
	case job && works:
		status.Phase = corev1.PodSucceeded
	case job:
		status.Phase = corev1.PodFailed
	case works:
		status.Phase = corev1.PodRunning
	default:
		status.Phase = corev1.PodPending
	}

	condition := func(kind corev1.PodConditionType, holds bool) corev1.PodCondition {
		c := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: since}
		if holds {
			c.Status = corev1.ConditionTrue
		}
		return c
	}
	status.Conditions = []corev1.PodCondition{
		condition(corev1.PodScheduled, true),
		condition(corev1.PodInitialized, initialized),
		condition(corev1.ContainersReady, works && !job),
		condition(corev1.PodReady, works && !job),
	}

	container := func(c corev1.Container, starts, ends bool) corev1.ContainerStatus {
		s := corev1.ContainerStatus{Name: c.Name, Image: c.Image}
		switch {
		case !starts:
			s.State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
		case broken(c) && job:
			s.State.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: since, FinishedAt: since}
		case broken(c):
			s.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("cannot pull image %q", c.Image)}
		case ends:
			s.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: since, FinishedAt: since}
		default:
			s.State.Running = &corev1.ContainerStateRunning{StartedAt: since}
			s.Ready, s.Started = true, new(true)
		}
		return s
	}
	for _, c := range pod.Spec.InitContainers {
		sidecar := c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
		status.InitContainerStatuses = append(status.InitContainerStatuses, container(c, true, job || !sidecar))
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, container(c, initialized, job))
	}
	return status
}

func broken(c corev1.Container) bool { return strings.Contains(c.Image, "broken") }
