package plan

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func spoke(name, env string) *v1alpha1.SpokeCluster {
	return &v1alpha1.SpokeCluster{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"env": env}}}
}

func byEnv(env string) metav1.LabelSelector {
	return metav1.LabelSelector{MatchLabels: map[string]string{"env": env}}
}

// snapshotOf has the Sync "shop", which selects every cluster and has a folder for
// each env, and a release in which each folder's Bundle is named after it.
func snapshotOf(t *testing.T, clusters ...*v1alpha1.SpokeCluster) Snapshot {
	t.Helper()
	w := Snapshot{
		Now: noon, Access: Access{Trusted: true},
		Clusters: map[string]*v1alpha1.SpokeCluster{}, Targets: map[string]*v1alpha1.SyncTarget{},
		Sync: &v1alpha1.Sync{
			ObjectMeta: metav1.ObjectMeta{Namespace: "nave-system", Name: "shop"},
			Spec:       v1alpha1.SyncSpec{Template: v1alpha1.Template{Path: "${cluster.labels.env}"}, DeletionPolicy: v1alpha1.DeletionDelete},
		},
	}
	var inputs []string
	rendered := map[string]v1alpha1.Render{}
	for _, cluster := range clusters {
		in, err := InputFor(w.Sync.Spec.Template, cluster)
		if err != nil {
			t.Fatal(err)
		}
		w.Clusters[cluster.Name], inputs = cluster, append(inputs, in.Key)
		rendered[in.Key] = v1alpha1.Render{Input: in.Key, Path: in.Path, Bundle: in.Path}
	}
	w.Release = NextRelease(nil, w.Sync, Commit{Revision: "1111111111"}, inputs, rendered)
	return w
}

// carryOut writes the plan's specs into the world, as the reconciler would, and
// has each target report Ready.
func carryOut(w Snapshot) []Step {
	steps := Decide(w).Steps
	for i, step := range steps {
		if delete(w.Targets, step.Cluster); step.Spec == nil {
			continue
		}
		target := &v1alpha1.SyncTarget{Spec: *step.Spec, ObjectMeta: metav1.ObjectMeta{Namespace: w.Sync.Namespace, UID: types.UID(step.Cluster), Generation: 1}}
		reports(target, status.True(v1alpha1.ReasonSucceeded, ""))
		w.Targets[step.Cluster], steps[i].Target = target, target
	}
	return steps
}

// reports gives a target one verdict for Synced, Healthy and Ready.
func reports(target *v1alpha1.SyncTarget, v status.Verdict) {
	target.Status.ObservedGeneration = target.Generation
	status.Set(&target.Status.CommonStatus, v1alpha1.ConditionSynced, v)
	status.Set(&target.Status.CommonStatus, v1alpha1.ConditionHealthy, v)
	status.SetReady(&target.Status.CommonStatus, v, v.Reason == v1alpha1.ReasonInvalidManifest)
}
