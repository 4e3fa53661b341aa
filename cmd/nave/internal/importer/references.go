package importer

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// specs yields those of the Syncs and of the SyncSets' templates, with their namespaces.
func (o *Output) specs(yield func(string, *v1alpha1.SyncSpec) bool) {
	for _, sync := range o.syncs {
		if !yield(sync.Namespace, &sync.Spec) {
			return
		}
	}
	for _, set := range o.sets {
		if !yield(set.Namespace, &set.Spec.Template.Spec) {
			return
		}
	}
}

// finish removes the sources that nothing uses, and allows each Tenant the hosts that it uses.
func (o *Output) finish(report *Report) {
	used, hosts := sets.New[v1alpha1.Source](), map[string]sets.Set[string]{}
	use := func(namespace string, ref v1alpha1.SourceRef) {
		if source := o.source(namespace, ref); source != nil {
			used.Insert(source)
			hosts[namespace] = hosts[namespace].Union(sets.New(Host(source.View().URL)))
		}
	}
	for namespace, spec := range o.specs {
		if use(namespace, spec.SourceRef); spec.Helm != nil && spec.Helm.Chart != nil {
			hosts[namespace] = hosts[namespace].Union(sets.New(Host(spec.Helm.Chart.URL)))
		}
	}
	for _, set := range o.sets {
		use(set.Namespace, set.Spec.SourceRef())
	}
	o.sources = slices.DeleteFunc(o.sources, func(source v1alpha1.Source) bool { return !used.Has(source) })
	for _, tenant := range o.tenants {
		tenant.Spec.AllowedHosts = sets.List(hosts[tenant.Name].Delete(""))
	}
	o.Secrets.keep(o.secretRefs())
	o.Secrets.note(report)
}

// secretRefs returns the Secrets that the resources name.
func (o *Output) secretRefs() sets.Set[client.ObjectKey] {
	named := sets.New[client.ObjectKey]()
	add := func(namespace string, refs ...*v1alpha1.LocalRef) {
		for _, ref := range refs {
			if ref != nil {
				named.Insert(client.ObjectKey{Namespace: namespace, Name: ref.Name})
			}
		}
	}
	for _, source := range o.sources {
		add(source.GetNamespace(), source.SecretRefs()...)
	}
	for _, set := range o.sets {
		add(set.Namespace, ptr.Deref(set.Spec.PullRequests, v1alpha1.PullRequestItems{}).SecretRef)
	}
	for namespace, spec := range o.specs {
		helm := ptr.Deref(spec.Helm, v1alpha1.Helm{})
		chart := ptr.Deref(helm.Chart, v1alpha1.HelmChart{})
		add(namespace, ptr.Deref(spec.Decryption, v1alpha1.Decryption{}).SecretRef, chart.SecretRef)
		if chart.Verify != nil {
			add(namespace, &chart.Verify.SecretRef)
		}
		for _, ref := range helm.ValuesFrom {
			add(namespace, &v1alpha1.LocalRef{Name: ref.Name})
		}
	}
	return named
}
