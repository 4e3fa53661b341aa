package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/preview"
)

// clusterLabel is the label by which a Sync selects one cluster.
const clusterLabel = "cluster"

// Output collects Nave's resources.
type Output struct {
	// Namespace is Nave's own.
	Namespace string
	Secrets   *Secrets

	// local names the cluster that is the hub itself, if any.
	local    string
	names    *names
	clusters []*v1alpha1.SpokeCluster
	tenants  []*v1alpha1.Tenant
	sources  []v1alpha1.Source
	// byRef finds the sources, and bySpec their references by their JSON without a name.
	byRef      map[sourceKey]v1alpha1.Source
	bySpec     map[string]v1alpha1.SourceRef
	deliveries []delivery
	// delivered holds, by cluster, the objects that the old tool says it delivers.
	delivered map[string][]v1alpha1.ObjectRef
}

type sourceKey struct{ namespace, ref string }

// A delivery is a Sync or a SyncSet.
type delivery struct {
	client.Object
	// spec is the Sync's, or the template's. Items is nil for a Sync.
	spec  *v1alpha1.SyncSpec
	items *v1alpha1.SyncSetSpec
	of    *Subject
}

// sourceRefs returns those of the files and of the items. They may be zero.
func (d delivery) sourceRefs() []v1alpha1.SourceRef {
	if d.items == nil {
		return []v1alpha1.SourceRef{d.spec.SourceRef}
	}
	return []v1alpha1.SourceRef{d.spec.SourceRef, d.items.SourceRef()}
}

// NewOutput returns an empty Output whose names end in suffix.
func NewOutput(namespace, suffix, local string) *Output {
	names := &names{suffix: suffix, taken: sets.New[Ref]()}
	// A Tenant must not open one of these.
	for _, name := range []string{namespace, "default", "kube-system", "kube-public", "kube-node-lease", "argocd", "flux-system"} {
		names.taken.Insert(Ref{Kind: "Tenant", Name: name})
	}
	return &Output{
		Namespace: namespace, Secrets: newSecrets(names), local: local, names: names,
		byRef: map[sourceKey]v1alpha1.Source{}, bySpec: map[string]v1alpha1.SourceRef{}, delivered: map[string][]v1alpha1.ObjectRef{},
	}
}

// Cluster returns the selector of one cluster. The first call for a name gives it its labels.
func (o *Output) Cluster(name string, labels map[string]string) metav1.LabelSelector {
	if !slices.ContainsFunc(o.clusters, func(c *v1alpha1.SpokeCluster) bool { return c.Name == name }) {
		cluster := &v1alpha1.SpokeCluster{TypeMeta: typeMeta("SpokeCluster"), ObjectMeta: metav1.ObjectMeta{Name: name, Labels: maps.Clone(labels)}}
		metav1.SetMetaDataLabel(&cluster.ObjectMeta, clusterLabel, name)
		// These are as `nave join` sets them, so that applying the output changes only labels.
		cluster.Spec.Local = name == o.local
		if !cluster.Spec.Local {
			cluster.Spec.KubeconfigRef = &v1alpha1.KubeconfigRef{Namespace: o.Namespace, Name: name}
		}
		o.clusters = append(o.clusters, cluster)
	}
	return metav1.LabelSelector{MatchLabels: map[string]string{clusterLabel: name}}
}

// Tenant adds one, and returns its namespace. It will be allowed the hosts that its Syncs name.
func (o *Output) Tenant(old Ref, spec v1alpha1.TenantSpec) string {
	name := o.names.claim("Tenant", "", old)
	o.tenants = append(o.tenants, &v1alpha1.Tenant{TypeMeta: typeMeta("Tenant"), ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
	return name
}

// Source adds a source that has only a spec, unless the namespace has its like.
func (o *Output) Source(namespace string, old Ref, source v1alpha1.Source) v1alpha1.SourceRef {
	kind := string(source.View().Ref.Kind)
	source.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	source.SetNamespace(namespace)
	spec, _ := json.Marshal(source) // It has no value that JSON lacks.
	ref, known := o.bySpec[string(spec)]
	if known {
		source.SetName(ref.Name)
		return ref
	}
	source.SetName(o.names.claim(kind, namespace, old))
	if ref = source.View().Ref; ref.Kind == v1alpha1.GitSourceKind {
		ref.Kind = ""
	}
	o.sources, o.bySpec[string(spec)], o.byRef[sourceKey{namespace, ref.Key()}] = append(o.sources, source), ref, source
	return ref
}

// NewSync returns a Sync with a free name, which is not yet part of the Output.
func (o *Output) NewSync(namespace string, old Ref) *v1alpha1.Sync {
	return &v1alpha1.Sync{TypeMeta: typeMeta("Sync"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: o.names.claim("Sync", namespace, old)}}
}

// AddSync adds the Sync of a Subject, unless that was dropped or a hub would refuse the Sync.
func (o *Output) AddSync(s *Subject, sync *v1alpha1.Sync) { o.add(delivery{sync, &sync.Spec, nil, s}) }

// AddSet is AddSync for a SyncSet.
func (o *Output) AddSet(s *Subject, namespace string, spec v1alpha1.SyncSetSpec) {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: o.names.claim("SyncSet", namespace, s.Ref)}
	set := &v1alpha1.SyncSet{TypeMeta: typeMeta("SyncSet"), ObjectMeta: meta, Spec: spec}
	o.add(delivery{set, &set.Spec.Template.Spec, &set.Spec, s})
}

func (o *Output) add(d delivery) {
	objects := []client.Object{d.Object}
	for _, ref := range d.sourceRefs() {
		if source := o.source(d.GetNamespace(), ref); source != nil {
			objects = append(objects, source)
		}
	}
	for _, obj := range objects {
		if d.of.dropped {
			return
		}
		data, err := json.Marshal(obj)
		if err = cmp.Or(err, preview.Admit(data)); err != nil {
			d.of.Drop("", "a hub would refuse the translation: "+o.Secrets.Mask(err.Error()))
			return
		}
	}
	o.deliveries = append(o.deliveries, d)
}

func (o *Output) source(namespace string, ref v1alpha1.SourceRef) v1alpha1.Source {
	return o.byRef[sourceKey{namespace, ref.Key()}]
}

// Expect enters objects that the old tool delivers to a cluster, and a Sync should. Their namespaces may be unknown.
func (o *Output) Expect(cluster string, objects ...v1alpha1.ObjectRef) {
	o.delivered[cluster] = append(o.delivered[cluster], objects...)
}

// Empty reports whether nothing would be delivered.
func (o *Output) Empty() bool { return len(o.deliveries) == 0 }

// Summary counts the resources by kind.
func (o *Output) Summary() string {
	var kinds []string
	counts := map[string]int{}
	for _, obj := range o.Objects() {
		kind := obj.GetObjectKind().GroupVersionKind().Kind
		if counts[kind]++; counts[kind] == 1 {
			kinds = append(kinds, kind)
		}
	}
	for i, kind := range kinds {
		if kinds[i] = fmt.Sprint(counts[kind], " ", kind); counts[kind] > 1 {
			kinds[i] += "s"
		}
	}
	return strings.Join(kinds, ", ")
}

// Objects returns the resources in an order in which they can be applied. None is a Secret.
func (o *Output) Objects() []client.Object {
	all := slices.Concat(objects(o.clusters), o.namespaces(), objects(o.tenants), objects(o.sources))
	for _, d := range o.deliveries {
		all = append(all, d.Object)
	}
	return all
}

// SecretObjects returns the Secrets whose data is known, after the Namespaces that they need.
func (o *Output) SecretObjects() []client.Object { return append(o.namespaces(), o.Secrets.Known()...) }

func (o *Output) namespaces() (all []client.Object) {
	for _, tenant := range o.tenants {
		all = append(all, &metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: corev1.SchemeGroupVersion.String(), Kind: "Namespace"},
			ObjectMeta: metav1.ObjectMeta{Name: tenant.Name},
		})
	}
	return all
}

func objects[T client.Object](typed []T) (all []client.Object) {
	for _, obj := range typed {
		all = append(all, obj)
	}
	return all
}

// YAML returns objects as one file.
func YAML(objects []client.Object) (file []byte, _ error) {
	for _, obj := range objects {
		document, err := yaml.Marshal(obj)
		if err != nil {
			return nil, err
		}
		file = append(append(file, "---\n"...), document...)
	}
	return file, nil
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}
