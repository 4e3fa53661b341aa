package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/model/mistakes"
)

// sighting is an object of the run, as a spoke had it.
type sighting struct {
	*metav1.PartialObjectMetadata
	spoke *harness.Cluster
}

type sightings map[types.UID]sighting

func (s sighting) String() string {
	return fmt.Sprintf("%s %s/%s on %s", s.Kind, s.Namespace, s.Name, s.spoke.Name)
}

// title is the object's namespace and name, with the edition in place of a generated hash.
func (s sighting) title() string {
	if edition, generated := s.Labels[editionLabel]; generated {
		return s.Namespace + "/" + s.Labels[itemLabel] + "-" + edition
	}
	return s.Namespace + "/" + s.Name
}

// sync returns the name of the Sync that has the object, or "".
func (s sighting) sync() string {
	owner := strings.TrimSuffix(s.Annotations[v1alpha1.OwnerAnnotation], "/offered")
	return owner[strings.LastIndex(owner, "/")+1:]
}

func (s sighting) kept() bool { return s.Labels[keepLabel] != "" }

func (all sightings) where(match func(sighting) bool) (found []sighting) {
	for _, s := range all {
		if match(s) {
			found = append(found, s)
		}
	}
	return found
}

// alive reports whether the object exists and is not being deleted.
func (all sightings) alive(uid types.UID) bool {
	s, exists := all[uid]
	return exists && s.DeletionTimestamp == nil
}

// succeeds reports whether a workload's image runs in its namespace under another name.
func (all sightings) succeeds(old sighting) bool {
	return len(all.where(func(s sighting) bool {
		return s.spoke == old.spoke && s.Namespace == old.Namespace && s.Name != old.Name &&
			s.Labels[itemLabel] == old.Labels[itemLabel] && all.alive(s.UID)
	})) > 0
}

var mistakesKinds = []schema.GroupVersionKind{
	{Version: "v1", Kind: "Namespace"},
	{Version: "v1", Kind: "ConfigMap"},
	{Version: "v1", Kind: "Secret"},
	{Version: "v1", Kind: "PersistentVolumeClaim"},
	{Group: "apps", Version: "v1", Kind: "Deployment"},
	{Group: mistakesGroup, Version: "v1", Kind: "Gizmo"},
}

func (r *mistakesRun) observe() sightings {
	all := sightings{}
	for _, spoke := range r.f.Spokes {
		for _, kind := range mistakesKinds {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			r.must(spoke.Client.List(r.f.Context(), list, client.MatchingLabels{runLabel: r.name}))
			for _, object := range list.Items {
				object.SetGroupVersionKind(kind)
				all[object.UID] = sighting{&object, spoke}
			}
		}
	}
	return all
}

// check waits until Nave is done with a step and, if no mistake stands, until the
// spokes equal Git. A loss fails the run at once, since no wait mends it.
func (r *mistakesRun) check(step mistakes.Step) {
	var now sightings
	r.f.Eventually(func() error {
		if err := r.quiet(step.State); err != nil {
			return err
		}
		now = r.observe()
		r.must(errors.Join(r.preciousLost(now), r.workloadsLost(now)))
		if step.State.Mended() {
			return r.converged(step, now)
		}
		return nil
	})
	r.before = now

	var strays corev1.NamespaceList
	r.must(r.f.Hub.Client.List(r.f.Context(), &strays, client.MatchingLabels{runLabel: r.name}))
	if len(strays.Items) > 0 {
		r.t.Fatalf("the Namespace %s was delivered to the hub", strays.Items[0].Name)
	}
}

// preciousLost names what has gone though it was marked to be kept, or guarded and not approved.
// That includes the copies that mistakes have made, in which users may have put data since.
func (r *mistakesRun) preciousLost(now sightings) error {
	for uid, s := range now {
		if s.kept() || s.Kind == "Namespace" || s.Kind == "PersistentVolumeClaim" {
			r.precious[uid] = s
		}
	}
	var lost []error
	for uid, s := range r.precious {
		if !now.alive(uid) && (s.kept() || !r.approved.Has(uid)) {
			lost = append(lost, fmt.Errorf("%s was deleted, though it is guarded or marked to be kept", s))
		}
	}
	return errors.Join(lost...)
}

// workloadsLost names the Syncs that have lost more than half of their workloads on a spoke in this step.
func (r *mistakesRun) workloadsLost(now sightings) error {
	var lost []error
	r.everywhere(func(spoke *harness.Cluster, app int) {
		had := r.before.where(func(s sighting) bool {
			return s.spoke == spoke && s.Kind == "Deployment" && s.sync() == r.appName(app)
		})
		taken := slices.DeleteFunc(slices.Clone(had), func(s sighting) bool {
			return now.alive(s.UID) || r.approved.Has(s.UID) || now.succeeds(s)
		})
		if 2*len(taken) > len(had) {
			lost = append(lost, fmt.Errorf("one step took %d of the %d workloads of %s: %v",
				len(taken), len(had), r.appName(app), taken))
		}
	})
	return errors.Join(lost...)
}

// converged checks that every Sync is ready, and has on each spoke just what its folder lists.
func (r *mistakesRun) converged(step mistakes.Step, now sightings) error {
	var pending []error
	for _, app := range r.apps {
		for _, target := range app.Targets() {
			r.answerHold(step, &target, now)
		}
		if ready := conditionOf(app.Get().Status.CommonStatus, v1alpha1.ConditionReady); ready.Status != metav1.ConditionTrue {
			pending = append(pending, fmt.Errorf("%s is not ready: %s", app.Name, ready.Message))
		}
	}
	r.everywhere(func(spoke *harness.Cluster, app int) {
		var has []string
		for _, s := range now.where(func(s sighting) bool { return s.spoke == spoke && s.sync() == r.appName(app) }) {
			has = append(has, s.title())
		}
		wanted := r.wanted(app, step.State.Apps[app].Git)
		if diff := cmp.Diff(slices.Sorted(slices.Values(wanted)), slices.Sorted(slices.Values(has))); diff != "" {
			pending = append(pending, fmt.Errorf("%s differs on %s (-Git +spoke):\n%s", r.appName(app), spoke.Name, diff))
		}
	})
	for uid, was := range r.before {
		if is, exists := now[uid]; step.Ordinary && exists && was.sync() != "" && is.sync() == "" {
			r.t.Fatalf("%s was left behind, and should have been deleted", is)
		}
	}
	return errors.Join(pending...)
}

// answerHold approves a hold as a careful user would: if all that it shows is what mistakes have left behind.
func (r *mistakesRun) answerHold(step mistakes.Step, target *v1alpha1.SyncTarget, now sightings) {
	hold := target.Status.Hold
	if hold == nil || hold.Scope == v1alpha1.HoldEmptying {
		return
	}
	if step.Ordinary {
		r.t.Fatalf("an ordinary commit is held on %s: %+v", target.Spec.ClusterName, hold)
	}
	refs := slices.Clone(hold.Objects)
	for _, dependent := range hold.Dependents {
		refs = append(refs, dependent.Object)
	}
	shown := now.where(func(s sighting) bool {
		ref := v1alpha1.ObjectRef{Group: s.GroupVersionKind().Group, Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}
		return s.spoke.Name == target.Spec.ClusterName && slices.Contains(refs, ref)
	})
	for app := range mistakes.Apps {
		wanted := r.wanted(app, step.State.Apps[app].Git)
		if slices.ContainsFunc(shown, func(s sighting) bool { return slices.Contains(wanted, s.title()) }) {
			return
		}
	}
	for _, s := range shown {
		r.approved.Insert(s.UID)
	}
	r.must(client.IgnoreAlreadyExists(r.f.Hub.Client.Create(r.f.Context(), &v1alpha1.Intervention{
		ObjectMeta: metav1.ObjectMeta{Name: r.name + "-" + hold.ID, Namespace: harness.Namespace},
		Spec: v1alpha1.InterventionSpec{
			Action: v1alpha1.ActionApprove, SyncRef: &v1alpha1.LocalRef{Name: target.Spec.SyncName}, Holds: []string{hold.ID},
		},
	})))
}
