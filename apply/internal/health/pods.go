package health

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// PodsReason says why the Pods of a workload do not run, if they say so. It names no Pod, no count
// and no time, so that it stays the same while they are replaced, and quotes nothing that a container wrote.
func PodsReason(pods []corev1.Pod) string {
	var reasons []string
	for _, pod := range pods {
		if reason := podReason(pod.Status); reason != "" && pod.DeletionTimestamp == nil {
			reasons = append(reasons, reason)
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return slices.Min(reasons)
}

func podReason(status corev1.PodStatus) string {
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if reason := containerReason(c); reason != "" {
			return "container " + c.Name + ": " + reason
		}
	}
	for _, c := range status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return joined(": ", "its Pod has no node", c.Reason, c.Message)
		}
	}
	for _, c := range status.ContainerStatuses {
		if c.State.Running != nil && !c.Ready {
			return "container " + c.Name + " runs, but is not ready"
		}
	}
	return ""
}

func containerReason(c corev1.ContainerStatus) string {
	exit := func(t *corev1.ContainerStateTerminated) string {
		if t == nil {
			return ""
		}
		return fmt.Sprintf("%s, exit code %d", t.Reason, t.ExitCode)
	}
	switch waiting, ended := c.State.Waiting, c.State.Terminated; {
	case ended != nil && ended.ExitCode != 0:
		return exit(ended)
	case waiting == nil, waiting.Reason == "PodInitializing":
		return ""
	case waiting.Reason == "CrashLoopBackOff":
		// Its message has only the length of the pause, and the Pod's name.
		return joined(": ", waiting.Reason, exit(c.LastTerminationState.Terminated))
	default:
		return joined(": ", waiting.Reason, waiting.Message)
	}
}
