package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/model"
)

// object returns one of the model's objects, with one key. Its number decides its kind.
func (r *modelRun) object(n int, key string, version int) *unstructured.Unstructured {
	value := strconv.Itoa(version)
	obj := &unstructured.Unstructured{Object: []map[string]any{
		{"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{key: value}},
		{"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "data": map[string]any{key: base64.StdEncoding.EncodeToString([]byte(value))}},
		{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": []any{
			map[string]any{"verbs": []any{"get"}, "nonResourceURLs": []any{"/" + key + "/" + value}},
		}},
	}[n/2%3]}
	obj.SetName(fmt.Sprintf("%s-o%d", r.name, n))
	if obj.GetKind() != "ClusterRole" {
		obj.SetNamespace(r.name)
	}
	return obj
}

// marked gives an object the label and the mark of a Sync.
func (r *modelRun) marked(obj *unstructured.Unstructured, sync int) *unstructured.Unstructured {
	obj.SetLabels(map[string]string{v1alpha1.HubLabel: "default"})
	obj.SetAnnotations(map[string]string{v1alpha1.OwnerAnnotation: "default/" + harness.Namespace + "/" + r.syncName(sync)})
	return obj
}

// live returns an object as a spoke has it. That of an absent one has no UID.
func (r *modelRun) live(spoke int, obj *unstructured.Unstructured) *unstructured.Unstructured {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(obj.GroupVersionKind())
	r.must(client.IgnoreNotFound(r.f.Spokes[spoke].Client.Get(r.f.Context(), client.ObjectKeyFromObject(obj), live)))
	return live
}

// check waits until Nave says that it is done and the spokes equal the model.
// It asks Nave for nothing, which would hide an event that Nave has missed.
func (r *modelRun) check(state model.State) {
	r.f.Eventually(func() error {
		var pending []error
		for sync := range model.Syncs {
			pending = append(pending, r.settled(state, sync))
		}
		if err := errors.Join(pending...); err != nil {
			return err
		}
		for spoke := range model.Spokes {
			for object := range model.Objects {
				pending = append(pending, r.compare(state, spoke, object))
			}
		}
		if err := errors.Join(pending...); err != nil {
			return err
		}
		return r.checkView(state)
	})
	for _, strangers := range r.strangers {
		r.wantUntouched(strangers)
	}
}

// checkView compares what nave status says with spokes that equal the model.
func (r *modelRun) checkView(state model.State) error {
	var view statusView
	r.f.Nave("status", "-o", "json").OK().JSON(&view)
	for sync, app := range r.apps {
		i := slices.IndexFunc(view.Syncs, func(shown syncView) bool { return shown.Name == app.Name })
		if exists := r.f.Hub.Object("Sync", harness.Namespace, app.Name).Exists(); exists != (i >= 0) {
			return fmt.Errorf("%s exists (%t), and nave status lists %+v", app.Name, exists, view.Syncs)
		} else if !exists {
			continue
		}
		shown := view.Syncs[i]
		var want v1alpha1.ClusterCounts
		for _, selected := range state.Selects[sync] {
			if selected {
				want.Total++
			}
		}
		want.Ready, want.Synced, want.Healthy = want.Total, want.Total, want.Total
		if shown.Clusters != want || (shown.State == "Ready") != (want.Total > 0) {
			return fmt.Errorf("nave status says %+v, want the clusters %+v", shown, want)
		}
	}
	return nil
}

// statusView is what the models read of nave status.
type statusView struct {
	Syncs   []syncView
	Targets []struct {
		Cluster, State string
		Behind         bool
		Release        struct{ Revision string }
	}
}

type syncView struct {
	Name, State, Reason, Revision string
	Clusters                      v1alpha1.ClusterCounts
	Waves                         []v1alpha1.WaveStatus
}

// settled checks that a Sync is ready on the spokes that it selects, and has
// left the others. It approves the holds that the model expects, and no others.
func (r *modelRun) settled(state model.State, sync int) error {
	app, s := r.apps[sync], &v1alpha1.Sync{}
	if err := r.f.Hub.Client.Get(r.f.Context(), app.Key(), s); apierrors.IsNotFound(err) {
		return nil
	} else if err != nil || s.Status.Revision != r.source.Revision {
		return errors.Join(err, fmt.Errorf("%s has not planned the last commit", app.Name))
	}
	var pending []error
	targets := app.Targets()
	for spoke, cluster := range r.f.Spokes {
		selected := state.Selects[sync][spoke]
		i := slices.IndexFunc(targets, func(t v1alpha1.SyncTarget) bool { return t.Spec.ClusterName == cluster.Name })
		if i < 0 {
			if selected {
				pending = append(pending, fmt.Errorf("%s has no SyncTarget for %s", app.Name, cluster.Name))
			}
			continue
		}
		target := &targets[i]
		current := target.Status.ObservedGeneration == target.Generation
		ready := meta.IsStatusConditionTrue(target.Status.Conditions, v1alpha1.ConditionReady)
		if selected && current && ready && target.Spec.Leaving == nil {
			continue
		}
		if hold := target.Status.Hold; current && hold != nil && r.expects(state, sync, spoke, target) {
			r.approve(target, hold.ID)
		}
		pending = append(pending, fmt.Errorf("the SyncTarget of %s for %s (selected: %t) is not done", app.Name, cluster.Name, selected))
	}
	return errors.Join(pending...)
}

// expects reports whether a target's hold is yet to be approved, and is for a cluster
// that has left, for an empty folder, or for Secrets with a value that was set by hand.
func (r *modelRun) expects(state model.State, sync, spoke int, target *v1alpha1.SyncTarget) bool {
	hold, leaving := target.Status.Hold, target.Spec.Leaving
	switch {
	case hold.ID == target.Spec.Approved:
		return false
	case !state.Selects[sync][spoke]:
		return leaving != nil && (leaving.Hold != "" || target.Spec.Remove != "")
	case leaving != nil:
		return false
	case len(state.Folder(sync)) == 0:
		return true
	}
	return hold.Scope == v1alpha1.HoldGuarded && !slices.ContainsFunc(hold.Objects, func(ref v1alpha1.ObjectRef) bool {
		return ref.Kind != "Secret" || !r.handSet.Has(r.uidOf(spoke, ref))
	})
}

// uidOf returns the UID of a Secret, or none if it is absent.
func (r *modelRun) uidOf(spoke int, secret v1alpha1.ObjectRef) types.UID {
	live, key := &corev1.Secret{}, client.ObjectKey{Namespace: secret.Namespace, Name: secret.Name}
	r.must(client.IgnoreNotFound(r.f.Spokes[spoke].Client.Get(r.f.Context(), key, live)))
	return live.UID
}

func (r *modelRun) approve(target *v1alpha1.SyncTarget, hold string) {
	// The hold may have changed or cleared since it was read.
	if result := r.f.Nave("approve", target.Spec.SyncName, "--hold", hold); result.Code != 0 {
		result.Exits(1, "is not a current hold")
	}
}

// compare says how an object differs from the model. One that has lost its UID
// fails the run at once, since no wait mends that.
func (r *modelRun) compare(state model.State, spoke, object int) error {
	if state.Foreign[object] {
		return nil
	}
	sync, wanted := state.Owner(spoke, object)
	want := r.marked(r.object(object, "value", state.Version[object]), sync)
	live := r.live(spoke, want)
	title := fmt.Sprintf("%s %s on %s", want.GetKind(), want.GetName(), r.f.Spokes[spoke].Name)
	if was := r.uids[spoke][object]; state.Kept[spoke][object] && live.GetUID() != was {
		r.t.Fatalf("%s was wanted throughout, but its UID changed from %q to %q", title, was, live.GetUID())
	}
	r.uids[spoke][object] = live.GetUID()
	switch exists := live.GetUID() != ""; {
	// An emptying that nobody has approved orphans a guarded Secret, so its owner clears it away.
	case !wanted && r.handSet.Has(live.GetUID()) && live.GetAnnotations()[v1alpha1.OwnerAnnotation] == "":
		return r.f.Spokes[spoke].Client.Delete(r.f.Context(), live)
	case exists && !wanted:
		return fmt.Errorf("%s is left over, with the annotations %v", title, live.GetAnnotations())
	case !exists && wanted:
		return fmt.Errorf("%s is missing", title)
	case !exists:
		return nil
	}
	if r.extended.Has(live.GetUID()) {
		maps.Copy(want.Object["data"].(map[string]any), r.object(object, "extra", -1).Object["data"].(map[string]any))
	}
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(live.Object, "metadata", field)
	}
	if diff := cmp.Diff(want.Object, live.Object); diff != "" {
		return fmt.Errorf("%s differs (-model +spoke):\n%s", title, diff)
	}
	return nil
}

// modelStrangers are objects that Nave did not create, as each spoke stored them.
type modelStrangers struct {
	created [model.Spokes][]*unstructured.Unstructured
	since   func() harness.Requests
}

// createStrangers creates, of each kind, a plain object and one with each Sync's mark.
func (r *modelRun) createStrangers() {
	var objects []*unstructured.Unstructured
	for i := range 3 * (model.Syncs + 1) {
		obj := r.object(100+2*i, "stranger", 0)
		if sync := i / 3; sync < model.Syncs {
			r.marked(obj, sync)
		}
		objects = append(objects, obj)
	}
	r.plant(objects...)
}

// plant creates foreign objects on every spoke, under Nave's own field manager.
func (r *modelRun) plant(objects ...*unstructured.Unstructured) {
	strangers := modelStrangers{since: r.f.Mark()}
	for spoke, cluster := range r.f.Spokes {
		for _, obj := range objects {
			obj = obj.DeepCopy()
			r.must(cluster.Client.Create(r.f.Context(), obj, client.FieldOwner("nave")))
			strangers.created[spoke] = append(strangers.created[spoke], obj)
		}
	}
	r.strangers = append(r.strangers, strangers)
}

func (r *modelRun) wantUntouched(strangers modelStrangers) {
	writes := strangers.since().Writes()
	for spoke, cluster := range r.f.Spokes {
		for _, obj := range strangers.created[spoke] {
			aimed := writes.On(cluster).Where(func(w harness.Request) bool { return w.Name == obj.GetName() || w.Verb == "deletecollection" })
			if version := r.live(spoke, obj).GetResourceVersion(); version != obj.GetResourceVersion() || len(aimed) > 0 {
				r.t.Fatalf("the foreign %s %s on %s was touched: its resourceVersion was %q and is %q, and Nave made %d writes to it%s",
					obj.GetKind(), obj.GetName(), cluster.Name, obj.GetResourceVersion(), version, len(aimed), aimed)
			}
		}
	}
}
