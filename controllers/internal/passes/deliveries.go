package passes

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
	"github.com/nave-gitops/nave/controllers/deliver/inspect"
	"github.com/nave-gitops/nave/controllers/plan"
)

type session = clusters.Session[apply.Live]

// delivery is what a target keeps between passes. Only the worker that has the
// target's key uses it.
type delivery struct {
	session   *session
	cluster   string
	owner     apply.Owner
	uid       types.UID
	user      string
	applier   *apply.Applier
	installer *charts.Installer
	inspector *inspect.Inspector
	// content is held here, which keeps it in the cache of contents.
	content *deliver.Content
	// drifted are the objects whose drift stood after the last pass.
	drifted plan.Refs
}

type deliveries struct {
	reducer *apply.Reducer

	mu    sync.Mutex
	byKey map[types.NamespacedName]*delivery
}

// of returns a target's delivery. It starts afresh if what it knows may be outdated.
func (ds *deliveries) of(target *v1alpha1.SyncTarget, s *session, owner apply.Owner, user string) (*delivery, error) {
	key := client.ObjectKeyFromObject(target)
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if d := ds.byKey[key]; d != nil && d.session == s && d.uid == target.UID && d.user == user {
		return d, nil
	}
	applier, err := apply.New(subscriber{s, key.String()}, owner, user)
	if err != nil {
		return nil, err
	}
	installer, err := charts.NewInstaller(s, applier, owner, user)
	if err != nil {
		return nil, err
	}
	inspector, err := inspect.New(s, applier, installer, user)
	if err != nil {
		return nil, err
	}
	ds.byKey[key] = &delivery{
		session: s, cluster: target.Spec.ClusterName, owner: owner, uid: target.UID, user: user,
		applier: applier, installer: installer, inspector: inspector,
	}
	return ds.byKey[key], nil
}

// end forgets a target, and ends the watches that only it needed.
func (ds *deliveries) end(key types.NamespacedName) {
	ds.mu.Lock()
	d := ds.byKey[key]
	delete(ds.byKey, key)
	ds.mu.Unlock()
	if d != nil {
		d.session.Retain(key.String(), nil)
		ds.reducer.Forget(d.cluster, d.owner)
	}
}

// subscriber is a session as one target sees it.
type subscriber struct {
	*session
	name string
}

func (s subscriber) Watch(ctx context.Context, resource schema.GroupVersionResource) (apply.Watch, error) {
	return s.session.Watch(ctx, s.name, resource)
}

func (s subscriber) Retain(resources []schema.GroupVersionResource) {
	s.session.Retain(s.name, resources)
}
