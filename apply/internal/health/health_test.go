package health

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestOf(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 1}, "
		rolledOut  = `replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: "True"}]`
		batch      = "apiVersion: batch/v1, kind: Job, "
		custom     = "apiVersion: example.com/v1, kind: Gadget, "
		second     = custom + "metadata: {generation: 2}, "
		paused     = "apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1, paused: true}, "
		onDelete   = "apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 2, updateStrategy: {type: OnDelete}}, "
		pod        = "apiVersion: v1, kind: Pod, "
		service    = "apiVersion: v1, kind: Service, "
		api        = "apiVersion: apiregistration.k8s.io/v1, kind: APIService, "
		claim      = "apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: local}, "
		sync       = "apiVersion: nave.dev/v1alpha1, kind: Sync, metadata: {generation: 2}, "
	)
	for name, test := range map[string]struct {
		object  string
		state   State
		message string
	}{
		"no status":               {"apiVersion: v1, kind: ConfigMap", Healthy, ""},
		"rolled out":              {deployment + "status: {observedGeneration: 2, " + rolledOut + "}", Healthy, ""},
		"an earlier spec":         {deployment + "status: {observedGeneration: 1, " + rolledOut + "}", Progressing, "generation"},
		"past its deadline":       {deployment + `status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`, Failed, "deadline"},
		"a running Job":           {batch + `status: {active: 1, startTime: "2026-01-01T00:00:00Z"}`, Progressing, "has not finished"},
		"a suspended Job":         {batch + `status: {conditions: [{type: Suspended, status: "True"}]}`, Progressing, "has not finished"},
		"a complete Job":          {batch + `status: {conditions: [{type: Failed, status: "False"}, {type: Complete, status: "True"}]}`, Healthy, ""},
		"a failed Job":            {batch + `status: {conditions: [{type: Failed, status: "True", reason: Limit, message: reached}]}`, Failed, "Limit: reached"},
		"an unbound claim":        {"apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}", Progressing, "not Bound"},
		"no conditions":           {custom + "spec: {}", Healthy, ""},
		"not ready":               {custom + `status: {conditions: [{type: Ready, status: "False", message: starting}]}`, Progressing, "starting"},
		"stalled":                 {custom + `status: {conditions: [{type: Stalled, status: "True", message: ` + strings.Repeat("é", 400) + `}]}`, Failed, "é…"},
		"a malformed one":         {custom + "status: {conditions: 1}", Progressing, "cannot be read"},
		"terminating":             {custom + `metadata: {deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [a, b]}`, Progressing, "finalizers a, b"},
		"a numeric string":        {second + `status: {observedGeneration: "2"}`, Healthy, ""},
		"a lagging string":        {second + `status: {observedGeneration: "1"}`, Progressing, "has observed 1"},
		"a hash for a generation": {second + `status: {observedGeneration: 7d9f}`, Progressing, `observedGeneration is "7d9f"`},
		"a null generation":       {second + `status: {observedGeneration: null}`, Healthy, ""},
		"an old Ready":            {second + `status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`, Progressing, "Ready condition is about 1"},
		"a fresh Ready":           {second + `status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}, {type: Issued, status: "True", observedGeneration: 1}]}`, Healthy, ""},
		"an old Stalled":          {second + `status: {conditions: [{type: Stalled, status: "True", observedGeneration: 1}]}`, Progressing, "Stalled condition is about 1"},
		"only a reason":           {custom + `status: {conditions: [{type: Ready, status: "False", reason: NoQuota}]}`, Progressing, "Ready=False: NoQuota"},
		"refused Pods":            {deployment + `status: {conditions: [{type: Available, status: "False"}, {type: ReplicaFailure, status: "True", reason: FailedCreate, message: quota}]}`, Progressing, "Replicas: 0/1; ReplicaFailure=True: FailedCreate: quota"},
		"paused and behind":       {paused + `status: {replicas: 1, availableReplicas: 1}`, Progressing, "is paused, with 0 of 1 Pods updated"},
		"paused and whole":        {paused + `status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1, conditions: [{type: Progressing, status: Unknown}]}`, Healthy, ""},
		"OnDelete, unready":       {onDelete + `status: {replicas: 2}`, Progressing, "Ready: 0/2"},
		"OnDelete, ready":         {onDelete + `status: {replicas: 2, readyReplicas: 2, currentRevision: a, updateRevision: b}`, Healthy, ""},
		"a failed Pod":            {pod + `status: {phase: Failed, containerStatuses: [{name: main, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}`, Failed, "container main exited with 137: OOMKilled"},
		"an evicted Pod":          {pod + `status: {phase: Failed, reason: Evicted, message: no disk}`, Failed, "Evicted: no disk"},
		"a hook that runs":        {pod + `metadata: {annotations: {nave.dev/hook: a}}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`, Progressing, "has not finished"},
		"a finished hook":         {pod + `metadata: {annotations: {nave.dev/hook: a}}, status: {phase: Succeeded}`, Healthy, ""},
		"a finished Pod":          {pod + `status: {phase: Succeeded}`, Healthy, ""},
		"a missing image":         {pod + `status: {phase: Pending, containerStatuses: [{name: main, state: {waiting: {reason: ImagePullBackOff}}}]}`, Progressing, "container main: ImagePullBackOff"},
		"a Pod with no node":      {pod + `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`, Progressing, "Unschedulable"},
		"a plain Service":         {service + `spec: {type: ClusterIP}`, Healthy, ""},
		"no address":              {service + `spec: {type: LoadBalancer, clusterIP: 10.0.0.1}`, Progressing, "has no address"},
		"an address":              {service + `spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{hostname: lb}]}}`, Healthy, ""},
		"an unchecked API":        {api, Progressing, "is not available"},
		"an unavailable API":      {api + `status: {conditions: [{type: Available, status: "False", reason: MissingEndpoints}]}`, Progressing, "MissingEndpoints"},
		"an available API":        {api + `status: {conditions: [{type: Available, status: "True"}]}`, Healthy, ""},
		"an unused claim":         {claim + `status: {phase: Pending}`, Healthy, ""},
		"a claim in use":          {claim + `metadata: {annotations: {volume.kubernetes.io/selected-node: a}}, status: {phase: Pending}`, Progressing, "not Bound"},
		"a claim on order":        {claim + `metadata: {annotations: {volume.kubernetes.io/storage-provisioner: a}}, status: {phase: Pending}`, Progressing, "not Bound"},
		"a lost claim":            {claim + `status: {phase: Lost}`, Failed, "lost its volume"},
		"an unready Sync":         {sync + `status: {observedGeneration: 2, conditions: [{type: Ready, status: "False"}]}`, Healthy, ""},
		"an unseen Sync":          {sync + "status: {observedGeneration: 1}", Progressing, "not been observed"},
	} {
		t.Run(name, func(t *testing.T) {
			wantVerdict(t, Of(parse(t, test.object), nothingInGit), test.state, test.message)
		})
	}
}

func parse(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func wantVerdict(t *testing.T, got Verdict, state State, message string) {
	t.Helper()
	if got.State != state || !strings.Contains(got.Message, message) || got.State == Healthy && got.Message != "" {
		t.Errorf("got %+v, want state %d and %q", got, state, message)
	}
}
