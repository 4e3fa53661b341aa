package render_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/nave-gitops/nave/source/render"
)

func TestPlainFolderIsScanned(t *testing.T) {
	result := mustRender(t, files{
		"app/a.yaml":                configMap("a"),
		"app/deep/er/b.YML":         configMap("b"),
		"app/c.Json":                `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}`,
		"app/notes.txt":             "{",
		"app/.hidden/x.yaml":        configMap("hidden"),
		"app/.gitlab-ci.yml":        "stages: [test]",
		"app/one/kustomization.yml": "resources: [d.yaml]\nnameSuffix: '1'",
		"app/one/d.yaml":            configMap("d"),
		"app/one/unused.yaml":       "{",
		"app/two/Kustomization":     "configMapGenerator: [{name: e, options: {disableNameSuffixHash: true}}]",
		"app/x/Kustomization.YAML":  "resources: [f.yaml]\nnameSuffix: '3'",
		"app/x/f.yaml":              configMap("f"),
	}.snapshot(), app)
	wantNames(t, result, "a", "b", "c", "d1", "e", "f3")
	if !result.Plain {
		t.Error("the folder does not count as plain")
	}
}

func TestAnyLegalNameIsRendered(t *testing.T) {
	f := files{}
	var want []string
	for i, name := range []string{"a b", "ü 世", "-x", "#x", "a: b", "a..b", "me@host/x/y", "github.com/x/y", "http:/x", "[*]?", `a\b`, "a\nb", "it's", "0"} {
		f["app/"+name+".yaml"] = configMap(fmt.Sprintf("f%02d", i))
		f["app/"+name+"/kustomization.yaml"] = "resources: [k.yaml]"
		f["app/"+name+"/k.yaml"] = configMap(fmt.Sprintf("f%02dk", i))
		want = append(want, fmt.Sprintf("f%02d", i), fmt.Sprintf("f%02dk", i))
	}
	wantNames(t, mustRender(t, os.DirFS(f.workingTree(t)), app), want...)
}

func TestExcludeLeavesOutFilesAndFolders(t *testing.T) {
	tree := files{"app/a.yaml": configMap("a"), "app/sub/a.yaml": configMap("sub-a"), "app/sub/in/b.yaml": configMap("b")}.snapshot()
	for glob, want := range map[string][]string{
		"a.yaml":     {"b"},
		"./a.yaml":   {"b", "sub-a"},
		"/a.yaml":    {"b", "sub-a"},
		"sub/*.yaml": {"a", "b"},
		"sub/**":     {"a"},
		"in/":        {"a", "sub-a"},
		"{b,c}.*":    {"a", "sub-a"},
		"app":        {"a", "b", "sub-a"},
	} {
		t.Run(glob, func(t *testing.T) {
			wantNames(t, mustRender(t, tree, render.Input{Path: "app", Exclude: []string{glob}}), want...)
		})
	}
	wantPrefix(t, mustRefuse(t, tree, render.Input{Path: "app", Exclude: []string{"[a"}}, render.Limits{}), `app: exclude "[a" is not a valid glob`)
}

func TestWhatIsNoManifestFailsUntilExcluded(t *testing.T) {
	for name, c := range map[string]struct{ file, content, exclude, want string }{
		"values":        {"values.yaml", "# Helm\nreplicas: 2", "values.yaml", "app/values.yaml:2: not a Kubernetes object: it has no kind (if the file is no manifest, add it to exclude)"},
		"playbook":      {"ci/run.yml", "- hosts: all", "ci", "app/ci/run.yml:1: not a Kubernetes object"},
		"mistyped kind": {"web.yaml", configMap("b") + "---\napiVersion: apps/v1\nknid: Deployment\nmetadata: {name: web}", "web.*", "app/web.yaml:6: not a Kubernetes object: it has no kind"},
		"mistyped list": {"l.yaml", "apiVersion: v1\nkind: List\nitmes: []", "l.*", "app/l.yaml:1: List has no metadata.name"},
		"renamed":       {"kustomisation.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: k}", "kus*", "app/kustomisation.yaml:1: is a kustomization under another name"},
		"component":     {"c/kustomization.yaml", "kind: Component\nresources: []", "c", "app/c/kustomization.yaml: a plain folder cannot use a Component"},
		"chart":         {"c/Chart.yaml", "name: c", "c", "app/c/Chart.yaml: a plain folder cannot hold a Helm chart; exclude it"},
		"submodule":     {"vendor", submodule, "vendor", "app/vendor: is a Git submodule"},
		"broken link":   {"latest", link + "gone", "latest", "app/latest: is a symbolic link to something that does not exist"},
	} {
		t.Run(name, func(t *testing.T) {
			tree := files{"app/a.yaml": configMap("a"), "app/" + c.file: c.content}.snapshot()
			wantPrefix(t, mustRefuse(t, tree, app, render.Limits{}), c.want)
			wantNames(t, mustRender(t, tree, render.Input{Path: "app", Exclude: []string{c.exclude}}), "a")
		})
	}
}

func TestLinksThatMultiplyPathsDoNotStallTheScan(t *testing.T) {
	f := files{"app/start": link + "../0", "40/README.md": ""}
	for i := range 40 {
		f[fmt.Sprintf("%d/a", i)], f[fmt.Sprintf("%d/b", i)] = fmt.Sprint(link, "../", i+1), fmt.Sprint(link, "../", i+1)
	}
	for i := range 500 {
		f[fmt.Sprintf("40/%d.md", i)] = ""
	}
	wantPrefix(t, mustRefuse(t, f.snapshot(), app, render.Limits{}), "app: holds more than 200000 files and folders")
}

func TestExcludeIsRefusedWhereItWouldDoNothing(t *testing.T) {
	for _, tree := range []files{chartOf(configMap("a")), {"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": configMap("a")}} {
		message := mustRefuse(t, tree.snapshot(), render.Input{Path: "app", Exclude: []string{"a.yaml"}}, render.Limits{})
		if !strings.Contains(message, "exclude is for plain folders") {
			t.Error(message)
		}
	}
}

func TestAPlainFoldersValuesAreThoseThatKubectlReads(t *testing.T) {
	text := configMap("a") + `values: [2024-03-01, 2024-03-01 10:00:00, 2024-03-01T10:00:00+02:00, "2024-03-01", &day 2001-1-2, *day,
  yes, No, on, "off", y, !!str yes, 0644, 0o17, 0x1F, 0b11, 1_000, 1e3, 1.50, +1, "08", 12:30, ~, True, {annotations: {day: 2024-03-01}}]
`
	var want map[string]any
	if err := yaml.Unmarshal([]byte(text), &want); err != nil {
		t.Fatal(err)
	}
	wantField(t, mustRender(t, files{"app/a.yaml": text}.snapshot(), app).Objects[0], want["values"], "values")
}

func TestAWordStaysTextWhereOnlyTextFits(t *testing.T) {
	result := mustRender(t, files{"app/a.yaml": configMap("y") + "data: {debug: on}\nimmutable: yes\n"}.snapshot(), app)
	wantNames(t, result, "y")
	wantField(t, result.Objects[0], "on", "data", "debug")
	wantField(t, result.Objects[0], true, "immutable")
}

func TestAHookWithOnlyAGenerateNameGetsALastingName(t *testing.T) {
	job := func(annotation string) string {
		return "---\napiVersion: batch/v1\nkind: Job\nmetadata: {generateName: migrate-, annotations: {" + annotation + "}}\n"
	}
	hooks := job("argocd.argoproj.io/hook: PreSync") + job("argocd.argoproj.io/hook: PostSync") + job("helm.sh/hook: pre-install")
	for name, tree := range map[string]files{
		"plain":     {"app/a.yaml": hooks},
		"kustomize": {"app/a.yaml": hooks, "app/kustomization.yaml": "resources: [a.yaml]"},
		"chart":     {"app/templates/a.yaml": job("argocd.argoproj.io/hook: PreSync"), "app/Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}"},
	} {
		in := render.Input{Path: "app", ReleaseName: "a"}
		first := mustRender(t, tree.snapshot(), in)
		for _, obj := range first.Objects {
			if !strings.HasPrefix(obj.GetName(), "migrate-") || obj.GetGenerateName() != "" {
				t.Errorf("%s: the name is %q, and the generateName %q", name, obj.GetName(), obj.GetGenerateName())
			}
		}
		if want := strings.Count(tree["app/a.yaml"]+tree["app/templates/a.yaml"], "kind:"); len(first.Objects) != want {
			t.Errorf("%s: %d objects, want %d", name, len(first.Objects), want)
		}
		wantNames(t, mustRender(t, tree.with(files{"README.md": "x"}).snapshot(), in), names(first)...)
	}
}
