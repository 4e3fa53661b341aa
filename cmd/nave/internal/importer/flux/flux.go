// Package flux translates Flux's Kustomizations and HelmReleases, with their sources.
package flux

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer/helm"
)

const (
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
)

// Tool is the importer.
var Tool = importer.Tool{
	Name: "Flux",
	Kinds: []schema.GroupKind{
		{Group: kustomizeGroup, Kind: "Kustomization"},
		{Group: helmGroup, Kind: "HelmRelease"},
		{Group: sourceGroup, Kind: "GitRepository"},
		{Group: sourceGroup, Kind: "OCIRepository"},
		{Group: sourceGroup, Kind: "HelmRepository"},
		{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"},
		{Group: "notification.toolkit.fluxcd.io", Kind: "Alert"},
		{Group: "notification.toolkit.fluxcd.io", Kind: "Receiver"},
		{Group: "image.toolkit.fluxcd.io", Kind: "ImageUpdateAutomation"},
		{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"},
	},
	Controllers: partOfLabel + "=flux",
	Translate:   translate,
}

// untranslated are the kinds that are only named, with what to do about them.
var untranslated = [][2]string{
	{"Alert", "nobody is told of failures; set commitStatus on the GitSource, and install Nave's alerts"},
	{"Receiver", "sources are only polled until they have a webhookSecretRef"},
	{"ImageUpdateAutomation", "Nave writes nothing to Git; keep Flux's image controllers, or let CI commit the tags"},
	{"ResourceSet", "it would undo the handover of what it generates; write a SyncSet, and suspend it"},
}

// A unit is a Kustomization or a HelmRelease.
type unit struct {
	*importer.Subject
	// cluster is the one that it is applied to. Namespace is that on the hub, and spec that of its Sync.
	cluster, namespace string
	// tenant says that the namespace is a tenant's.
	tenant bool
	spec   v1alpha1.SyncSpec
	// sync is nil if it has none.
	sync *v1alpha1.Sync

	// parent is the Kustomization that applies it.
	parent    importer.Ref
	dependsOn []importer.Ref
	// waits says that it is Ready only once the units that it applies are.
	waits bool
	holds contents
	// misread says that the units in its files are not as it would apply them.
	misread bool
	// release is the Helm release of a HelmRelease.
	release helm.Record
}

type translator struct {
	*importer.Job
	sources    *sources
	identities *identities
	// parents are those of the units that were found in a Kustomization's files.
	parents map[importer.Ref]*unit
}

func translate(ctx context.Context, job *importer.Job) error {
	t := &translator{job, &sources{job}, newIdentities(job), map[importer.Ref]*unit{}}
	var units []*unit
	for done := map[importer.Ref]bool{}; ; {
		pending := t.pending(done)
		if len(pending) == 0 {
			break
		}
		for _, obj := range pending {
			u, err := t.kustomization(ctx, obj)
			if err != nil {
				return err
			}
			units, done[u.Ref] = append(units, u), true
		}
	}
	for _, obj := range job.Catalog.All("HelmRelease") {
		units = append(units, t.helmRelease(obj))
	}
	g := newGraph(units)
	for _, u := range units {
		if u.sync != nil {
			u.sync.Spec = u.spec
			u.sync.Spec.DependsOn = g.dependencies(u, job.Output.Namespace)
			job.Output.AddSync(u.Subject, u.sync)
			job.Output.Expect(u.cluster, u.holds.objects...)
		}
	}
	for _, kind := range untranslated {
		for _, obj := range job.Catalog.All(kind[0]) {
			job.Report.Subject(obj).Drop("", kind[1])
		}
	}
	job.Handover = handover(job, g.parentsFirst())
	return nil
}

// pending returns the Kustomizations to translate next. One whose source is missing waits, since another may apply that.
func (t *translator) pending(done map[importer.Ref]bool) []*unstructured.Unstructured {
	all := slices.DeleteFunc(t.Catalog.All("Kustomization"), func(obj *unstructured.Unstructured) bool { return done[importer.RefOf(obj)] })
	ready := slices.DeleteFunc(slices.Clone(all), func(obj *unstructured.Unstructured) bool {
		s := t.Report.Subject(obj)
		ref, _, err := t.sources.locate(reference(s, s.Spec.At("sourceRef"), ""), s.Spec.At("path").Text())
		return err != nil || t.sources.object(ref) == nil
	})
	if len(ready) == 0 {
		return all
	}
	return ready
}

// reference reads one to an object of some kind, unless it names its own.
func reference(s *importer.Subject, f importer.Field, kind string) importer.Ref {
	f.At("apiVersion").Skip()
	return importer.Ref{Kind: cmp.Or(f.At("kind").Text(), kind), Namespace: cmp.Or(f.At("namespace").Text(), s.Namespace), Name: f.At("name").Text()}
}

// begin reads what both kinds have in common.
func (t *translator) begin(obj *unstructured.Unstructured) *unit {
	s := t.Report.Subject(obj)
	u := &unit{Subject: s, cluster: t.identities.cluster(s)}
	u.namespace, u.spec.ClusterSelector = t.identities.namespace(s, u.cluster), t.Output.Cluster(u.cluster, nil)
	u.tenant = u.namespace != t.Output.Namespace
	u.parent = importer.Ref{Kind: "Kustomization", Namespace: obj.GetLabels()[kustomizeGroup+"/namespace"], Name: obj.GetLabels()[kustomizeGroup+"/name"]}
	if parent := t.parents[s.Ref]; parent != nil {
		u.parent = parent.Ref
		if parent.misread {
			s.Lose("", importer.Blocking(parent.String()+" changes it in a way that is not carried over; import from the cluster"))
		}
	}
	for _, dependency := range s.Spec.At("dependsOn").Items() {
		u.dependsOn = append(u.dependsOn, reference(s, dependency, s.Kind))
	}
	if s.Spec.At("suspend").Bool() {
		s.Lose("suspend", importer.Blocking("it is suspended in Flux"))
	}
	u.spec.Health = v1alpha1.HealthSettings{
		Timeout: duration(s.Spec.At("timeout")), Rules: importer.Read[[]v1alpha1.HealthRule](s.Spec.At("healthCheckExprs")),
	}
	return u
}

// commonLosses are those of both kinds.
var commonLosses = importer.Losses{
	"interval":            importer.Minor("Nave watches for drift, and needs none"),
	"dependsOn.readyExpr": importer.Minor("a dependency counts as ready when its objects are healthy"),
}
