package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/controllers/preview"
)

type texts = map[string]string

// newCheckout commits files to a repository that becomes the working directory. No hub can be found there.
func newCheckout(t *testing.T, files texts) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", os.DevNull)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	git(t, "init")
	commit(t, files)
}

func git(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// draft writes files, and removes those without content.
func draft(t *testing.T, files texts) {
	t.Helper()
	for name, content := range files {
		if content == "" {
			must(t, os.Remove(name))
			continue
		}
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func commit(t *testing.T, files texts) {
	t.Helper()
	draft(t, files)
	git(t, "add", "--all")
	git(t, "commit", "--allow-empty", "-m", "Change")
}

func offline(t *testing.T, args ...string) *invocation {
	t.Helper()
	return nave(t, append([]string{"diff", "-f", "hub", "--base", "HEAD"}, args...)...)
}

func (i *invocation) prints(code int, texts ...string) *invocation {
	i.t.Helper()
	return i.exits(code, i.stdout.String(), texts)
}

func syncText(name, more string) string {
	return fmt.Sprintf("---\n{apiVersion: nave.dev/v1alpha1, kind: Sync, metadata: {name: %[1]s, namespace: nave-system}, spec: {sourceRef: {name: fleet}, path: %[1]s, %s}}\n", name, more)
}

// clustersText has two clusters for dev, and the others for prod.
func clustersText(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "---\n{apiVersion: nave.dev/v1alpha1, kind: SpokeCluster, metadata: {name: c%02d, labels: {env: %s}}, spec: {kubeconfigRef: {name: k, namespace: ns}}}\n",
			i, map[bool]string{true: "dev", false: "prod"}[i < 2])
	}
	return b.String()
}

func mapText(name, value string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: shop}, data: {key: %q}}\n", name, value)
}

const everywhere = "clusterSelector: {}"

func TestDiffGroupsClustersAndNeedsNone(t *testing.T) {
	web := func(tag string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, labels: {host: '${cluster.name}'}}, spec: {template: {spec: {containers: [{name: web, image: 'r.test/web:" + tag + "'}]}}}}"
	}
	newCheckout(t, texts{
		"hub/clusters.yaml": clustersText(40),
		"hub/shop.yaml": syncText("shop", everywhere+", overrides: [{clusterSelector: {matchLabels: {env: dev}}, images: [{name: r.test/web, newTag: latest}]}], "+
			"rollout: {waves: [{name: canary, clusterSelector: {matchLabels: {env: dev}}, soak: 10m}, {name: prod, approval: true, maxConcurrent: 25%}]}"),
		"shop/web.yaml": web("1.4"),
	})
	offline(t).succeeds("No change")

	draft(t, texts{"shop/web.yaml": web("1.5")})
	offline(t).prints(1, "38 clusters: Deployment shop/web, image 1.4 to 1.5", "+      - image: r.test/web:1.5", "on 38 of 40 clusters", "canary  0/2", "soak 10m", "approval, 25% at a time")
	offline(t, "--summary", "--cluster", "c07").prints(1, "1 cluster: Deployment").omits("@@", "c08")
	offline(t, "--cluster", "c01").succeeds("No change")

	var report preview.Report
	offline(t, "-o", "json").prints(1, `"path": ".spec.template.spec.containers[name=web].image"`, `"from": "r.test/web:1.4"`, `"action": "Update"`).decode(&report)
	if sync := report.Syncs[0]; len(sync.Changes) != 1 || len(sync.Changes[0].Clusters) != 38 || len(sync.Waves) != 2 || len(sync.Waves[1].Clusters) != 38 {
		t.Errorf("got %+v", sync)
	}

	draft(t, texts{"shop/own.yaml": mapText("own", "${cluster.name}")})
	offline(t).prints(1, "37 clusters: ConfigMap shop/own, created: in 37 more ways")
}

func TestDiffForeseesWhatIsHeldOrLeftBehind(t *testing.T) {
	crd := "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.a.test, annotations: {nave.dev/prune: allow}}, spec: {group: a.test, names: {kind: %s}}}"
	for name, tt := range map[string]struct {
		change texts
		code   int
		want   []string
	}{
		"an empty render":          {texts{"one/many.yaml": "# none", "one/a.yaml": "", "one/ns.yaml": "", "one/mice.yaml": "", "one/geese.yaml": ""}, 1, []string{"the render is empty", "nave approve one -n nave-system"}},
		"a large prune":            {texts{"one/many.yaml": ""}, 1, []string{"7 to delete (7 held)", "more than 50% of the 11"}},
		"a small prune":            {texts{"one/a.yaml": ""}, 1, []string{"ConfigMap shop/a, deleted"}},
		"a broken sibling":         {texts{"one/a.yaml": "", "two/b.yaml": "a: ["}, 2, []string{"Sync two cannot be rendered", "RenderFailed: two/b.yaml"}},
		"a bad manifest":           {texts{"one/a.yaml": "", "one/x.yaml": strings.Replace(mapText("x", ""), "name: x", "name: x, annotations: {nave.dev/prune: never}", 1)}, 2, []string{"would fail", "ConfigMap shop/x could not be applied"}},
		"an unset variable":        {texts{"one/a.yaml": mapText("a", "${vars.none}")}, 2, []string{"3 clusters: VariableFailed"}},
		"a sibling's variable":     {texts{"one/a.yaml": "", "two/b.yaml": mapText("b", "${vars.none}")}, 2, []string{"ConfigMap shop/a, deleted"}},
		"a move to a refused Sync": {texts{"one/a.yaml": "", "two/a.yaml": mapText("a", "1"), "hub/two.yaml": syncText("two", everywhere+", health: {rules: [{apiVersion: v1, kind: Pod, current: '('}]}")}, 2, []string{"left on the cluster: another Sync wants it", "InvalidSpec"}},
		"a misspelt Secret":        {texts{"one/s.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringdata: {p: marker}}"}, 1, []string{"p: (hidden)"}},
		"another source":           {texts{"hub/two.yaml": strings.Replace(syncText("two", everywhere), "fleet", "other", 1)}, 1, []string{"Not previewed: its source changes from GitSource fleet to GitSource other"}},
		"a Namespace":              {texts{"one/ns.yaml": ""}, 1, []string{"Namespace shop, deletion held"}},
		"a CRD in use":             {texts{"one/mice.yaml": "", "one/geese.yaml": ""}, 1, []string{"geese.a.test, deleted", "mice.a.test, left on the cluster: objects that are to stay"}},
		"a move":                   {texts{"one/a.yaml": "", "two/a.yaml": mapText("a", "1")}, 1, []string{"ConfigMap shop/a, moved from Sync one", "changes 1 of 2 Syncs"}},
		"a conflict":               {texts{"two/a.yaml": mapText("a", "1")}, 2, []string{"in conflict: it belongs to Sync nave-system/one"}},
		"two new owners":           {texts{"one/n.yaml": mapText("n1", "1"), "two/n.yaml": mapText("n1", "2")}, 2, []string{"wanted by Sync nave-system/one", "wanted by Sync nave-system/two"}},
		"a shared Namespace":       {texts{"two/ns.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"}, 0, []string{"No change"}},
		"no pruning":               {texts{"one/a.yaml": "", "hub/one.yaml": syncText("one", everywhere+", prune: {enabled: false}")}, 1, []string{"left on the cluster: pruning is disabled"}},
		"one cluster leaves":       {texts{"hub/two.yaml": syncText("two", "clusterSelector: {matchLabels: {env: dev}}")}, 1, []string{"1 cluster: ConfigMap shop/b, deletion held", "lets 0 a day"}},
		"one cluster may leave":    {texts{"hub/two.yaml": syncText("two", "clusterSelector: {matchLabels: {env: dev}}, unselect: {maxClusters: 1}")}, 1, []string{"1 cluster: ConfigMap shop/b, deleted"}},
		"two clusters leave":       {texts{"hub/two.yaml": syncText("two", "clusterSelector: {matchLabels: {env: prod}}")}, 1, []string{"2 clusters: ConfigMap shop/b, deletion held", "unselect.maxClusters"}},
		"a Sync is deleted":        {texts{"hub/two.yaml": ""}, 1, []string{"3 clusters: ConfigMap shop/b, deletion held", "the Sync was deleted"}},
		"a cluster joins":          {texts{"hub/clusters.yaml": clustersText(4)}, 1, []string{"1 cluster: ConfigMap shop/b, created"}},
		"a lost dependency":        {texts{"two/b.yaml": mapText("b", "2"), "hub/two.yaml": syncText("two", everywhere+", dependsOn: [{name: db}]")}, 1, []string{"depends on Sync db, which does not exist"}},
	} {
		t.Run(name, func(t *testing.T) {
			var many strings.Builder
			for i := range 7 {
				many.WriteString(mapText(fmt.Sprint("m", i), "1"))
			}
			newCheckout(t, texts{
				"hub/clusters.yaml": clustersText(3), "hub/one.yaml": syncText("one", everywhere), "hub/two.yaml": syncText("two", everywhere),
				"one/a.yaml": mapText("a", "1"), "one/many.yaml": many.String(), "one/ns.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}",
				"one/mice.yaml": fmt.Sprintf(crd, "mice", "Mouse"), "one/geese.yaml": fmt.Sprintf(crd, "geese", "Goose"),
				"two/b.yaml": mapText("b", "1"), "two/mouse.yaml": "{apiVersion: a.test/v1, kind: Mouse, metadata: {name: m}}",
			})
			draft(t, tt.change)
			offline(t).prints(tt.code, tt.want...)
		})
	}
}

func TestDiffSaysThatASelectorSelectsNothing(t *testing.T) {
	newCheckout(t, texts{"hub/all.yaml": clustersText(1) + syncText("one", everywhere), "one/a.yaml": mapText("a", "1")})
	draft(t, texts{"hub/two.yaml": syncText("two", "clusterSelector: {matchLabels: {evn: dev}}"), "two/b.yaml": mapText("b", "1")})
	offline(t).warns("the clusterSelector of Sync nave-system/two selects no cluster")
}

func TestDiffSeesWhatAChangeMends(t *testing.T) {
	secret := "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {pin: %s}}"
	newCheckout(t, texts{
		"hub/all.yaml": clustersText(1) + syncText("one", everywhere) + syncText("two", everywhere) + syncText("broken", everywhere),
		"one/s.yaml":   fmt.Sprintf(secret, "1234"), "one/a.yaml": mapText("a", "1"), "two/a.yaml": mapText("a", "2"), "broken/b.yaml": "a: [",
	})
	draft(t, texts{"one/s.yaml": fmt.Sprintf(secret, "'1234'"), "one/a.yaml": "", "broken/b.yaml": mapText("b", "1")})
	offline(t, "one").prints(1, "Secret default/s, it could not be applied before", "ConfigMap shop/a, moved from Sync one, data.key 1 to 2").
		omits("1234", "shop/b").warns("Sync nave-system/broken may count as new, and no deletion")
}

func TestDiffFollowsAHubThatManagesItself(t *testing.T) {
	allowed := func(text string) string {
		return strings.Replace(text, "metadata: {", "metadata: {annotations: {nave.dev/prune: allow}, ", 1)
	}
	prod := "clusterSelector: {matchLabels: {env: prod}}"
	newCheckout(t, texts{
		"hub/all.yaml": clustersText(3) + syncText("root", "clusterSelector: {matchLabels: {env: hub}}") +
			"---\n{apiVersion: nave.dev/v1alpha1, kind: SpokeCluster, metadata: {name: hub, labels: {env: hub}}, spec: {local: true}}",
		"root/shop.yaml": syncText("shop", prod+", vars: {v: one}"), "shop/a.yaml": mapText("a", "${vars.v}"),
		"root/old.yaml": allowed(syncText("old", prod)), "old/o.yaml": mapText("o", "1"),
	})
	draft(t, texts{
		"root/shop.yaml": syncText("shop", prod+", vars: {v: two}"), "root/old.yaml": "",
		"root/new.yaml": syncText("new", prod), "new/b.yaml": mapText("b", "1"),
	})
	offline(t).prints(1, "ConfigMap shop/a, data.key one to two", "ConfigMap shop/b, created", "ConfigMap shop/o, deleted", "Sync nave-system/new, created")

	// The file says that the Sync goes, but its parent knows better.
	draft(t, texts{"root/shop.yaml": ""})
	offline(t, "-f", "root").prints(1, "Sync nave-system/shop, deletion held").omits("ConfigMap shop/a")
	draft(t, texts{"root/new.yaml": syncText("new", prod+", deletionPolicy: Keep")})
	offline(t).prints(2, "Sync new", "spec.deletionPolicy")
}

func TestDiffShowsThatASecretChangesButNoValue(t *testing.T) {
	encrypted := func(name string) string {
		data, err := os.ReadFile(filepath.Join("..", "..", "source", "sops", "testdata", "encrypted", name))
		must(t, err)
		return string(data)
	}
	first, second := encrypted("secret.yaml"), encrypted("again.yaml")
	chart := "apiVersion: v1\nkind: Secret\nmetadata: {name: made}\nstringData: {random: {{ randAlphaNum 9 | quote }}, given: {{ .Values.given }} }\n"
	newCheckout(t, texts{
		"hub/all.yaml":  clustersText(1) + syncText("sealed", everywhere+", decryption: {}") + syncText("chart", everywhere) + syncText("bare", everywhere),
		"sealed/s.yaml": first, "bare/a.yaml": mapText("a", "1"),
		"chart/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "chart/templates/s.yaml": chart, "chart/values.yaml": "given: markerone",
	})
	offline(t).succeeds("No change")
	draft(t, texts{"sealed/s.yaml": second, "chart/values.yaml": "given: markertwo"})
	for _, format := range []string{"text", "json", "markdown"} {
		offline(t, "-o", format).prints(1, "data.given changed (hidden)", "data.password changed (hidden)").omits("marker", "bWFya2Vy", "ENC[", "data.random", "age:")
	}
	draft(t, texts{"bare/s.yaml": strings.Replace(first, "name: db", "name: db\n    namespace: other", 1)})
	offline(t, "bare").prints(2, "DecryptionFailed", "has no spec.decryption")
}

func TestDiffRefusesWhatWouldPassForNoChange(t *testing.T) {
	newCheckout(t, texts{"hub/all.yaml": clustersText(1) + syncText("shop", everywhere), "shop/a.yaml": mapText("a", "1"), "alone.yaml": syncText("shop", everywhere)})
	for want, args := range map[string][]string{
		`no SpokeCluster "c9"`:              {"--cluster", "c9"},
		`no Sync named "shpo"`:              {"shpo"},
		`no commit "v9"`:                    {"--revision", "v9"},
		"-f none.yaml: there is no such":    {"-f", "none.yaml"},
		"no Sync uses the GitSource other":  {"--source", "other"},
		"Sync nave-system/shop is also in":  {"-f", "alone.yaml"},
		"--live compares with the clusters": {"--live"},
		"--kube-version must be":            {"--kube-version", "new"},
		"unknown flag":                      {"--nothing"},
	} {
		offline(t, args...).fails(2, want)
	}
	nave(t, "diff", "-f", "alone.yaml", "--base", "HEAD").fails(2, "there is no SpokeCluster")
	nave(t, "diff").fails(2, "no hub is configured")
	for want, text := range map[string]string{
		`unknown field "spec.pth"`:   syncText("b", everywhere+", pth: b"),
		"clusterSelector: Required":  syncText("b", "suspend: false"),
		`has no kind "sync"`:         strings.Replace(syncText("b", everywhere), "Sync", "sync", 1),
		"metadata.name: Invalid":     syncText("B", everywhere),
		"shop is also in":            strings.ReplaceAll(syncText("b", everywhere)+syncText("shop", everywhere), "\n", "\r"),
		"standard input: document 1": "a: [",
	} {
		startReading(t, strings.NewReader(text), "diff", "-f", "hub", "-f", "-", "--base", "HEAD").finish().fails(2, want)
	}
	t.Chdir(t.TempDir())
	offline(t).fails(2, "must run in a Git checkout")
}

func TestDiffReadsWhatACommitWouldHoldAndLeavesTheRepositoryAlone(t *testing.T) {
	newCheckout(t, texts{
		"shop/a.yaml": mapText("a", "1"), ".gitignore": "local.yaml\n", ".gitattributes": "*.txt text\n",
		"shop/made/kustomization.yaml": "configMapGenerator: [{name: made, files: [a.txt]}]", "shop/made/a.txt": "one\ntwo\n",
	})
	// An export that Git does not track stands for both commits.
	draft(t, texts{"hub/all.yaml": clustersText(1) + syncText("shop", everywhere), "shop/local.yaml": mapText("local", "1"), "shop/made/a.txt": "one\r\ntwo\r\n"})
	offline(t).succeeds("No change").warns("Git does not track hub")

	draft(t, texts{"lib/b.yaml": mapText("b", "1")})
	must(t, os.Symlink("../lib", "shop/lib"))
	before := git(t, "status", "--short") + git(t, "count-objects")
	t.Chdir("shop")
	nave(t, "diff", "-f", "../hub", "--base", "HEAD").prints(1, "1 to create", "ConfigMap shop/b")
	t.Chdir("..")
	if after := git(t, "status", "--short") + git(t, "count-objects"); after != before {
		t.Errorf("the repository has changed from\n%s\nto\n%s", before, after)
	}
	offline(t, "--revision", "HEAD").succeeds("No change")

	git(t, "add", "lib", "shop/lib")
	git(t, "commit", "-m", "Link")
	offline(t, "--revision", "HEAD~1").prints(1, "ConfigMap shop/b, deleted").warns("is not known to be an ancestor")
}

func TestDiffSeesSubmodulesOnlyIfTheSourceDoes(t *testing.T) {
	source := "{apiVersion: nave.dev/v1alpha1, kind: GitSource, metadata: {name: fleet}, spec: {url: 'https://git.test/Acme/fleet.git', submodules: %t}}\n"
	newCheckout(t, texts{"shop/a.yaml": mapText("a", "1"), "hub/all.yaml": clustersText(1) + syncText("shop", everywhere), "hub/source.yaml": fmt.Sprintf(source, false)})
	git(t, "remote", "add", "origin", "https://git.test:8443/acme/fleet")
	offline(t).fails(2, "no Sync uses this repository", "git.test/acme/fleet")
	git(t, "remote", "add", "upstream", "git@git.test:acme/fleet.git")

	draft(t, texts{"shop/lib/b.yaml": mapText("b", "1")})
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", "Begin"}} {
		git(t, append([]string{"-C", "shop/lib"}, args...)...)
	}
	offline(t).prints(2, "is a Git submodule")
	draft(t, texts{"hub/source.yaml": fmt.Sprintf(source, true)})
	offline(t).prints(1, "ConfigMap shop/b, created")
}
