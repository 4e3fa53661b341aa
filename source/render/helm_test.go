package render_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
)

// chartFile is three lines long.
func chartFile(name, version string) string {
	return fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version)
}

// chartOf is a repository with a chart of one template in app.
func chartOf(template string) files {
	return files{"app/Chart.yaml": chartFile("shop", "1.0.0"), "app/templates/a.yaml": template}
}

// showing is a ConfigMap with the result of an expression, which is on line 5.
func showing(name, expression string) string {
	return configMap(name) + "data: {shown: {{ " + expression + " | toString | quote }}}\n"
}

func wantShown(t *testing.T, result render.Result, want ...string) {
	t.Helper()
	var got []string
	for _, o := range result.Objects {
		shown, _, _ := unstructured.NestedString(o.Object, "data", "shown")
		got = append(got, shown)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("shown (-want +got):\n%s", diff)
	}
}

func withValues(values string, valuesFiles ...string) render.Input {
	return render.Input{Path: "app", Helm: &v1alpha1.Helm{ValuesFiles: valuesFiles, Values: &runtime.RawExtension{Raw: []byte(values)}}}
}

// packed returns the archive of a chart that shows its version and .Values.a.
func packed(t *testing.T, name, version string, more files) string {
	t.Helper()
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(zipped)
	all := files{
		"Chart.yaml":       chartFile(name, version),
		"values.yaml":      "a: default",
		"templates/a.yaml": showing("{{ .Chart.Name }}", `print .Chart.Version " " .Values.a`),
	}.with(more)
	var err error
	for _, file := range slices.Sorted(maps.Keys(all)) {
		err = errors.Join(err, archive.WriteHeader(&tar.Header{Name: name + "/" + file, Size: int64(len(all[file]))}))
		_, written := archive.Write([]byte(all[file]))
		err = errors.Join(err, written)
	}
	if err := errors.Join(err, archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

// A shelf adds archives to a world. Their keys are "repository name version".
type shelf struct {
	world
	charts files
}

func (s shelf) Chart(_ context.Context, repository, name, version string) ([]byte, error) {
	if archive, ok := s.charts[repository+" "+name+" "+version]; ok {
		return []byte(archive), nil
	}
	return nil, errAbsent
}

func TestLaterValuesWin(t *testing.T) {
	tree := chartOf(showing("{{ .Release.Name }}", "toJson .Values")).with(files{
		"app/values.yaml": "{a: chart, b: chart, c: chart, d: chart, gone: chart}",
		"app/one.yaml":    "{b: one, c: one, d: one}",
		"envs/two.yaml":   "{c: two, d: two, gone: null}",
	}).snapshot()
	in := withValues(`{"d": "${vars.x}"}`, "one.yaml", "../envs/two.yaml")
	in.ReleaseName = "default"
	result := mustRender(t, tree, in)
	wantShown(t, result, `{"a":"chart","b":"one","c":"two","d":"${vars.x}"}`)
	wantNames(t, result, "default")
	if result.Plain {
		t.Error("a chart counts as a plain folder")
	}
	in.Helm.ReleaseName = "given"
	wantNames(t, mustRender(t, tree, in), "given")
}

func TestAChartFromARepositoryTakesValuesFromThePath(t *testing.T) {
	in := withValues("{}", "prod.yaml")
	in.Helm.Chart = &v1alpha1.HelmChart{URL: "oci://h.test/c", Name: "db", Version: "1.2.3"}
	in.Remotes = shelf{charts: files{"oci://h.test/c db 1.2.3": packed(t, "db", "1.2.3", nil), "oci://h.test/c db 2.0.0": "<html>"}}
	tree := files{"app/prod.yaml": "a: prod", "app/kustomization.yaml": "not read"}.snapshot()
	wantShown(t, mustRender(t, tree, in), "1.2.3 prod")

	in.Helm.Chart.Version = "2.0.0"
	wantPrefix(t, mustRefuse(t, tree, in, render.Limits{}), "db.tgz: is not a chart's archive")
}

func TestMissingDependenciesAreFetchedAtTheirLockedVersions(t *testing.T) {
	tree := files{
		"app/Chart.yaml": chartFile("shop", "1.0.0") + `dependencies:
- {name: a, version: ^1, repository: "https://h.test"}
- {name: a, version: ^1, repository: "https://h.test", alias: twin}
- {name: b, version: ^2, repository: "https://h.test"}
- {name: c, version: ^1, repository: "https://h.test"}
- {name: d, version: ^1, repository: "file://../lib/d"}`,
		"app/values.yaml": "twin: {a: aliased}",
		"app/Chart.lock": `dependencies:
- {name: a, version: 1.1.0, repository: "https://h.test"}
- {name: b, version: 1.1.0, repository: "https://h.test"}`,
		"app/charts/c-1.0.0.tgz": packed(t, "c", "1.0.0", nil),
		"lib/d/Chart.yaml":       chartFile("d", "1.0.0") + `dependencies: [{name: e, version: 1.0.0, repository: "oci://h.test"}]`,
	}
	result := mustRender(t, tree.snapshot(), render.Input{Path: "app", Remotes: shelf{charts: files{
		"https://h.test a 1.1.0": packed(t, "a", "1.1.0", nil),
		"https://h.test b ^2":    packed(t, "b", "2.5.0", nil),
		"oci://h.test e 1.0.0":   packed(t, "e", "1.0.0", nil),
	}}})
	wantNames(t, result, "a", "b", "c", "e", "twin")
	wantShown(t, result, "1.1.0 default", "2.5.0 default", "1.0.0 default", "1.0.0 default", "1.1.0 aliased")
}

func TestIgnoredFilesAreNotRead(t *testing.T) {
	tree := chartOf(showing("a", `print (.Files.Get "conf/a.txt") (len .Files)`)).with(files{
		"app/.helmignore":         "*.md\nvendor/\nbroken\n",
		"app/README.md":           "one",
		"app/vendor":              submodule,
		"app/broken":              link + "/etc",
		"app/templates/.a.swp":    "{{",
		"app/templates/b/c.md":    "{{",
		"app/conf":                link + "../shared",
		"shared/a.txt":            "\uFEFFlinked ",
		"app/templates/NOTES.txt": "Thank you for installing {{ .Chart.Name }}: enjoy: it",
	})
	result := mustRender(t, tree.snapshot(), app)
	wantShown(t, result, "linked 2")
	if !result.Reads.Unchanged(tree.with(files{"app/README.md": "two", "app/NEWS.md": ""}).snapshot()) {
		t.Error("an ignored file causes a render")
	}
	for _, change := range []files{{"shared/a.txt": ""}, {"app/templates/new.yaml": ""}, {"app/.helmignore": ""}} {
		if result.Reads.Unchanged(tree.with(change).snapshot()) {
			t.Errorf("%v causes no render", change)
		}
	}
}

func TestObjectsLandInTheReleasesNamespaceUnlessTheyStateAnother(t *testing.T) {
	object := func(apiVersion, kind, name, rest string) string {
		return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s\n", apiVersion, kind, name, rest)
	}
	tree := chartOf(deployment +
		"---\n" + configMap("own") + "  namespace: {{ .Release.Namespace }}\n" +
		"---\n" + configMap("other") + "  namespace: kube-system\n" +
		object("v1", "Namespace", "jobs", "") +
		object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "binding", "subjects: [{kind: ServiceAccount, name: default, namespace: jobs}]") +
		object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "zones.a.test", "spec: {group: a.test, scope: Cluster, names: {kind: Zone}}") +
		object("a.test/v1", "Zone", "zone", "") + object("a.test/v1", "Record", "record", "")).snapshot()
	wantNames(t, mustRender(t, tree, app), "jobs", "zones.a.test", "binding", "default/own", "kube-system/other", "web", "record", "zone")

	result := mustRender(t, tree, render.Input{
		Path: "app", TargetNamespace: "shop", Images: []v1alpha1.Image{{Name: "web", NewTag: "2"}},
		Patches: []v1alpha1.Patch{
			{Patch: containerPatch},
			{Patch: configMap("own") + "data: {a: x}"},
			{Patch: configMap("own") + "  namespace: shop\ndata: {b: x}"},
		},
	})
	wantNames(t, result, "jobs", "zones.a.test", "binding", "kube-system/other", "shop/own", "shop/web", "shop/record", "zone")
	wantField(t, result.Objects[2], []any{map[string]any{"kind": "ServiceAccount", "name": "default", "namespace": "jobs"}}, "subjects")
	wantField(t, result.Objects[4], map[string]any{"a": "x", "b": "x"}, "data")
	wantField(t, result.Objects[5], map[string]any{"name": "web", "namespace": "shop"}, "metadata")
	if text := fmt.Sprint(result.Objects[5]); !strings.Contains(text, "web:2") || !strings.Contains(text, "proxy:2") {
		t.Errorf("the image or the patch is missing from %s", text)
	}
}

func TestCapabilitiesFollowTheVersion(t *testing.T) {
	tree := chartOf(showing("a", `list .Capabilities.KubeVersion.Version .Capabilities.KubeVersion.Minor`+
		` (.Capabilities.APIVersions.Has "policy/v1beta1/PodSecurityPolicy") (.Capabilities.APIVersions.Has "autoscaling/v2beta2")`+
		` (.Capabilities.APIVersions.Has "resource.k8s.io/v1") (.Capabilities.APIVersions.Has "a.test/v1")`)).snapshot()
	for version, want := range map[string]string{
		"v1.24.3":        "[v1.24.3 24 true true false true]",
		"1.33.1-eks-123": "[v1.33.1-eks-123 33 false false false true]",
		"v1.34.0":        "[v1.34.0 34 false false true true]",
	} {
		wantShown(t, mustRender(t, tree, render.Input{Path: "app", KubeVersion: version, Helm: &v1alpha1.Helm{APIVersions: []string{"a.test/v1"}}}), want)
	}
	wantPrefix(t, mustRefuse(t, tree, render.Input{Path: "app", KubeVersion: "new"}, render.Limits{}), `app/Chart.yaml: "new" is not a version`)

	limited := chartOf("").with(files{"app/Chart.yaml": chartFile("shop", "1.0.0") + "kubeVersion: '>=1.35'"}).snapshot()
	mustRender(t, limited, render.Input{Path: "app", KubeVersion: "v1.35.0-gke.1"})
	wantPrefix(t, mustRefuse(t, limited, render.Input{Path: "app", KubeVersion: "v1.34.9"}, render.Limits{}),
		"app/Chart.yaml: the chart needs Kubernetes >=1.35, not v1.34.9")
}

func TestTemplatesSeeNoClusterAndNoDNS(t *testing.T) {
	tree := chartOf(showing("a", `list (lookup "v1" "Secret" "a" "b") (getHostByName "localhost") .Release.IsInstall .Release.Revision`))
	wantShown(t, mustRender(t, tree.snapshot(), app), "[map[]  true 1]")
}

func TestMissingValuesFilesAreSkippedOnRequestAndNoticedWhenTheyCome(t *testing.T) {
	tree := chartOf(showing("a", ".Values.a")).with(files{"app/common.yaml": "a: common"})
	in := withValues("{}", "common.yaml", "eu/1.yaml")
	mustRefuse(t, tree.snapshot(), in, render.Limits{})
	in.Helm.IgnoreMissingValuesFiles = new(true)
	result := mustRender(t, tree.snapshot(), in)
	wantShown(t, result, "common")

	in.Helm.ValuesFiles = []string{"../envs/eu.yaml"}
	if mustRender(t, tree.snapshot(), in).Reads.Unchanged(tree.with(files{"envs/eu.yaml": "a: eu"}).snapshot()) {
		t.Error("the file's arrival would cause no render")
	}
	in.Helm.ValuesFiles = []string{"../../outside.yaml"}
	mustRefuse(t, tree.snapshot(), in, render.Limits{})
}

func TestTheFirstOfTwoCRDsOfOneNameCounts(t *testing.T) {
	crd := func(from string) string {
		return "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" +
			"metadata: {name: as.example.com, annotations: {from: " + from + "}}\n"
	}
	result := mustRender(t, chartOf("").with(files{
		"app/charts/one/Chart.yaml": chartFile("one", "1.0.0"), "app/charts/one/crds/a.yaml": crd("one"),
		"app/charts/two/Chart.yaml": chartFile("two", "1.0.0"), "app/charts/two/crds/a.yaml": crd("two"),
	}).snapshot(), app)
	wantNames(t, result, "as.example.com")
	wantField(t, result.Objects[0], "one", "metadata", "annotations", "from")
}
