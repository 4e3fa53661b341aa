package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/cmd/nave/internal/install"
	"github.com/nave-gitops/nave/e2e/local"
)

// newEmptyHub starts a cluster on which nothing is installed.
func newEmptyHub(t *testing.T, opts local.Options) *local.Cluster {
	t.Helper()
	plane, err := local.Start(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(plane.Close)
	cluster, err := plane.NewCluster(t.Context(), "hub", opts)
	must(t, err)
	return cluster
}

func TestInstallExportNeedsNoCluster(t *testing.T) {
	nave(t, "install", "--export", "--kubeconfig", os.DevNull).succeeds("kind: CustomResourceDefinition", "kind: PodDisruptionBudget", "image: nave:dev")
	nave(t, "install", "--export", "--kubeconfig", os.DevNull, "-n", "gitops", "--image", "localhost:5000/nave@sha256:abc", "-o", "json").
		succeeds(`"kind": "List"`, `"--namespace=gitops"`, `"image": "localhost:5000/nave@sha256:abc"`).omits(`"nave:dev"`, `"namespace": "nave-system"`)
}

func TestInstallWaitsForTheRolloutAndSaysWhatHoldsItUp(t *testing.T) {
	cluster := newEmptyHub(t, local.Options{Workloads: true})
	admin, err := client.New(cluster.Config(), client.Options{})
	must(t, err)
	hub := "--kubeconfig=" + cluster.KubeconfigPath()

	var got installed
	nave(t, "install", hub, "--image=example.com/nave:v1", "--wait", "-o", "json").succeeds(`"ready": true`).omits("warning").decode(&got)
	var deployment appsv1.Deployment
	must(t, admin.Get(t.Context(), client.ObjectKey{Namespace: got.Namespace, Name: "nave"}, &deployment))
	if deployment.Status.AvailableReplicas != 2 {
		t.Errorf("it returned with the status %+v", deployment.Status)
	}

	nave(t, "install", hub, "--image=example.com/broken:v2").succeeds()
	eventually(t, "a Pod cannot pull its image", func() bool {
		var pods corev1.PodList
		must(t, admin.List(t.Context(), &pods, client.InNamespace(got.Namespace)))
		for _, pod := range pods.Items {
			if c := pod.Status.ContainerStatuses; len(c) > 0 && c[0].State.Waiting != nil {
				return true
			}
		}
		return false
	})
	// Both old replicas stay while the new one fails.
	nave(t, "install", hub, "--wait", "--timeout=15s").fails(1, "installed but not ready", "1 are up to date and 2 available", "ImagePullBackOff")
}

func TestAReleaseInstallsItsOwnImageUnlessAnotherWasChosen(t *testing.T) {
	cluster := newEmptyHub(t, local.Options{})
	installer, err := install.New(cluster.Config())
	must(t, err)
	for _, step := range []struct{ published, chosen, want string }{
		{"", "", "nave:dev"},
		{"example.com:5000/nave:v1", "", "example.com:5000/nave:v1"},
		{"example.com:5000/nave:v2", "", "example.com:5000/nave:v2"},
		{"", "", "example.com:5000/nave:v2"},
		{"example.com:5000/nave:v1", "", "newer than this binary"},
		{"example.com:5000/nave:v3", "", "example.com:5000/nave:v3"},
		{"example.com:5000/nave:v3", "example.com:5000/nave:v2", "example.com:5000/nave:v2"},
		{"example.com:5000/nave:v4", "", "example.com:5000/nave:v2"},
		{"example.com:5000/nave:v4", "example.com:5000/nave:v4", "example.com:5000/nave:v4"},
		{"example.com:5000/nave:v5", "", "example.com:5000/nave:v5"},
	} {
		manifests, err := install.Build(t.Context(), install.Options{Namespace: "nave-system", Image: step.chosen, Published: step.published})
		must(t, err)
		if _, err = installer.Apply(t.Context(), manifests); err != nil && !strings.Contains(err.Error(), step.want) || err == nil && manifests.Image() != step.want {
			t.Errorf("%+v: installed %s, with the error %v", step, manifests.Image(), err)
		}
	}
}

func TestAnUpgradeKeepsTheControllersFlagsUnlessTheyAreGivenAgain(t *testing.T) {
	cluster := newEmptyHub(t, local.Options{})
	apps, err := typedappsv1.NewForConfig(cluster.Config())
	must(t, err)
	for _, step := range []struct{ given, want string }{
		{"--gateway-bind-address :8443 --allow-remote-host=a --allow-remote-host=b", "--allow-remote-host=a --allow-remote-host=b --gateway-bind-address=:8443"},
		{"", "--allow-remote-host=a --allow-remote-host=b --gateway-bind-address=:8443"},
		{"--allow-remote-host=c", "--allow-remote-host=c --gateway-bind-address=:8443"},
	} {
		nave(t, append([]string{"install", "--kubeconfig", cluster.KubeconfigPath(), "--"}, strings.Fields(step.given)...)...).succeeds()
		live, err := apps.Deployments("nave-system").Get(t.Context(), "nave", metav1.GetOptions{})
		must(t, err)
		got := slices.DeleteFunc(live.Spec.Template.Spec.Containers[0].Args, func(arg string) bool {
			return !strings.HasPrefix(arg, "--gateway") && !strings.HasPrefix(arg, "--allow")
		})
		if slices.Sort(got); strings.Join(got, " ") != step.want {
			t.Errorf("after %q the flags are %q, want %s", step.given, got, step.want)
		}
	}
}

func TestAnUpgradeKeepsTheConsoleAndItsFlags(t *testing.T) {
	cluster := newEmptyHub(t, local.Options{})
	apps, err := typedappsv1.NewForConfig(cluster.Config())
	must(t, err)
	install := func(flags string) []string {
		return append([]string{"install", "--kubeconfig", cluster.KubeconfigPath()}, strings.Fields(flags)...)
	}
	nave(t, install("--ui https://nave.example.com")...).fails(1, "needs --oidc-issuer")
	nave(t, install("--ui http://nave.example.com --oidc-issuer https://id.example.com --oidc-client-id a")...).fails(1, "must begin with https://")

	for _, step := range []struct{ given, image, client string }{
		{"--image nave:1 --ui https://nave.example.com --oidc-issuer https://id.example.com --oidc-client-id a", "nave:1", "a"},
		{"--image nave:2", "nave:2", "a"},
		{"--oidc-client-id b", "nave:2", "b"},
	} {
		nave(t, install(step.given)...).succeeds()
		for name, want := range map[string][]string{
			"nave":    {"--console-url=https://nave.example.com"},
			"nave-ui": {"--oidc-client-id=" + step.client, "--oidc-issuer=https://id.example.com", "--url=https://nave.example.com"},
		} {
			live, err := apps.Deployments("nave-system").Get(t.Context(), name, metav1.GetOptions{})
			must(t, err)
			container := live.Spec.Template.Spec.Containers[0]
			got := slices.DeleteFunc(container.Args, func(arg string) bool {
				return !strings.Contains(arg, "example.com") && !strings.HasPrefix(arg, "--oidc-client-id")
			})
			if slices.Sort(got); !slices.Equal(got, want) || container.Image != step.image {
				t.Errorf("after %q, %s runs %s with %q; want %s with %q", step.given, name, container.Image, got, step.image, want)
			}
		}
	}
}
