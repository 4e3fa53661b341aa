package health

import "testing"

func allInGit(...string) bool     { return true }
func nothingInGit(...string) bool { return false }

func TestOnlyWhatGitHaltsIsHealthyForThat(t *testing.T) {
	const (
		job        = "apiVersion: batch/v1, kind: Job, spec: {suspend: true}, "
		deployment = "apiVersion: apps/v1, kind: Deployment, spec: {replicas: 2, paused: true}, "
	)
	for name, c := range map[string]struct {
		object string
		byGit  State
	}{
		"a Job":                  {job, Healthy},
		"a hook":                 {job + "metadata: {annotations: {nave.dev/hook: a}}", Progressing},
		"a Deployment":           {deployment + "status: {replicas: 2, availableReplicas: 2}", Healthy},
		"one with a broken Pod":  {deployment + "status: {replicas: 2, availableReplicas: 1}", Progressing},
		"an operator's resource": {"apiVersion: monitoring.coreos.com/v1, kind: Prometheus, spec: {paused: true}", Healthy},
	} {
		obj := parse(t, c.object)
		if byGit, byHand := Of(obj, allInGit), Of(obj, nothingInGit); byGit.State != c.byGit || byHand.State != Progressing {
			t.Errorf("%s is %v if Git halts it, and %v otherwise", name, byGit, byHand)
		}
	}
}

func TestAnotherSettingInGitExcusesNoPauseByHand(t *testing.T) {
	obj := parse(t, `apiVersion: s3.example.com/v1, kind: Bucket, metadata: {annotations: {crossplane.io/paused: "true"}},
  spec: {forProvider: {}, managementPolicies: [Observe]}`)
	if got := Of(obj, func(path ...string) bool { return path[0] == "spec" }); got.State != Progressing {
		t.Errorf("got %v", got)
	}
}
