package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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
	sets     []*v1alpha1.SyncSet
	syncs    []*v1alpha1.Sync
}

// NewOutput returns an empty Output whose names end in suffix.
func NewOutput(namespace, suffix, local string) *Output {
	names := &names{suffix: suffix, taken: sets.New[Ref]()}
	return &Output{Namespace: namespace, Secrets: newSecrets(names), local: local, names: names}
}

// Cluster returns the selector of one cluster. The first call for a name gives it its labels.
func (o *Output) Cluster(name string, labels map[string]string) metav1.LabelSelector {
	if !slices.ContainsFunc(o.clusters, func(c *v1alpha1.SpokeCluster) bool { return c.Name == name }) {
		cluster := &v1alpha1.SpokeCluster{TypeMeta: typeMeta("SpokeCluster"), ObjectMeta: metav1.ObjectMeta{Name: name, Labels: maps.Clone(labels)}}
		metav1.SetMetaDataLabel(&cluster.ObjectMeta, clusterLabel, name)
		// These are as `nave join` sets them, so that applying the output changes only labels.
		if cluster.Spec.Local = name == o.local; !cluster.Spec.Local {
			cluster.Spec.KubeconfigRef = &v1alpha1.KubeconfigRef{Namespace: o.Namespace, Name: name}
		}
		o.clusters = append(o.clusters, cluster)
	}
	return metav1.LabelSelector{MatchLabels: map[string]string{clusterLabel: name}}
}

// Tenant adds one, and returns its namespace. It will be allowed the hosts that its Syncs name.
func (o *Output) Tenant(old Ref, spec v1alpha1.TenantSpec) string {
	o.names.taken.Insert(Ref{Kind: "Tenant", Name: o.Namespace})
	name := o.names.claim("Tenant", "", old)
	o.tenants = append(o.tenants, &v1alpha1.Tenant{TypeMeta: typeMeta("Tenant"), ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
	return name
}

// Source adds a source that has only a spec, unless the namespace has its like.
func (o *Output) Source(namespace string, old Ref, source v1alpha1.Source) v1alpha1.SourceRef {
	kind := string(source.View().Ref.Kind)
	source.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	source.SetNamespace(namespace)
	if !slices.ContainsFunc(o.sources, func(have v1alpha1.Source) bool {
		source.SetName(have.GetName())
		return equality.Semantic.DeepEqual(have, source)
	}) {
		source.SetName(o.names.claim(kind, namespace, old))
		o.sources = append(o.sources, source)
	}
	ref := source.View().Ref
	if ref.Kind == v1alpha1.GitSourceKind {
		ref.Kind = ""
	}
	return ref
}

// NewSync returns a Sync with a free name, which is not yet part of the Output.
func (o *Output) NewSync(namespace string, old Ref) *v1alpha1.Sync {
	return &v1alpha1.Sync{TypeMeta: typeMeta("Sync"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: o.names.claim("Sync", namespace, old)}}
}

// AddSync adds the Sync of a Subject, unless that was dropped or a hub would refuse the Sync.
func (o *Output) AddSync(s *Subject, sync *v1alpha1.Sync) {
	if sync.Spec.Suspend = s.grave; o.admits(s, sync, sync.Spec.SourceRef) {
		o.syncs = append(o.syncs, sync)
	}
}

// AddSet is AddSync for a SyncSet.
func (o *Output) AddSet(s *Subject, namespace string, spec v1alpha1.SyncSetSpec) {
	spec.Template.Spec.Suspend = s.grave
	meta := metav1.ObjectMeta{Namespace: namespace, Name: o.names.claim("SyncSet", namespace, s.Ref)}
	if set := (&v1alpha1.SyncSet{TypeMeta: typeMeta("SyncSet"), ObjectMeta: meta, Spec: spec}); o.admits(s, set, spec.SourceRef(), spec.Template.Spec.SourceRef) {
		o.sets = append(o.sets, set)
	}
}

func (o *Output) admits(s *Subject, obj client.Object, sources ...v1alpha1.SourceRef) bool {
	objects := []client.Object{obj}
	for _, ref := range sources {
		if source := o.source(obj.GetNamespace(), ref); source != nil {
			objects = append(objects, source)
		}
	}
	for _, obj := range objects {
		if data, err := json.Marshal(obj); !s.dropped {
			if err = cmp.Or(err, preview.Admit(data)); err != nil {
				s.Drop("", "a hub would refuse the translation: "+o.Secrets.Mask(err.Error()))
			}
		}
	}
	return !s.dropped
}

func (o *Output) source(namespace string, ref v1alpha1.SourceRef) v1alpha1.Source {
	for _, source := range o.sources {
		if source.GetNamespace() == namespace && source.View().Ref.Is(ref) {
			return source
		}
	}
	return nil
}

// Empty reports whether nothing would be delivered.
func (o *Output) Empty() bool { return len(o.syncs)+len(o.sets) == 0 }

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
	var namespaces []client.Object
	for _, tenant := range o.tenants {
		namespaces = append(namespaces, &metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: corev1.SchemeGroupVersion.String(), Kind: "Namespace"},
			ObjectMeta: metav1.ObjectMeta{Name: tenant.Name},
		})
	}
	return slices.Concat(objects(o.clusters), namespaces, objects(o.tenants), objects(o.sources), objects(o.sets), objects(o.syncs))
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
