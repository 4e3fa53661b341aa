package health

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestWhyPodsDoNotRun(t *testing.T) {
	const ready = `{status: {containerStatuses: [{name: web, ready: true, state: {running: {}}}]}}`
	for pods, want := range map[string]string{
		ready: "",
		ready + `, {status: {containerStatuses: [{name: web, state: {waiting: {reason: ImagePullBackOff, message: no such tag}}}]}}`: "container web: ImagePullBackOff: no such tag",
		`{status: {containerStatuses: [{name: web, state: {waiting: {reason: CrashLoopBackOff, message: back-off 40s}},
			lastState: {terminated: {reason: OOMKilled, exitCode: 137, message: a password}}}]}}`: "container web: CrashLoopBackOff: OOMKilled, exit code 137",
		`{status: {initContainerStatuses: [{name: a, state: {terminated: {exitCode: 0}}}, {name: b, state: {terminated: {reason: Error, exitCode: 2}}}],
			containerStatuses: [{name: web, state: {waiting: {reason: PodInitializing}}}]}}`: "container b: Error, exit code 2",
		`{status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no memory}]}}`:                                "its Pod has no node: Unschedulable: no memory",
		`{status: {containerStatuses: [{name: web, state: {running: {}}}]}}`:                                                                        "container web runs, but is not ready",
		`{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {containerStatuses: [{name: old, state: {terminated: {exitCode: 143}}}]}}`: "",
	} {
		var list []corev1.Pod
		if err := yaml.UnmarshalStrict([]byte("["+pods+"]"), &list); err != nil {
			t.Fatal(err)
		}
		if got := PodsReason(list); got != want {
			t.Errorf("%s: got %q, want %q", pods, got, want)
		}
	}
}
