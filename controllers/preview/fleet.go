package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/controllers/preview/internal/declared"
	"github.com/nave-gitops/nave/source/address"
)

// defaultNamespace is Nave's own when the Options name a tenant's.
const defaultNamespace = "nave-system"

// fleet is the hub's objects, as they are or would be.
type fleet struct {
	// namespace is that of the Options.
	namespace string
	sources   map[sources.Key]v1alpha1.Source
	sets      map[key]*v1alpha1.SyncSet
	syncs     map[key]*v1alpha1.Sync
	clusters  map[string]*v1alpha1.SpokeCluster
	tenants   map[string]*v1alpha1.Tenant
	// targets are by Sync and cluster, and releases by Sync, the newest first.
	targets       map[key]map[string]*v1alpha1.SyncTarget
	releases      map[key][]*v1alpha1.SyncReleaseSpec
	interventions []v1alpha1.Intervention
	// touched are the Syncs and SyncSets that differ from those on the hub.
	touched sets.Set[ref]
}

// hubClient returns nil for a nil config.
func hubClient(config *rest.Config) (client.Client, error) {
	if config == nil {
		return nil, nil
	}
	return client.New(config, client.Options{Scheme: declared.Scheme()})
}

// readFleet returns an empty fleet if hub is nil.
func readFleet(ctx context.Context, hub client.Reader, namespace string, warnings *warnings) (_ *fleet, err error) {
	f := &fleet{
		namespace: namespace,
		touched:   sets.New[ref](),
		sources:   map[sources.Key]v1alpha1.Source{}, sets: map[key]*v1alpha1.SyncSet{}, syncs: map[key]*v1alpha1.Sync{},
		clusters: map[string]*v1alpha1.SpokeCluster{}, tenants: map[string]*v1alpha1.Tenant{},
		targets: map[key]map[string]*v1alpha1.SyncTarget{}, releases: map[key][]*v1alpha1.SyncReleaseSpec{},
	}
	if hub == nil {
		return f, nil
	}
	for _, list := range []client.ObjectList{
		&v1alpha1.SpokeClusterList{}, &v1alpha1.TenantList{}, &v1alpha1.GitSourceList{}, &v1alpha1.SyncList{},
		&v1alpha1.SyncTargetList{}, &v1alpha1.SyncReleaseList{}, &v1alpha1.InterventionList{},
		&v1alpha1.OCISourceList{}, &v1alpha1.SyncSetList{},
	} {
		if err = hub.List(ctx, list); apierrors.IsForbidden(err) {
			warnings.add("you may read only the namespace " + namespace +
				", so the Syncs of others, and conflicts with them, are left out")
			err = hub.List(ctx, list, client.InNamespace(namespace))
		}
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		_ = meta.EachListItem(list, func(obj runtime.Object) error { f.put(obj.(client.Object)); return nil }) // These are lists.
	}
	f.touched.Clear()
	for _, releases := range f.releases {
		slices.SortFunc(releases, func(a, b *v1alpha1.SyncReleaseSpec) int { return cmp.Compare(b.Number, a.Number) })
	}
	return f, nil
}

// put adds an object, or replaces the one of its name but for the status.
func (f *fleet) put(obj client.Object) {
	name := client.ObjectKeyFromObject(obj)
	switch obj := obj.(type) {
	case v1alpha1.Source:
		f.sources[sources.KeyOf(name.Namespace, obj.View().Ref)] = obj
	case *v1alpha1.SyncSet:
		f.touched.Insert(plan.RefTo(obj))
		f.sets[name] = obj
	case *v1alpha1.Sync:
		f.touched.Insert(plan.RefTo(obj))
		if was := f.syncs[name]; was != nil {
			obj.Status = was.Status
		}
		f.syncs[name] = obj
	case *v1alpha1.SpokeCluster:
		if was := f.clusters[obj.Name]; was != nil && obj.Status.KubernetesVersion == "" {
			obj.Status = was.Status
		}
		f.clusters[obj.Name] = obj
	case *v1alpha1.Tenant:
		f.tenants[obj.Name] = obj
	case *v1alpha1.SyncTarget:
		if !obj.Spec.HasContent() {
			return
		}
		name.Name = obj.Spec.SyncName
		if f.targets[name] == nil {
			f.targets[name] = map[string]*v1alpha1.SyncTarget{}
		}
		f.targets[name][obj.Spec.ClusterName] = obj
	case *v1alpha1.SyncRelease:
		name.Name = obj.Spec.SyncName
		f.releases[name] = append(f.releases[name], &obj.Spec)
	case *v1alpha1.Intervention:
		f.interventions = append(f.interventions, *obj)
	}
}

// get returns the object that has the kind and the name of another, or nil.
func (f *fleet) get(like client.Object) client.Object {
	switch name := client.ObjectKeyFromObject(like); like := like.(type) {
	case v1alpha1.Source:
		return f.source(name.Namespace, like.View().Ref)
	case *v1alpha1.SyncSet:
		return present(f.sets[name])
	case *v1alpha1.Sync:
		return present(f.syncs[name])
	case *v1alpha1.SpokeCluster:
		return present(f.clusters[name.Name])
	case *v1alpha1.Tenant:
		return present(f.tenants[name.Name])
	}
	return nil
}

// present keeps a nil pointer from becoming an interface that is not nil.
func present[T any, P interface {
	*T
	client.Object
}](obj P) client.Object {
	if obj == nil {
		return nil
	}
	return obj
}

// remove marks the object that is like another as being deleted.
func (f *fleet) remove(like client.Object) {
	if obj := f.get(like); obj != nil && obj.GetDeletionTimestamp() == nil {
		obj.SetDeletionTimestamp(new(metav1.Now()))
		f.touched.Insert(plan.RefTo(obj))
	}
}

// source returns nil for one that is not known.
func (f *fleet) source(namespace string, ref v1alpha1.SourceRef) v1alpha1.Source {
	return f.sources[sources.KeyOf(namespace, ref)]
}

func (f *fleet) sourceOf(sync *v1alpha1.Sync) v1alpha1.Source {
	return f.source(sync.Namespace, sync.Spec.SourceRef)
}

// originOf names what a Sync follows. It is empty without a source.
func (f *fleet) originOf(sync *v1alpha1.Sync) string {
	switch source := f.sourceOf(sync).(type) {
	case *v1alpha1.GitSource:
		a, _ := address.Parse(source.Spec.URL) // The schema has checked it.
		return a.Host + "/" + a.Repository() + " at " + cmp.Or(refOf(source), "HEAD")
	case *v1alpha1.OCISource:
		return source.Spec.URL + " at " + refOf(source)
	}
	if sync.Spec.SourceRef.IsZero() {
		return ""
	}
	return sync.Spec.SourceRef.String()
}

func (f *fleet) graph(hubName string) plan.Graph {
	return plan.Graph{
		Namespace: f.own(), HubName: hubName,
		Get: func(name key) *v1alpha1.Sync { return f.syncs[name] }, GetSet: func(name key) *v1alpha1.SyncSet { return f.sets[name] },
	}
}

func sorted[V any](m map[key]V) []key {
	return slices.SortedFunc(maps.Keys(m), func(a, b key) int { return cmp.Compare(a.String(), b.String()) })
}

// origins returns the origin of each Sync.
func (f *fleet) origins() map[key]string {
	origins := map[key]string{}
	for name, sync := range f.syncs {
		origins[name] = f.originOf(sync)
	}
	return origins
}

// own returns Nave's own namespace.
func (f *fleet) own() string {
	if f.tenants[f.namespace] != nil {
		return defaultNamespace
	}
	return f.namespace
}

func (f *fleet) access(namespace string) plan.Access {
	if tenant := f.tenants[namespace]; tenant != nil && tenant.DeletionTimestamp == nil && namespace != f.own() {
		return plan.Access{Tenant: tenant}
	}
	return plan.Access{Trusted: namespace == f.own()}
}
