package flux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

var (
	ownWay   = importer.Minor("Nave applies, waits and retries in one way; rollout.onFailure: Rollback returns to the last healthy release")
	hooksRun = importer.Blocking("Nave runs the chart's hooks")
	crdsGo   = importer.Blocking("Nave applies the chart's crds/; leave them out with a patch if something else delivers them")

	releaseLosses = with(commonLosses, importer.Losses{
		"install": ownWay, "upgrade": ownWay, "rollback": ownWay, "waitStrategy": ownWay, "persistentClient": ownWay,
		"install.disableHooks": hooksRun, "upgrade.disableHooks": hooksRun, "install.skipCRDs": crdsGo, "install.crds": crdsGo,

		"upgrade.preserveValues": importer.Blocking("values of earlier revisions are lost; compare with helm get values"),
		"upgrade.force":          importer.Minor(`a change to an immutable field fails, unless the object has nave.dev/recreate: "true"`),
		"uninstall":              importer.Minor("deleting a Sync waits for an approval, and nave delete has --orphan and --no-hooks"),
		"test":                   importer.Minor("Nave runs no test hooks"),
		"maxHistory":             importer.Minor("Nave keeps its own releases"),
		"postRenderStrategy":     importer.Minor("patches apply to hooks too"),
		"chart.metadata":         importer.Minor("Nave makes no HelmChart"),
		"chart.spec.valuesFiles": importer.Blocking("Nave reads values files from a source, and not from within a chart; copy them there"),
	})
)

func (t *translator) helmRelease(obj *unstructured.Unstructured) *unit {
	u := t.begin(obj)
	f, spec := u.Spec, &u.spec
	spec.Helm = &v1alpha1.Helm{ReleaseName: releaseName(u.Subject)}
	if f.At("chartRef").Exists() {
		t.chartByReference(u, reference(u.Subject, f.At("chartRef"), ""))
	} else {
		t.chartByName(u, f.At("chart.spec"))
	}
	u.release.Cluster = u.cluster
	u.release.Ref = importer.Ref{Namespace: cmp.Or(f.At("storageNamespace").Text(), u.Namespace), Name: spec.Helm.ReleaseName}
	if len(validation.IsDNS1123Subdomain(u.release.Name))+len(validation.IsDNS1123Label(u.release.Namespace)) > 0 {
		u.Drop("", "its release has no valid name or namespace")
	}
	if u.Dropped() {
		return u
	}
	spec.TargetNamespace, spec.CreateNamespace = cmp.Or(f.At("targetNamespace").Text(), u.Namespace), f.At("install.createNamespace").Bool()
	if crds := f.At("install.crds"); crds.Peek() != "Skip" {
		crds.Skip()
	}
	for _, renderer := range f.At("postRenderers").Items() {
		spec.Patches = append(spec.Patches, t.Output.Patches(u.Subject, renderer.At("kustomize.patches"))...)
		spec.Images = append(spec.Images, importer.Read[[]v1alpha1.Image](renderer.At("kustomize.images"))...)
	}
	spec.Patches = append(spec.Patches, t.commonMetadata(u)...)
	if f.At("upgrade.crds").Text() != "CreateReplace" {
		u.Lose("upgrade.crds", importer.Minor("Nave keeps the CRDs in a chart's crds/ up to date"))
	}
	spec.Drift.Ignore = ignoreRules(u, f.At("driftDetection.ignore"))
	if f.At("driftDetection.mode").Text() != "enabled" {
		spec.Drift.Mode = v1alpha1.DriftReport // Flux has left these objects to whoever changes them.
	}
	u.release.Last = t.lastRevision(u)
	u.holds.objects = u.release.Last.Objects()
	t.Output.SetValues(u.Subject, u.namespace, spec.Helm, t.values(u), u.release.Last.Secrets())
	u.LoseUnread(releaseLosses)
	if !u.Dropped() {
		u.sync = t.Output.NewSync(u.namespace, u.Ref)
	}
	return u
}

// releaseName returns the name that Flux gives the release.
func releaseName(s *importer.Subject) string {
	name := s.Name
	if namespace := s.Spec.At("targetNamespace").Text(); namespace != "" {
		name = namespace + "-" + name
	}
	// Helm takes 53 characters, so Flux ends a longer name in 12 digits of its hash.
	name = cmp.Or(s.Spec.At("releaseName").Text(), name)
	if len(name) > 53 {
		sum := sha256.Sum256([]byte(name))
		return fmt.Sprintf("%s-%x", name[:40], sum[:6])
	}
	return name
}

func (t *translator) chartByName(u *unit, f importer.Field) {
	ref, name, version := reference(u.Subject, f.At("sourceRef"), ""), f.At("chart").Text(), cmp.Or(f.At("version").Text(), "*")
	interval, revisions := duration(f.At("interval")), f.At("reconcileStrategy").Text() == "Revision"
	if ref.Kind != "HelmRepository" {
		t.chartInFiles(u, ref, name, revisions)
		for _, file := range importer.Read[[]string](f.At("valuesFiles")) {
			// Flux counts from the source's root.
			relative, _ := filepath.Rel(path.Join("/", u.spec.Path), path.Join("/", file))
			u.spec.Helm.ValuesFiles = append(u.spec.Helm.ValuesFiles, filepath.ToSlash(relative))
		}
		if files := u.spec.Helm.ValuesFiles; len(files) > 0 && !slices.Contains(files, "values.yaml") {
			u.Lose("chart.spec.valuesFiles", importer.Blocking("in Flux they replace the chart's values.yaml, and in Nave they are merged over it"))
		}
		if f.At("ignoreMissingValuesFiles").Bool() {
			u.spec.Helm.IgnoreMissingValuesFiles = new(true)
		}
		return
	}
	s := t.sources.find(u, ref)
	if s == nil {
		return
	}
	s.Spec.At("type").Skip()
	repository := t.sources.oci(s, u.namespace)
	repository.Verify, repository.Interval = t.sources.cosign(u.Subject, f.At("verify"), u.namespace), cmp.Or(interval, repository.Interval)
	u.useChart(s, repository, name, version)
}

func (t *translator) chartInFiles(u *unit, ref importer.Ref, folder string, revisions bool) {
	switch {
	case t.sources.files(u, ref, folder) == nil:
	case strings.HasSuffix(folder, ".tgz"):
		u.Drop("chart", "Nave reads no packaged chart from a source; unpack it")
	case revisions:
		u.adoptVersion("chart")
	default:
		u.Lose("chart", importer.Minor("each commit to the chart is delivered, also without a new version"))
	}
}

func (t *translator) chartByReference(u *unit, ref importer.Ref) {
	if ref.Kind != "OCIRepository" {
		t.chartInFiles(u, ref, ".", true)
		return
	}
	s := t.sources.find(u, ref)
	if s == nil {
		return
	}
	s.Spec.At("layerSelector").Skip()
	repository := t.sources.oci(s, u.namespace)
	at := ptr.Deref(repository.Ref, v1alpha1.OCIRef{})
	// A registry's tags have no plus sign.
	version := cmp.Or(at.SemVer, strings.ReplaceAll(s.Spec.At("ref.tag").Text(), "_", "+"))
	if _, err := semver.NewConstraint(version); err != nil {
		u.Drop("chartRef", "Nave needs a chart's version or a range, which "+ref.String()+" does not give")
		return
	}
	url, name := path.Split(repository.URL)
	repository.URL = strings.TrimSuffix(url, "/")
	u.useChart(s, repository, name, version)
	u.spec.Helm.Chart.Digest = at.Digest
	u.adoptVersion("chartRef")
}

// adoptVersion keeps the digest that Flux has added to the chart's version, which only a cluster knows.
func (u *unit) adoptVersion(field string) {
	if history := importer.NewField(u.Object.Object).At("status.history").Items(); len(history) > 0 {
		u.spec.Helm.AdoptedVersion = history[0].At("chartVersion").Text()
	} else {
		u.Lose(field, importer.Minor("Flux adds a digest to the chart's version, so Pods that bear that are replaced once unless you import from the cluster"))
	}
}

func (u *unit) useChart(s *importer.Subject, repository v1alpha1.OCISourceSpec, name, version string) {
	chart := &v1alpha1.HelmChart{
		URL: repository.URL, Name: name, Version: version,
		SecretRef: repository.SecretRef, CloudIdentity: repository.CloudIdentity, Verify: repository.Verify,
	}
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	if ranged := err != nil; ranged && repository.Interval.Duration > 0 {
		chart.Interval = &repository.Interval
	}
	u.spec.Helm.Chart = chart
	u.checkLogin(s, chart.SecretRef)
	if s.Spec.At("suspend").Bool() {
		s.Lose("suspend", importer.Blocking("it is suspended in Flux, and Nave would fetch what is newest"))
	}
	s.LoseUnread(sourceLosses)
	u.Needs(s)
}
