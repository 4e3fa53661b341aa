package planner

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/checks"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/e2e/local"
)

// startHub returns an API server that has Nave's CRDs, and no controller.
func startHub(t *testing.T) (*local.Cluster, client.Client) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	binaries, err := local.Binaries(t.Context(), t.Output())
	must(err)
	plane, err := local.Start(t.Context(), t.TempDir())
	must(err)
	t.Cleanup(plane.Close)
	cluster, err := plane.NewCluster(t.Context(), "hub", local.Options{})
	must(err)
	for _, args := range [][]string{{"apply", "--server-side", "-k", "../../../config"}, {"wait", "--for=condition=Established", "crd", "--all"}} {
		args = append(args, "--kubeconfig", cluster.KubeconfigPath(), "--cache-dir", t.TempDir())
		if out, err := exec.CommandContext(t.Context(), filepath.Join(binaries, "kubectl"), args...).CombinedOutput(); err != nil {
			t.Fatalf("kubectl %s: %v\n%s", args, err, out)
		}
	}
	scheme := runtime.NewScheme()
	must(v1alpha1.AddToScheme(scheme))
	hub, err := client.New(cluster.Config(), client.Options{Scheme: scheme})
	must(err)
	return cluster, hub
}

// emptyCache has no other Sync.
type emptyCache struct{ client.Reader }

func (emptyCache) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func (emptyCache) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return errors.New("not in the cache")
}

func TestTheAPIServerSaysWhereADependencysRenderHasFailed(t *testing.T) {
	_, hub := startHub(t)
	platform := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: "nave-system", Name: "platform"}}
	platform.Status.Conditions = []metav1.Condition{
		{Type: v1alpha1.ConditionSynced, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonRenderFailed},
	}
	target := &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{
		Namespace: platform.Namespace, Name: plan.TargetName(platform.Name, "eu"),
		Labels: map[string]string{v1alpha1.SyncLabel: platform.Name},
	}}
	target.Spec.SyncName, target.Spec.ClusterName = platform.Name, "eu"
	target.Spec.Decision.Reason = v1alpha1.ReasonRenderFailed
	if err := hub.Create(t.Context(), target); err != nil {
		t.Fatal(err)
	}
	s := snapshot{graph: plan.Graph{Namespace: platform.Namespace, Get: func(client.ObjectKey) *v1alpha1.Sync { return platform }}}
	s.Sync = &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: platform.Namespace, Name: "shop"}}
	dep, err := dependency(t.Context(), emptyCache{}, hub, s, client.ObjectKeyFromObject(platform))
	if got := dep.Targets["eu"]; err != nil || got == nil || got.Spec.Decision.Reason != v1alpha1.ReasonRenderFailed {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestAClusterIsEmptiedOnlyIfTheAPIServerAgreesWithTheCache(t *testing.T) {
	server, hub := startHub(t)
	prod := map[string]string{"env": "prod"}
	spoke := &v1alpha1.SpokeCluster{ObjectMeta: metav1.ObjectMeta{Name: "eu", Labels: prod}, Spec: v1alpha1.SpokeClusterSpec{Local: true}}
	sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: "nave-system", Name: "shop"}, Spec: v1alpha1.SyncSpec{
		SourceRef: v1alpha1.SourceRef{Name: "fleet"}, ClusterSelector: metav1.LabelSelector{MatchLabels: prod},
		Unselect: v1alpha1.Unselect{Grace: &metav1.Duration{}, MaxClusters: new(int32(1))},
	}}
	stays := &v1alpha1.SpokeCluster{ObjectMeta: metav1.ObjectMeta{Name: "us", Labels: prod}, Spec: spoke.Spec}
	if err := errors.Join(hub.Create(t.Context(), spoke), hub.Create(t.Context(), stays), hub.Create(t.Context(), sync)); err != nil {
		t.Fatal(err)
	}
	// The cache of each round says that the cluster has lost its label.
	decide := func() ([]plan.Step, error) {
		s := snapshot{graph: plan.Graph{Namespace: sync.Namespace, Get: func(client.ObjectKey) *v1alpha1.Sync { return nil }}}
		s.Snapshot = plan.Snapshot{
			Now: time.Now(), Sync: sync, Access: plan.Access{Trusted: true},
			Clusters: map[string]*v1alpha1.SpokeCluster{"eu": {ObjectMeta: metav1.ObjectMeta{Name: "eu"}}, "us": stays},
			Targets:  map[string]*v1alpha1.SyncTarget{"eu": {Spec: v1alpha1.SyncTargetSpec{SyncName: "shop", ClusterName: "eu"}}},
		}
		_, p, err := decider{cache: emptyCache{}, api: hub, prober: checks.NewProber(t.Context(), nil, nil)}.decide(t.Context(), s)
		return p.Steps, err
	}

	if steps, err := decide(); !errors.Is(err, errStale) || steps != nil {
		t.Errorf("with a stale cache, got %+v and %v", steps, err)
	}
	spoke.Labels = nil
	if err := hub.Update(t.Context(), spoke); err != nil {
		t.Fatal(err)
	}
	if steps, err := decide(); err != nil || len(steps) != 2 || !steps[0].OrdersDeletion() {
		t.Errorf("once the label is gone, got %+v and %v", steps, err)
	}
	server.Stop()
	if steps, err := decide(); err == nil || steps != nil {
		t.Errorf("with the API server down, got %+v and %v", steps, err)
	}
}
