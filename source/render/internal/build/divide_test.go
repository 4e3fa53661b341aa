package build

import (
	"fmt"
	"maps"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/internal/divide"
	"github.com/nave-gitops/nave/source/render/internal/memo"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

const teams = 45

// team has a binding to the account of a team that is far away in every order.
const team = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web-%[1]d, labels: {tier: tier-%[3]d}}
spec:
  template:
    spec:
      serviceAccountName: account-%[1]d
      containers:
      - {name: web, image: "web:1", envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: "password"}}]}
--- # A comment.
---
apiVersion: v1
kind: ConfigMap
metadata: {name: script-%[1]d}
data:
  keeps: |+
    text

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: binding-%[1]d}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: account-%[2]d}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hook-%[1]d}
webhooks: [{name: hook, clientConfig: {service: {name: service-%[2]d}}}]`

const account = "apiVersion: v1\r\nkind: ServiceAccount\r\nmetadata: {name: account-%[1]d}\r\n---\r\napiVersion: v1\r\nkind: Service\r\nmetadata: {name: service-%[1]d}\r\n"

// large has the folder app, with a kustomization that ends in more.
func large(more string) map[string]string {
	files := map[string]string{
		"app/namespace.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: first}}",
		"app/list.yaml":      "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed}, data: {a: '1'}}]}",
	}
	kustomization := "resources:\n- namespace.yaml\n- list.yaml\n- accounts.yaml\n"
	for i := range teams {
		name := fmt.Sprintf("team-%d.yaml", i)
		files["app/"+name] = fmt.Sprintf(team, i, (i+teams/2)%teams, i%3)
		files["app/accounts.yaml"] += "---\n" + fmt.Sprintf(account, i)
		kustomization += "- " + name + "\n"
	}
	files["app/kustomization.yaml"] = kustomization + more
	return files
}

func with(files, more map[string]string) map[string]string {
	maps.Copy(files, more)
	return files
}

// memory is shared, so that every test also shows that an earlier build has no effect.
var memory Memory

func loadFiles(t *testing.T, files map[string]string, job Job) project {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	job.FileBytes, job.Objects = 1<<20, 10_000
	reader := tree.NewReader(fsys, job.FileBytes)
	p, err := load(job, newRepository(func(queries ...tree.Query) []tree.Answer {
		answer, _, err := reader.Answer(t.Context(), queries[0])
		if err != nil {
			t.Fatal(err)
		}
		return []tree.Answer{answer}
	}, job.FileBytes, &memory))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// nested has a folder for each team, with a namespace and a generator of its own. It
// mounts a Secret that another folder generates.
func nested(more string) map[string]string {
	files, kustomization := map[string]string{}, "resources:\n"
	for i := range teams {
		dir := fmt.Sprintf("app/team-%d/", i)
		files[dir+"team.yaml"] = strings.NewReplacer("settings", fmt.Sprint("settings-", i), "containers:", fmt.Sprintf(
			"volumes: [{name: tls, secret: {secretName: tls-%d}}]\n      containers:", i/2*2)).Replace(fmt.Sprintf(team, i, i/2*2, i%3))
		files[dir+"account.yaml"] = fmt.Sprintf(account, i) + "---\n" + fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: old-%d}}", i)
		files[dir+"kustomization.yaml"] = fmt.Sprintf(`resources: [team.yaml, account.yaml]
namespace: team-%[1]d
configMapGenerator: [{name: settings-%[1]d, literals: [a=1]}]
replicas: [{name: web-%[1]d, count: 3}]
`, i)
		kustomization += fmt.Sprintf("- team-%d\n", i)
		if i%2 == 0 {
			files[fmt.Sprintf("app/secrets-%d/kustomization.yaml", i)] = fmt.Sprintf("namespace: team-%[1]d\nsecretGenerator: [{name: tls-%[1]d, literals: [a=1]}]\n", i)
			kustomization += fmt.Sprintf("- secrets-%d\n", i)
		}
	}
	files["app/kustomization.yaml"] = kustomization + more
	return files
}

const everything = `namespace: shop
labels: [{pairs: {owner: shop}, includeSelectors: true}]
commonAnnotations: {note: shop}
images: [{name: web, newTag: "2"}]
replicas: [{name: web-7, count: 0}]
configMapGenerator: [{name: settings, literals: [a=1]}, {name: script-9, behavior: merge, literals: [b=2]}]
secretGenerator: [{name: password, literals: [a=1]}]
patches:
- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-3}, spec: {paused: true}}'
- patch: '{apiVersion: v1, kind: Service, metadata: {name: service-4}, $patch: delete}'
- target: {labelSelector: tier=tier-1}
  patch: '[{"op": "add", "path": "/spec/minReadySeconds", "value": 1}]'
- target: {kind: ClusterRoleBinding}
  patch: '[{"op": "add", "path": "/subjects/-", "value": {"kind": "ServiceAccount", "name": "account-11"}}]'
`

// largeChart has the manifests of large as its templates.
func largeChart(dir string) map[string]string {
	files := map[string]string{dir + "/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}"}
	for name, text := range large("") {
		if name != "app/kustomization.yaml" {
			files[dir+"/templates/"+path.Base(name)] = text
		}
	}
	return files
}

var pausing = []v1alpha1.Patch{{Patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-40}, spec: {paused: true}}"}}

func TestADividedBuildEqualsTheWhole(t *testing.T) {
	plain := large("")
	delete(plain, "app/kustomization.yaml")
	folders := nested("")
	delete(folders, "app/kustomization.yaml")
	for name, c := range map[string]struct {
		files map[string]string
		job   Job
	}{
		"resources alone":                 {large(""), Job{Path: "app"}},
		"all that a kustomization may do": {large(everything), Job{Path: "app"}},
		"a prefix and a suffix":           {large(everything + "namePrefix: a-\nnameSuffix: -z\n"), Job{Path: "app"}},
		"a reference to a name that has only its prefix": {with(large("- z.yaml\nnamePrefix: a-\nnameSuffix: -z\n"), map[string]string{
			"app/z.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: z}, spec: {serviceAccountName: a-account-0}}",
		}), Job{Path: "app"}},
		"a prefix above folders": {nested("namePrefix: a-\n"), Job{Path: "app"}},
		"a chart with a patch":   {largeChart("app"), Job{Path: "app", ReleaseName: "shop", Namespace: "shop", Patches: pausing}},
		"a chart in a kustomization": {with(largeChart("app/charts/shop"), map[string]string{
			"app/kustomization.yaml": "helmCharts: [{name: shop, releaseName: shop}]\nnamePrefix: a-\n" + everything,
		}), Job{Path: "app"}},
		"a folder for each team": {nested(`configMapGenerator: [{name: settings-5, namespace: team-5, behavior: merge, literals: [b=2]}]
patches: [{patch: '{apiVersion: v1, kind: Namespace, metadata: {name: team-9, labels: {a: b}}}'}]`), Job{Path: "app"}},
		"a plain folder of kustomizations": {folders, Job{Path: "app"}},
		"a plain folder":                   {plain, Job{Path: "app", Namespace: "shop", Images: []v1alpha1.Image{{Name: "web", NewTag: "3"}}}},
		"a base, a component and a Sync's patch": {with(large(everything), map[string]string{
			"prod/kustomization.yaml":  "bases: [../app]\ncomponents: [../extra]\n",
			"extra/kustomization.yaml": "kind: Component\nconfigMapGenerator: [{name: settings, behavior: merge, literals: [c=3]}]\n",
		}), Job{Path: "prod", Namespace: "prod", Patches: []v1alpha1.Patch{{Patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-40}, spec: {replicas: 9}}"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			p := loadFiles(t, c.files, c.job)
			parts := split(p, divide.Defaults)
			got, err := build(p, parts)
			if err != nil || len(parts) < 3 {
				t.Fatalf("got %d parts and the error %v", len(parts), err)
			}
			want, err := build(p, nil)
			if diff := cmp.Diff(fmt.Sprintf("%s", want.encoded()), fmt.Sprintf("%s", got.encoded())); err != nil || diff != "" {
				t.Errorf("%v (-whole +divided):\n%s", err, diff)
			}
		})
	}
}

func TestAPartLoadsOnlyTheFoldersThatItNeeds(t *testing.T) {
	loads := 0
	for _, part := range split(loadFiles(t, nested(""), Job{Path: "app"}), divide.Defaults) {
		root, err := part.ReadFile("app/kustomization.yaml")
		if err != nil {
			t.Fatal(err)
		}
		loads += strings.Count(string(root), `"team-`)
	}
	if loads < teams || loads > 2*teams {
		t.Errorf("%d folders are loaded %d times in all", teams, loads)
	}
}

func TestADividedBuildFindsCollisions(t *testing.T) {
	for last, want := range map[string]string{
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: account-0}}": "ServiceAccount account-0 is also defined at app/accounts.yaml",
		"{apiVersion: v1, kind: Namespace, metadata: {name: second}}":         "Namespace",
	} {
		p := loadFiles(t, with(large("- z.yaml\nnamespace: shop\n"), map[string]string{"app/z.yaml": last}), Job{Path: "app"})
		parts := split(p, divide.Defaults)
		if _, err := build(p, parts); err == nil || !strings.Contains(err.Error(), want) || parts == nil {
			t.Errorf("got the error %v from %d parts, want one with %q", err, len(parts), want)
		}
	}
}

func TestADividedBuildFindsACollisionWithAGeneratedName(t *testing.T) {
	const name = "generated-9d75989f58"
	for _, other := range []string{
		"resources: [z.yaml]",
		"configMapGenerator: [{name: " + name + ", options: {disableNameSuffixHash: true}}]",
	} {
		p := loadFiles(t, with(large("- a\n- z\n"), map[string]string{
			"app/a/kustomization.yaml": "configMapGenerator: [{name: generated, literals: [a=new]}]",
			"app/z/kustomization.yaml": other,
			"app/z/z.yaml":             "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}",
		}), Job{Path: "app"})
		parts := split(p, divide.Defaults)
		if _, err := build(p, parts); err == nil || !strings.Contains(err.Error(), name) || parts == nil {
			t.Errorf("got the error %v from %d parts for %s", err, len(parts), other)
		}
	}
}

func TestABuildThatRenamesOrCopiesIsMadeWhole(t *testing.T) {
	const target = "patches:\n- target: {name: account-1}\n  "
	for _, more := range []string{
		"components: [renamer]\n",
		"namePrefix: a-\nnamespace: shop\nconfigMapGenerator: [{name: settled, namespace: shop}]\n",
		"- settled.yaml\nnamePrefix: a-\nnamespace: shop\n",
		"namePrefix: a-\n" + target + `patch: '[{"op": "add", "path": "/metadata/namespace", "value": "a"}]'`,
		"sortOptions: {order: fifo}\n",
		"replacements: [{source: {kind: Namespace}, targets: [{select: {name: web-1}, fieldPaths: [metadata.labels.tier]}]}]\n",
		"labels: [{pairs: {a: b}, fields: [{path: spec/selector, kind: Service, create: true}]}]\n",
		"configMapGenerator: [{name: source, files: [team-1.yaml]}]\n",
		"configMapGenerator: [{name: source, files: [kustomization.yaml]}]\n",
		target + `patch: '[{"op": "replace", "path": "/metadata/name", "value": "a"}]'`,
		target + `patch: '[{"op": "replace", "path": "./metadata/name", "value": "a"}]'`,
		"- node.yaml\n",
		target + `patch: '[{"op": "copy", "from": "/kind", "path": "/note"}]'`,
		target + `patch: '[{"op": "add", "path": "/metadata/annotations", "value": {"internal.config.kubernetes.io/needsHashSuffix": "enabled"}}]'`,
		"commonAnnotations: {internal.config.kubernetes.io/needsHashSuffix: enabled}\n",
		target + "patch: '{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}'\n  options: {allowNameChange: true}",
	} {
		p := loadFiles(t, with(large(more), map[string]string{
			"app/node.yaml": "{apiVersion: v1, kind: Node, metadata: {name: a}}", "app/renamer/kustomization.yaml": "{kind: Component, namePrefix: a-}",
			"app/settled.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settled, namespace: shop}}",
		}), Job{Path: "app"})
		if parts := split(p, divide.Defaults); parts != nil {
			t.Errorf("got %d parts for:\n%s", len(parts), more)
		}
	}
}

func TestABareChartEqualsOneThatKustomizeHasBuilt(t *testing.T) {
	files := with(largeChart("app"), map[string]string{"app/templates/odd.yaml": `apiVersion: example.com/v1
kind: Widget
metadata: {name: odd, annotations: {}, labels: {}, creationTimestamp: null}
spec: {numbers: [1e3, 0x10, 010, 1.50, 9007199254740993], texts: ["010", "yes", "2001-01-01", " a\n b\n", "<\u0085>", ""], none: {}}
---
{apiVersion: example.com/v1, kind: Namespace, metadata: {name: another}}
`})
	job := Job{Path: "app", ReleaseName: "shop", Namespace: "shop", DefaultNamespace: "other", OwnNamespace: "shop"}
	bare := loadFiles(t, files, job)
	job.Images = []v1alpha1.Image{{Name: "absent", NewTag: "1"}}
	built := loadFiles(t, files, job)
	if bare.releases[0].bare == nil || built.releases[0].bare != nil {
		t.Fatal("both take the same way")
	}
	got, err := build(bare, nil)
	want, wantErr := build(built, nil)
	if diff := cmp.Diff(fmt.Sprintf("%s", want.encoded()), fmt.Sprintf("%s", got.encoded())); err != nil || wantErr != nil || diff != "" {
		t.Errorf("%v, %v (-kustomize +bare):\n%s", wantErr, err, diff)
	}
}

func TestABuildAfterAChangeEqualsAFirstOne(t *testing.T) {
	const more = "configMapGenerator: [{name: settings, envs: [settings.env]}]\npatches: [{path: patch.yaml, target: {kind: Service}}]\n"
	files := with(large(more), map[string]string{"app/settings.env": "a=1", "app/patch.yaml": "{kind: Service, metadata: {name: a}, note: first}"})
	var before [][]byte
	for _, change := range []struct{ file, old, new string }{
		{"app/namespace.yaml", "first", "first"},
		{"app/team-7.yaml", "web:1", "web:2"},
		{"app/settings.env", "1", "2"},
		{"app/patch.yaml", "first", "second"},
		{"app/kustomization.yaml", "- team-9.yaml\n", ""},
		{"app/kustomization.yaml", "resources:", "namespace: shop\nresources:"},
		{"app/accounts.yaml", "name: account-3}", "name: account-3, namespace: other}\r\nnote: a"},
	} {
		files[change.file] = strings.Replace(files[change.file], change.old, change.new, 1)
		p := loadFiles(t, files, Job{Path: "app"})
		got, err := build(p, split(p, divide.Defaults))
		want, wantErr := build(p, nil)
		if err != nil || wantErr != nil || !cmp.Equal(got.encoded(), want.encoded()) || cmp.Equal(got.encoded(), before) {
			t.Fatalf("after %q: %v, %v (-first +later):\n%s", change, wantErr, err, cmp.Diff(fmt.Sprintf("%s", want.encoded()), fmt.Sprintf("%s", got.encoded())))
		}
		before = got.encoded()
	}
}

func TestMostPartsStayTheSameWhenAnObjectGoes(t *testing.T) {
	keys := func(from int) sets.Set[memo.Key] {
		files := map[string]string{}
		for i := from; i < 1000; i++ {
			files[fmt.Sprintf("app/%03d.yaml", i)] = fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c-%d}}", i)
		}
		all := sets.New[memo.Key]()
		for _, part := range split(loadFiles(t, files, Job{Path: "app"}), divide.Defaults) {
			h := memo.NewHasher()
			if err := part.Hash(h); err != nil {
				t.Fatal(err)
			}
			all.Insert(h.Key())
		}
		return all
	}
	if before, after := keys(0), keys(1); len(after) < 10 || len(after.Difference(before)) > len(after)/4 {
		t.Errorf("%d of %d parts are new", len(after.Difference(before)), len(after))
	}
}
