package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// A Trial is neither healthy nor failed until a test says so, which lets the
// test stop a rollout at any cluster.
const (
	trialKind = "Trial.rollouts.example.com"
	trialCRD  = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: trials.rollouts.example.com}
spec:
  group: rollouts.example.com
  scope: Namespaced
  names: {kind: Trial, plural: trials}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true, default: {observedGeneration: -1}}
`
	trialManifest = "apiVersion: rollouts.example.com/v1\nkind: Trial\nmetadata: {name: trial}\nspec: {colour: %s}\n"
)

// onTrial is colour, with a Trial of that colour.
func onTrial(value string) harness.Files {
	return andFiles(colour(value), harness.Files{"trial.yaml": fmt.Sprintf(trialManifest, value)})
}

// overlay moves files into the folder of an env.
func overlay(env string, files harness.Files) harness.Files {
	moved := harness.Files{}
	for path, content := range files {
		moved[env+"/"+path] = content
	}
	return moved
}

func bothOverlays(files harness.Files) harness.Files {
	return andFiles(overlay("dev", files), overlay("prod", files))
}

var pathByEnv = harness.Path("${cluster.labels.env}")

// canaryFirst has the waves "canary", of the first spoke, and "prod".
func canaryFirst(f *harness.Fleet, onFailure v1alpha1.FailurePolicy) func(*v1alpha1.Sync) {
	return harness.Rollout(onFailure, harness.Wave("canary", f.Spokes[0]), harness.Wave("prod", f.Spokes[1:]...))
}

// staged is an app whose ConfigMap "settings" tells which release a cluster has.
type staged struct {
	*harness.App
	t *testing.T
	f *harness.Fleet
}

// newStaged returns once the app is ready.
func newStaged(t *testing.T, f *harness.Fleet, files harness.Files, changes ...func(*v1alpha1.Sync)) staged {
	t.Helper()
	s := stagedOf(t, f, f.NewApp(files, changes...))
	s.WaitReady()
	return s
}

func stagedOf(t *testing.T, f *harness.Fleet, app *harness.App) staged {
	t.Helper()
	for _, spoke := range f.Spokes {
		crd := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(trialCRD), crd); err != nil {
			t.Fatal(err)
		}
		if err := spoke.Client.Create(t.Context(), crd); client.IgnoreAlreadyExists(err) != nil {
			t.Fatal(err)
		}
		spoke.Object("CustomResourceDefinition", "", crd.GetName()).WaitValue(`status.conditions[?(@.type=="Established")].status`, "True")
	}
	return staged{app, t, f}
}

func (s staged) settings(spoke *harness.Cluster) harness.Object {
	return s.Object(spoke, "ConfigMap", "settings")
}

// waitColours waits until each spoke has its colour. An empty one means no objects.
func (s staged) waitColours(colours ...string) {
	s.t.Helper()
	for i, want := range colours {
		if settings := s.settings(s.f.Spokes[i]); want == "" {
			settings.WaitGone()
		} else {
			settings.WaitValue("data.colour", want)
		}
	}
}

// restsAt checks that the spokes come to have these colours, and keep them.
func (s staged) restsAt(colours ...string) {
	s.t.Helper()
	s.waitColours(colours...)
	s.SettlePlan()
	for i, want := range colours {
		if settings := s.settings(s.f.Spokes[i]); want == "" {
			settings.WantAbsent()
		} else {
			settings.WantValue("data.colour", want)
		}
	}
	if s.t.Failed() {
		s.t.FailNow()
	}
}

// pass makes the Trial of a colour healthy on some spokes, as it reaches them.
func (s staged) pass(colour string, spokes ...*harness.Cluster) {
	s.t.Helper()
	for _, spoke := range spokes {
		s.judge(colour, spoke, metav1.ConditionFalse)
	}
}

func (s staged) fail(colour string, spoke *harness.Cluster) {
	s.t.Helper()
	s.judge(colour, spoke, metav1.ConditionTrue)
}

func (s staged) judge(colour string, spoke *harness.Cluster, stalled metav1.ConditionStatus) {
	s.t.Helper()
	live := s.Object(spoke, trialKind, "trial")
	live.WaitValue("spec.colour", colour)
	trial := live.Get()
	patch := fmt.Appendf(nil, `{"status":{"observedGeneration":%d,"conditions":[{"type":"Stalled","status":%q,"reason":"Judged","message":"out of paint"}]}}`,
		trial.GetGeneration(), stalled)
	if err := spoke.Client.Status().Patch(s.t.Context(), trial, client.RawPatch(types.MergePatchType, patch)); err != nil {
		s.t.Fatal(err)
	}
}

// release names the newest release, once it is that of the last push.
func (s staged) release() string {
	s.t.Helper()
	s.SettlePlan()
	return s.Wait().Status.Release
}

func (s staged) suspendOn(spoke *harness.Cluster) harness.Object {
	s.t.Helper()
	suspension := s.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionSuspend, ClusterName: spoke.Name})
	s.waitSuspended(spoke)
	return suspension
}

func (s staged) waitSuspended(spoke *harness.Cluster) {
	s.t.Helper()
	s.Target(spoke).WaitSuspended()
}

// waitHeldBack waits until a rollback holds the newest release back from n clusters.
func (s staged) waitHeldBack(n int32, words ...string) {
	s.t.Helper()
	s.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRolledBack, words...),
		harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonRolledBack, "nave rollback "+s.Name, "--retry"), harness.Is(v1alpha1.ConditionStalled))
	s.WaitFor(func(sync *v1alpha1.Sync) error {
		if counts := sync.Status.Clusters; counts.RolledBack != n {
			return fmt.Errorf("the counts are %+v, want %d rolled back", counts, n)
		}
		return nil
	})
}

// retry deletes the app's only Intervention.
func (s staged) retry() {
	s.t.Helper()
	rollback := s.WaitInterventions(1)[0]
	s.f.Hub.Object("Intervention", rollback.Namespace, rollback.Name).Delete()
}
