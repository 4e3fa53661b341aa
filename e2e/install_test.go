package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

var shippedConfig = filepath.Join(harness.Root, "config")

// storedObjects returns a cluster's copies of the objects in manifests, without what says who wrote them and when.
func storedObjects(c *harness.Cluster, manifests string) map[string]any {
	var list unstructured.UnstructuredList
	c.KubectlWith(manifests, "get", "-f", "-", "-o", "json").OK().JSON(&list)
	objects := map[string]any{}
	for _, obj := range list.Items {
		annotations := map[string]string{}
		for key, value := range obj.GetAnnotations() {
			if key != corev1.LastAppliedConfigAnnotation && key != "deployment.kubernetes.io/revision" {
				annotations[key] = value
			}
		}
		name := obj.GetKind() + " " + client.ObjectKeyFromObject(&obj).String()
		obj.Object["metadata"] = map[string]any{"labels": obj.GetLabels(), "annotations": annotations}
		delete(obj.Object, "status")
		// Each cluster allots its own.
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIPs")
		objects[name] = obj.Object
	}
	return objects
}

func controllerDeployment(t *testing.T, c *harness.Cluster) *appsv1.Deployment {
	t.Helper()
	var deployment appsv1.Deployment
	if err := c.Client.Get(t.Context(), client.ObjectKey{Namespace: harness.Namespace, Name: "nave"}, &deployment); err != nil {
		t.Fatal(err)
	}
	return &deployment
}

// waitAnswers waits for `kubectl auth can-i` to give these answers about a user in a namespace.
func waitAnswers(f *harness.Fleet, c *harness.Cluster, user, namespace string, answers map[string]string) {
	for question, want := range answers {
		f.Eventually(func() error {
			if got := c.Kubectl(append([]string{"auth", "can-i", "-n", namespace, "--as", user}, strings.Fields(question)...)...); !strings.HasPrefix(got.Stdout, want) {
				return fmt.Errorf("want %s: %s", want, got)
			}
			return nil
		})
	}
}

func TestInstallGivesWhatKubectlApplyGives(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	byKubectl, byNave := f.NewCluster(false), f.NewCluster(false)
	built := byKubectl.Kubectl("kustomize", shippedConfig).OK().Stdout
	byKubectl.Kubectl("apply", "--kustomize", shippedConfig).OK()
	want := storedObjects(byKubectl, built)

	var result struct{ Objects int }
	byNave.Nave("install", "-o", "json").OK("make image").JSON(&result)
	byNave.Nave("status").OK("No clusters")
	// Only nave install can ask whether the hub serves these.
	optional := byKubectl.Kubectl("kustomize", filepath.Join(shippedConfig, "authors")).OK().Stdout
	byKubectl.Apply(optional)
	all := built + "---\n" + optional
	if want := storedObjects(byKubectl, all); !cmp.Equal(want, storedObjects(byNave, all)) || result.Objects != len(want) {
		t.Errorf("nave install applied %d objects and kubectl %d:\n%s", result.Objects, len(want), cmp.Diff(want, storedObjects(byNave, all)))
	}
	exported := harness.Run(t, harness.Binary(t), "install", "--export").OK().Stdout
	if diff := cmp.Diff(want, storedObjects(byKubectl, exported)); diff != "" {
		t.Errorf("--export names other objects:\n%s", diff)
	}

	t.Log("Whichever way follows whichever, nothing changes.")
	generation := controllerDeployment(t, byNave).Generation
	for _, c := range []*harness.Cluster{byKubectl, byNave} {
		c.Nave("install").OK()
		c.Apply(exported, "--server-side")
		if diff := cmp.Diff(want, storedObjects(c, built)); diff != "" {
			t.Error(diff)
		}
	}
	if got := controllerDeployment(t, byNave).Generation; got != generation {
		t.Errorf("the Deployment went from generation %d to %d", generation, got)
	}

	t.Log("An upgrade mends the objects, and keeps the image and added flags.")
	byKubectl.Kubectl("set", "image", "-n", harness.Namespace, "deployment/nave", "nave=example.com/nave:v1").OK()
	byKubectl.Kubectl("patch", "-n", harness.Namespace, "deployment/nave", "--type=json", "-p", `[
		{"op": "replace", "path": "/spec/replicas", "value": 1},
		{"op": "replace", "path": "/spec/template/spec/containers/0/args", "value": ["run", "--leader-elect=true", "--hub-name", "west"]}]`).OK()
	shipped := controllerDeployment(t, byNave).Spec
	shipped.Template.Spec.Containers[0].Args = append(shipped.Template.Spec.Containers[0].Args, "--hub-name", "west")
	for _, step := range []struct{ args, image, kept string }{
		{"install", "example.com/nave:v1", ": --image=example.com/nave:v1 --hub-name west\n"},
		{"install --image example.com/nave:v2", "example.com/nave:v2", ": --hub-name west\n"},
	} {
		byKubectl.Nave(strings.Fields(step.args)...).OK(step.kept)
		shipped.Template.Spec.Containers[0].Image = step.image
		if diff := cmp.Diff(shipped, controllerDeployment(t, byKubectl).Spec); diff != "" {
			t.Errorf("after nave %s:\n%s", step.args, diff)
		}
	}
}

func TestInstallIntoAnotherNamespaceMovesTheAccountAndItsRoles(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	hub := f.NewCluster(false)
	hub.Nave("install", "-n", "gitops", "--wait", "--timeout=15s").Exits(1, "installed but not ready")

	hub.Object("Namespace", "", harness.Namespace).WantAbsent()
	hub.Object("Namespace", "", "gitops").WantValue(`metadata.labels.pod-security\.kubernetes\.io/enforce`, "restricted")
	hub.Object("Deployment", "gitops", "nave").WantValue("spec.template.spec.containers[0].args[1]", "--namespace=gitops")
	waitAnswers(f, hub, "system:serviceaccount:gitops:nave", "gitops", map[string]string{"update leases": "yes", "watch syncs -A": "yes"})

	t.Log("Renewals of the Lease have a flow of their own, and OpenShift may choose the user.")
	hub.Object("FlowSchema.flowcontrol.apiserver.k8s.io", "", "nave-leader-election").
		WantValue("spec.rules[0].subjects[0].serviceAccount.namespace", "gitops")
	deployment := hub.Object("Deployment", "gitops", "nave")
	deployment.WantValue("spec.template.spec.securityContext.runAsUser", "")

	t.Log("A number of replicas that was asked for outlasts an upgrade.")
	hub.Nave("install", "-n", "gitops", "--replicas", "3").OK()
	hub.Nave("install", "-n", "gitops").OK("--replicas=3")
	deployment.WantValue("spec.replicas", "3")

	hub.Nave("install").Exits(1, "has Nave in namespace gitops")
	hub.Object("Namespace", "", harness.Namespace).WantAbsent()
}

func TestTheShippedPodsAreAdmittedAsRestricted(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	var pods []*corev1.Pod
	var selectors []labels.Selector
	for _, dir := range []string{"manager", "samples/shard"} {
		var built struct{ Items []appsv1.Deployment }
		f.Nave("render", filepath.Join(shippedConfig, dir), "--root", shippedConfig, "-o", "json").OK().JSON(&built)
		spec := built.Items[slices.IndexFunc(built.Items, func(d appsv1.Deployment) bool { return d.Kind == "Deployment" })].Spec
		pods = append(pods, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: f.NewName(), Labels: spec.Template.Labels}, Spec: spec.Template.Spec,
		})
		selectors = append(selectors, labels.SelectorFromSet(spec.Selector.MatchLabels))
	}
	f.Hub.Kubectl("apply", "--dry-run=server", "--warnings-as-errors", "--kustomize", filepath.Join(shippedConfig, "samples", "shard")).OK("nave-shard-eu")
	var service corev1.Service
	f.Hub.Kubectl("get", "service", "nave-webhook", "-n", harness.Namespace, "-o", "json").OK().JSON(&service)
	port := service.Spec.Ports[0].TargetPort.String()
	if !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pods[0].Labels)) ||
		!slices.ContainsFunc(pods[0].Spec.Containers[0].Ports, func(p corev1.ContainerPort) bool { return p.Name == port }) {
		t.Errorf("the Service for webhooks does not lead to the Pods: %+v", service.Spec)
	}
	if args := pods[1].Spec.Containers[0].Args; args[len(args)-1] != "--shard=eu" {
		t.Errorf("the shard has the arguments %q", args)
	}

	for i, pod := range pods {
		if other := selectors[1-i]; other.Matches(labels.Set(pod.Labels)) {
			t.Errorf("the other Deployment's selector %s takes a Pod with %v", other, pod.Labels)
		}
		if err := f.Hub.Client.Create(t.Context(), pod.DeepCopy(), client.DryRunAll); err != nil {
			t.Error(err)
		}
		pod.Spec.Containers[0].SecurityContext.Capabilities = nil
		if err := f.Hub.Client.Create(t.Context(), pod, client.DryRunAll); err == nil || !strings.Contains(err.Error(), `PodSecurity "restricted`) {
			t.Errorf("a Pod that keeps its capabilities got %v, want a refusal", err)
		}
	}
}
