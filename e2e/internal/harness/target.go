package harness

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Target is an app's SyncTarget for one cluster, which need not exist.
type Target struct {
	app   *App
	spoke *Cluster
}

// Target names the app's SyncTarget for a cluster.
func (a *App) Target(spoke *Cluster) Target { return Target{a, spoke} }

// Targets returns the app's SyncTargets.
func (a *App) Targets() []v1alpha1.SyncTarget {
	a.f.t.Helper()
	var list v1alpha1.SyncTargetList
	a.f.must(a.list(&list))
	return list.Items
}

// Get returns the SyncTarget, once it exists.
func (t Target) Get() *v1alpha1.SyncTarget {
	t.app.f.t.Helper()
	return t.WaitFor(func(*v1alpha1.SyncTarget) error { return nil })
}

// Wait waits until the Sync has planned Source.Revision, and the SyncTarget has
// all of the conditions for its present spec.
func (t Target) Wait(conditions ...Condition) *v1alpha1.SyncTarget {
	t.app.f.t.Helper()
	t.app.Wait()
	return t.WaitFor(func(target *v1alpha1.SyncTarget) error {
		return checkAll(target, target.Status.CommonStatus, conditions)
	})
}

// WaitFor waits until the SyncTarget exists and passes check.
func (t Target) WaitFor(check func(*v1alpha1.SyncTarget) error) (target *v1alpha1.SyncTarget) {
	t.app.f.t.Helper()
	t.app.f.Eventually(func() error {
		var list v1alpha1.SyncTargetList
		if err := t.app.list(&list); err != nil {
			return err
		}
		i := slices.IndexFunc(list.Items, func(target v1alpha1.SyncTarget) bool { return target.Spec.ClusterName == t.spoke.Name })
		if i < 0 {
			return fmt.Errorf("%s has no SyncTarget for %s", t.app.Name, t.spoke.Name)
		}
		target = &list.Items[i]
		if err := check(target); err != nil {
			return fmt.Errorf("the SyncTarget of %s for %s: %w", t.app.Name, t.spoke.Name, err)
		}
		return nil
	})
	return target
}

// WaitSuspended waits until the deliverer has seen that the SyncTarget is suspended.
func (t Target) WaitSuspended() {
	t.app.f.t.Helper()
	t.WaitFor(func(target *v1alpha1.SyncTarget) error {
		if target.Spec.Suspended == "" || target.Status.ObservedGeneration != target.Generation {
			return errors.New("the suspension has not arrived")
		}
		return nil
	})
}

// Inventories returns the Secrets in which the spoke keeps the app's inventory.
func (t Target) Inventories() []corev1.Secret {
	f := t.app.f
	f.t.Helper()
	var list corev1.SecretList
	f.must(t.spoke.Client.List(f.ctx, &list, client.InNamespace(Namespace), client.MatchingFields{"type": "nave.dev/inventory"}))
	return slices.DeleteFunc(list.Items, func(s corev1.Secret) bool {
		_, owner, _ := strings.Cut(s.Annotations[v1alpha1.OwnerAnnotation], "/")
		return owner != t.app.Key().String()
	})
}

// Settle returns once the controller has finished reacting to all that came
// before, so that a test can assert what did not happen. It asks the GitSource,
// the Sync and each SyncTarget in turn to act, and waits for each to answer. A
// SyncTarget that is asked lists its kinds on the spoke.
func (a *App) Settle() {
	a.f.t.Helper()
	a.SettlePlan()
	tokens := map[string]string{}
	for _, target := range a.Targets() {
		tokens[target.Name] = a.f.request(&target, client.ObjectKeyFromObject(&target))
	}
	a.waitTargets(func(target *v1alpha1.SyncTarget) error {
		if token, asked := tokens[target.Name]; asked {
			return handled(target.Status.CommonStatus, token)
		}
		return nil
	})
}

// SettlePlan is Settle without a request of its own to the SyncTargets: it waits until
// each has its final order, and has acted on it and on the request that the Sync passes on.
func (a *App) SettlePlan() {
	a.f.t.Helper()
	if a.f.Hub.Object("GitSource", a.Source.Namespace, a.Source.Name).Exists() {
		a.Source.Fetch()
	}
	a.Reconcile()
	a.waitTargets(func(target *v1alpha1.SyncTarget) error {
		// The planner asks Git in the background, and gives another order once it has the answer.
		if target.Spec.DeferPrune != "" {
			return errors.New("its prune waits until " + target.Spec.DeferPrune)
		}
		if token := target.Annotations[v1alpha1.ReconcileAnnotation]; token != target.Status.LastHandledReconcileAt {
			return handled(target.Status.CommonStatus, token)
		}
		return checkAll(target, target.Status.CommonStatus, nil)
	})
}

// Reconcile asks for the Sync to be planned, and waits until it has been.
func (a *App) Reconcile() {
	a.f.t.Helper()
	token := a.f.request(&v1alpha1.Sync{}, a.Key())
	a.WaitFor(func(s *v1alpha1.Sync) error { return handled(s.Status.CommonStatus, token) })
}

func (a *App) waitTargets(check func(*v1alpha1.SyncTarget) error) {
	a.f.t.Helper()
	a.f.Eventually(func() error {
		for _, target := range a.Targets() {
			if err := check(&target); err != nil {
				return fmt.Errorf("the SyncTarget %s: %w", target.Name, err)
			}
		}
		return nil
	})
}
