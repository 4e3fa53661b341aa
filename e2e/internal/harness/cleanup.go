package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func (a *App) cleanUp() {
	a.f.t.Helper()
	if a.f.t.Failed() {
		a.f.t.Logf("%s", a.describe())
	}
	if a.f.use == private {
		return
	}
	a.f.restore()
	var interventions v1alpha1.InterventionList
	a.f.must(a.f.Hub.Client.List(a.f.ctx, &interventions, client.InNamespace(a.Source.Namespace)))
	for _, i := range interventions.Items {
		if i.Spec.SyncRef != nil && i.Spec.SyncRef.Name == a.Name {
			a.f.must(client.IgnoreNotFound(a.f.Hub.Client.Delete(a.f.ctx, &i)))
		}
	}
	sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Name: a.Name, Namespace: a.Source.Namespace}}
	for _, patch := range []string{allowDeletion, `{"spec":{"suspend":false}}`} {
		a.f.must(client.IgnoreNotFound(a.f.Hub.Client.Patch(a.f.ctx, sync, client.RawPatch(types.MergePatchType, []byte(patch)))))
	}
	a.f.must(client.IgnoreNotFound(a.f.Hub.Client.Delete(a.f.ctx, sync)))
	if !a.f.t.Failed() {
		defer func() {
			if a.f.t.Failed() {
				a.f.t.Logf("%s", a.describe())
			}
		}()
		a.WaitGone()
	}
}

// describe tells how things stand, for the reader of a failure.
func (a *App) describe() string {
	var text strings.Builder
	show := func(title string, conditions *[]metav1.Condition, rest ...any) {
		fmt.Fprintln(&text, title)
		for _, c := range *conditions {
			fmt.Fprintf(&text, "  %s=%s %s: %s\n", c.Type, c.Status, c.Reason, c.Message)
		}
		*conditions = nil
		others, err := json.Marshal(rest)
		a.f.must(err)
		fmt.Fprintf(&text, "  %s\n", others)
	}
	if hub := a.f.Hub; !hub.cluster.frozen && !hub.cluster.stopped {
		var (
			source  v1alpha1.GitSource
			sync    v1alpha1.Sync
			targets v1alpha1.SyncTargetList
		)
		if err := errors.Join(hub.Client.Get(a.f.ctx, a.Source.Key(), &source), hub.Client.Get(a.f.ctx, a.Key(), &sync), a.list(&targets)); err != nil {
			fmt.Fprintln(&text, err)
		}
		show("GitSource "+source.Name, &source.Status.Conditions, &source.Status)
		show("Sync "+sync.Name, &sync.Status.Conditions, &sync.Status)
		for _, target := range targets.Items {
			show("SyncTarget on "+target.Spec.ClusterName, &target.Status.Conditions, &target.Status, target.Spec)
		}
	}
	return fmt.Sprintf("%sThe controller's log:\n%s", &text, a.f.Controller.tail(a.Name))
}
