package importer

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// finish suspends what is not transferable, removes the sources that nothing uses, and allows each Tenant the hosts that it uses.
func (o *Output) finish(report *Report) {
	used, hosts := sets.New[v1alpha1.Source](), map[string][]string{}
	for _, d := range o.deliveries {
		namespace := d.GetNamespace()
		d.spec.Suspend = !d.of.Transferable()
		for _, ref := range d.sourceRefs() {
			if source := o.source(namespace, ref); source != nil {
				used.Insert(source)
				hosts[namespace] = append(hosts[namespace], Host(source.View().URL))
			}
		}
		if helm := d.spec.Helm; helm != nil && helm.Chart != nil {
			hosts[namespace] = append(hosts[namespace], Host(helm.Chart.URL))
		}
	}
	o.sources = slices.DeleteFunc(o.sources, func(source v1alpha1.Source) bool { return !used.Has(source) })
	for _, tenant := range o.tenants {
		tenant.Spec.AllowedHosts = sets.List(sets.New(hosts[tenant.Name]...).Delete(""))
	}
	o.Secrets.keep(o.secretRefs())
	o.Secrets.note(report, o.Namespace)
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
	for _, d := range o.deliveries {
		namespace, spec := d.GetNamespace(), d.spec
		if d.items != nil && d.items.PullRequests != nil {
			add(namespace, d.items.PullRequests.SecretRef)
		}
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
