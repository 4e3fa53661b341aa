package build

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/internal/divide"
)

var seeds = flag.Uint64("seeds", 90, "how many random repositories to build, divided and with plain kustomize")

func TestRandomBuildsEqualPlainKustomize(t *testing.T) {
	var ran, divided, failed int
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			files, job := randomRepository(seed)
			want, wantErr := plainKustomize(t, files)
			p := loadFiles(t, files, job)
			// The smallest parts show a missing object most often. Larger ones test the packing.
			options := divide.Options{MaxCost: 1000}
			if seed%5 == 4 {
				options.PartSize = 2
			}
			parts := split(p, options)
			objects, err := build(p, parts)

			var got []string
			for _, object := range objects.encoded() {
				got = append(got, string(object))
			}
			if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (wantErr == nil) {
				t.Errorf("got the error %v from %d parts, want %v (-plain +got):\n%s", err, len(parts), wantErr, diff)
				for _, name := range slices.Sorted(maps.Keys(files)) {
					t.Logf("%s:\n%s", name, files[name])
				}
			}
			ran++
			if wantErr != nil {
				failed++
			} else if len(parts) > 1 {
				divided++
			}
		})
	}
	t.Logf("of %d builds, %d succeed in several parts and %d fail", ran, divided, failed)
	if ran == int(*seeds) && divided < ran/3 {
		t.Error("too few builds are divided for the comparison to mean much")
	}
}

func plainKustomize(t *testing.T, files map[string]string) (objects []string, _ error) {
	t.Helper()
	fsys := filesys.MakeFsInMemory()
	for name, content := range files {
		if err := fsys.WriteFile("/"+name, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	dir := "sync"
	if files[dir+"/kustomization.yaml"] == "" {
		dir = "app"
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // As the command line has it.
	built, err := krusty.MakeKustomizer(options).Run(fsys, "/"+dir)
	if err != nil {
		return nil, err
	}
	for _, r := range built.Resources() {
		object, err := r.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, string(object))
	}
	return objects, nil
}

// A kind is a template for objects. In all templates, <x> stands for a random name that starts with x.
type kind struct{ apiVersion, kind, name, body string }

const (
	rbac = "rbac.authorization.k8s.io"
	pod  = `spec: {template: {spec: {serviceAccountName: <sa>, volumes: [{name: v, secret: {secretName: <secret>}}],
  containers: [{name: app, image: "web:1", envFrom: [{configMapRef: {name: <cm>}}]}]}}}`
	roleRef = "roleRef: {apiGroup: " + rbac + ", kind: Role, name: <role>}\n"
)

var namespacedKinds = []kind{
	{"apps/v1", "Deployment", "<web>", pod},
	{"apps/v1", "StatefulSet", "<web>", pod},
	{"v1", "ConfigMap", "<cm>", "data:\n  text: |+\n    a\n"},
	{"v1", "Secret", "<secret>", "stringData: {a: b}"},
	{"v1", "ServiceAccount", "<sa>", ""},
	{"v1", "ServiceAccount", "<sa>", "imagePullSecrets: [{name: <secret>}]"},
	{"v1", "Service", "<svc>", "spec: {selector: {app: web}}"},
	{"networking.k8s.io/v1", "Ingress", "<in>", "spec: {defaultBackend: {service: {name: <svc>}}}"},
	{rbac + "/v1", "Role", "<role>", "rules: [{resources: [configmaps], resourceNames: [<cm>]}]"},
	{rbac + "/v1", "RoleBinding", "<rb>", roleRef + "subjects: [{kind: ServiceAccount, name: <sa>, namespace: <ns>}]"},
	{"example.com/v1", "Widget", "<w>", "spec: {a: &a {name: <cm>}, b: *a}"},
}

var allKinds = append([]kind{
	{"v1", "Namespace", "<ns>", ""},
	{"v1", "Namespace", "<old>", ""},
	{rbac + "/v1", "ClusterRoleBinding", "<crb>", roleRef + "subjects: [{kind: ServiceAccount, name: <sa>}]"},
	{"apiregistration.k8s.io/v1", "APIService", "<api>", "spec: {service: {name: <svc>, namespace: default}}"},
	{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "<hook>",
		"webhooks: [{name: hook, clientConfig: {service: {name: <svc>}}}]"},
}, namespacedKinds...)

// Fields of a kustomization. In them, $ID and $TARGET stand for one of the objects under it, and $WORKLOAD for a name.
var divisibleFields = []string{
	"labels: [{pairs: {tier: <tier>}, includeSelectors: true}]",
	"commonLabels: {owner: <team>}",
	"commonAnnotations: {nginx.ingress.kubernetes.io/auth-secret: <secret>}",
	"images: [{name: web, newTag: <v>}]",
	"replicas: [{name: $WORKLOAD, count: 3}]",
	"generatorOptions: {disableNameSuffixHash: true}",
	"patches: [{patch: '{$ID, note: <a>}'}]",
	"patches: [{patch: '{$ID, $patch: delete}'}]",
	"patchesStrategicMerge: ['{$ID, note: <b>}']",
	`patchesJson6902: [{target: $TARGET, patch: '[{"op": "add", "path": "/note", "value": "c"}]'}]`,
	`patches: [{target: $TARGET, patch: '[{"op": "add", "path": "/metadata/namespace", "value": "<ns>"}]'}]`,
	`patches: [{target: {labelSelector: tier}, patch: '[{"op": "add", "path": "/note", "value": "d"}]'}]`,
	`patches: [{target: {kind: .*Binding}, patch: '[{"op": "add", "path": "/subjects/-",
  "value": {"kind": "ServiceAccount", "name": "<sa>"}}]'}]`,
	`patches: [{target: {kind: Deployment}, patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: any},
  spec: {template: {spec: {imagePullSecrets: [{name: <secret>}]}}}}'}]`,
}

var indivisibleFields = []string{
	"sortOptions: {order: fifo}",
	"buildMetadata: [originAnnotations]",
	"labels: [{pairs: {name: <sa>}, fields: [{path: subjects, kind: ClusterRoleBinding}]}]",
	"replacements: [{source: $TARGET, targets: [{select: {}, fieldPaths: [note], options: {create: true}}]}]",
	"transformers: ['{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: a}, prefix: b-,\n" +
		"  fieldSpecs: [{path: metadata/name}]}']",
	`patches: [{target: {name: sa-0}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "new"}]'}]`,
	"patches: [{target: {name: sa-0}, options: {allowNameChange: true}, patch: '{kind: A, metadata: {name: new}}'}]",
	"configMapGenerator: [{name: source, files: [0.yaml]}]",
}

// An author writes a random repository.
type author struct {
	*rand.Rand
	files map[string]string
	// taken has the kinds and names in use. Few are used twice, or else most builds would fail.
	taken map[string]bool
	// names is how many names each prefix has. The fewer, the more references find an object.
	names int
	// indivisible is one of indivisibleFields, or empty. With several, one would hide a wrong rule for another.
	indivisible string
	renames     bool
	// statesNamespace is how rarely an object does. A build that renames is divided only if few do.
	statesNamespace int
}

type declared struct {
	kind
	namespace string
}

// randomRepository returns the folder app, and a Job for it. If that Job needs an overlay, the folder sync has it.
func randomRepository(seed uint64) (map[string]string, Job) {
	a := author{Rand: rand.New(rand.NewPCG(seed, 0)), files: map[string]string{}, taken: map[string]bool{}}
	a.names, a.renames = 2+a.IntN(2), seed%2 == 1
	if a.statesNamespace = 4; a.renames {
		a.statesNamespace = pick(a, 4, 40, 400)
	}
	if seed%3 == 0 {
		a.indivisible = indivisibleFields[int(seed/3)%len(indivisibleFields)]
	}
	a.folder("app", "Kustomization", allKinds, nil)
	if a.indivisible != "" || !a.oneIn(3) {
		return a.files, Job{Path: "app"}
	}
	job := Job{Path: "app", Namespace: a.fill("<ns>"), Images: []v1alpha1.Image{{Name: "web", NewName: "other"}}}
	a.files["sync/kustomization.yaml"] = "resources: [../app]\nimages: [{name: web, newName: other}]\n" +
		"namespace: " + job.Namespace
	return a.files, job
}

func (a author) oneIn(n int) bool { return a.IntN(n) == 0 }

func pick[T any](a author, from ...T) T { return from[a.IntN(len(from))] }

var placeholder = lazy(`<\w+>`)

func (a author) fill(template string) string {
	return placeholder().ReplaceAllStringFunc(template, func(prefix string) string {
		name := fmt.Sprint(strings.Trim(prefix, "<>"), "-", a.IntN(a.names))
		if a.renames && a.oneIn(4) {
			return pick(a, "a-"+name, name+"-z", "a-"+name+"-z")
		}
		return name
	})
}

// claim reports whether an object may be declared.
func (a author) claim(kind, name string) bool {
	key := kind + " " + name
	if kind == "Namespace" {
		key = kind // Two would collide under any kustomization with a namespace.
	}
	free := !a.taken[key] || a.oneIn(60)
	a.taken[key] = true
	return free
}

// folder writes a kustomization with all under it, and returns its objects. A component inherits its parent's.
func (a author) folder(dir, kustomizationKind string, kinds []kind, inherited []declared) []declared {
	depth := strings.Count(dir, "/")
	objects := slices.Clone(inherited)
	var resources []string
	// Only a reference brings these into the part of another object, since their kustomization is above none.
	for _, g := range generators {
		if field := a.generator(g, nil); field != "" {
			resources = append(resources, g.field)
			a.files[path.Join(dir, g.field, "kustomization.yaml")] = field
		}
	}
	for i := range 1 + a.IntN(3-depth) {
		name := fmt.Sprint(i, ".yaml")
		resources = append(resources, name)
		objects = append(objects, a.manifest(path.Join(dir, name), kinds)...)
	}
	for i := range a.IntN(3 - depth) {
		name := fmt.Sprint("base-", i)
		resources = append(resources, name)
		objects = append(objects, a.folder(path.Join(dir, name), "Kustomization", kinds, nil)...)
	}
	if depth == 0 && a.oneIn(5) {
		a.folder("shared/two/levels", "Kustomization", namespacedKinds, nil)
		for _, name := range []string{"left", "right"} {
			resources = append(resources, name)
			a.files["app/"+name+"/kustomization.yaml"] = "resources: [../../shared/two/levels]\nnamespace: " + name
		}
	}

	list, _ := json.Marshal(resources)
	fields := []string{"kind: " + kustomizationKind, "resources: " + string(list)}
	if depth == 0 || a.oneIn(3) {
		fields = append(fields, a.field(a.indivisible, objects))
	}
	for _, g := range generators {
		fields = append(fields, a.generator(g, objects))
	}
	if depth < 2 && a.oneIn(5) {
		fields = append(fields, "components: [component]")
		objects = a.folder(path.Join(dir, "component"), "Component", kinds, objects)
	}
	if a.oneIn(2) {
		fields = append(fields, a.fill("namespace: <ns>"))
	}
	// Under these, one object may come to have a name that another had, or that a reference has from the start.
	if a.renames && a.oneIn(2) {
		fields = append(fields, pick(a, "namePrefix: a-", "namePrefix: a-a-", ""), pick(a, "nameSuffix: -z", ""))
	}
	for range a.IntN(4) {
		fields = append(fields, a.field(pick(a, divisibleFields...), objects))
	}
	name := path.Join(dir, "kustomization.yaml")
	for _, field := range fields {
		if key, _, _ := strings.Cut(field, ":"); field != "" && !strings.Contains("\n"+a.files[name], "\n"+key+":") {
			a.files[name] += field + "\n"
		}
	}
	return objects
}

func (a author) manifest(name string, kinds []kind) (objects []declared) {
	var documents []string
	for range 1 + a.IntN(5) {
		o := declared{kind: pick(a, kinds...)}
		o.name = a.fill(o.name)
		if !a.claim(o.kind.kind, o.name) {
			continue
		}
		metadata := "name: " + o.name
		if slices.ContainsFunc(namespacedKinds, func(k kind) bool { return k.kind == o.kind.kind }) && a.oneIn(a.statesNamespace) {
			o.namespace = a.fill("<ns>")
			metadata += ", namespace: " + o.namespace
		}
		if a.oneIn(15) {
			metadata += ", annotations: {config.kubernetes.io/local-config: 'true'}"
		}
		document := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n",
			o.apiVersion, o.kind.kind, metadata, a.fill(o.body))
		if a.oneIn(12) {
			document = "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(document, "\n", "\n  ") + "\n"
		}
		documents = append(documents, document)
		objects = append(objects, o)
	}
	text := pick(a, "", "---\n", "# A comment.\n") + strings.Join(documents, pick(a, "---\n", "--- # Next.\n---\n"))
	a.files[name] = strings.ReplaceAll(text, "\n", pick(a, "\n", "\n", "\r\n"))
	return objects
}

type generatorField struct{ field, kind, name string }

var generators = []generatorField{
	{"configMapGenerator", "ConfigMap", "<cm>"},
	{"secretGenerator", "Secret", "<secret>"},
}

// generator returns a field that generates an object, or merges into one, or else nothing.
func (a author) generator(g generatorField, objects []declared) string {
	name := a.fill(g.name)
	i := slices.IndexFunc(objects, func(o declared) bool { return o.kind.kind == g.kind && o.name == name })
	switch {
	case i >= 0:
		return fmt.Sprintf("%s: [{name: %s, namespace: %q, behavior: %s, literals: [b=2]}]",
			g.field, name, objects[i].namespace, pick(a, "merge", "replace"))
	case a.oneIn(2) && a.claim(g.kind, name):
		return fmt.Sprintf("%s: [{name: %s, literals: [a=%d]}]", g.field, name, a.IntN(3))
	}
	return ""
}

// field fills in a template, or returns nothing if no object fits.
func (a author) field(template string, objects []declared) string {
	if strings.Contains(template, "$WORKLOAD") {
		objects = slices.DeleteFunc(slices.Clone(objects), func(o declared) bool { return o.body != pod })
	}
	if len(objects) == 0 {
		return ""
	}
	o := pick(a, objects...)
	id := fmt.Sprintf("apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %q}",
		o.apiVersion, o.kind.kind, o.name, o.namespace)
	target := fmt.Sprintf("{kind: %s, name: %s}", o.kind.kind, o.name)
	return a.fill(strings.NewReplacer("$ID", id, "$TARGET", target, "$WORKLOAD", o.name).Replace(template))
}
