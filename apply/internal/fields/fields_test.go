package fields

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/yaml"
)

func decode(t *testing.T, text string) map[string]any {
	t.Helper()
	var content map[string]any
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

// object has API version v1. Each entry is "MANAGER OPERATION VERSION[/SUBRESOURCE] FIELDS".
func object(t *testing.T, content string, entries ...string) Object {
	t.Helper()
	obj := &unstructured.Unstructured{Object: decode(t, content)}
	obj.SetAPIVersion("v1")
	var managed []any
	for _, entry := range entries {
		part := strings.SplitN(entry, " ", 4)
		version, subresource, _ := strings.Cut(part[2], "/")
		managed = append(managed, map[string]any{
			"manager": part[0], "operation": part[1], "apiVersion": version, "subresource": subresource, "fieldsV1": decode(t, part[3]),
		})
	}
	if err := unstructured.SetNestedSlice(obj.Object, managed, "metadata", "managedFields"); err != nil {
		t.Fatal(err)
	}
	return Read(obj)
}

func pointers(paths ...string) (parsed []Pointer) {
	for _, path := range paths {
		parsed = append(parsed, ParsePointer(path))
	}
	return parsed
}

const (
	sample = `size: 1, env: [{name: A, value: a}, {name: B}]`
	ourSet = `nave Apply v1 f:size: {}, f:env: {'k:{"name":"A"}': {.: {}, f:name: {}, f:value: {}}, 'k:{"name":"B"}': {.: {}, f:name: {}}}`
)

// Inventories store fingerprints: with another, each object is read once more after an upgrade.
func TestFingerprintIsStable(t *testing.T) {
	if got, want := object(t, sample, ourSet).Fingerprint(), "33825722ec99e5b90267ecf5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFingerprintMovesWithDriftAlone(t *testing.T) {
	applied := object(t, sample, ourSet)
	for name, test := range map[string]struct {
		live Object
		want []string
	}{
		"changed by another": {
			object(t, strings.Replace(sample, "1", "2", 1), strings.Replace(ourSet, "f:size: {}, ", "", 1), "hpa Update v1/scale f:size: {}"),
			[]string{".size by hpa"},
		},
		"changed without tracking": {object(t, strings.Replace(sample, "value: a", "value: b", 1), ourSet), []string{`.env[name="A"].value by `}},
		"item removed":             {object(t, `size: 1, env: [{name: A, value: a}]`, ourSet), []string{`.env[name="B"] by `}},
		"reordered":                {object(t, `size: 1, env: [{name: B}, {name: A, value: a}]`, ourSet), []string{".env by "}},
		"added by kubectl":         {object(t, sample+", extra: x", ourSet, "kubectl-edit Update v1 f:extra: {}"), []string{".extra by kubectl-edit"}},
		"added by a controller":    {object(t, sample+", extra: x", ourSet, "operator Update v1 f:extra: {}"), nil},
		"shared with kubectl":      {object(t, sample, ourSet, "kubectl Apply v1 f:size: {}"), nil},
		"status by kubectl":        {object(t, sample+", status: {up: true}", ourSet, "kubectl-edit Update v1 f:status: {f:up: {}}"), nil},
		"finalizer by kubectl":     {object(t, sample+", metadata: {finalizers: [a]}", ourSet, `kubectl-edit Update v1 f:metadata: {f:finalizers: {'v:"a"': {}}}`), nil},
	} {
		t.Run(name, func(t *testing.T) {
			if moved := test.live.Fingerprint() != applied.Fingerprint(); moved != (test.want != nil) {
				t.Errorf("the fingerprint moved: %t", moved)
			}
			var got []string
			for _, field := range Drift(test.live, applied, nil) {
				got = append(got, field.Path+" by "+field.Manager)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAdditionThatADryRunKeepsIsDriftUnlessIgnored(t *testing.T) {
	live := object(t, `size: 1, env: [{name: A, value: a}, {name: B}, {name: C, value: c}]`, ourSet,
		`kubectl-set Update v1 f:env: {'k:{"name":"C"}': {.: {}, f:name: {}, f:value: {}}}`)
	if got := Drift(live, live, nil); len(got) != 1 || got[0].Path != `.env[name="C"]` || !live.HasAdditions(nil) {
		t.Errorf("got %v, want the item as a whole", got)
	}
	if ignored := pointers("/env/2"); len(Drift(live, live, ignored)) > 0 || live.HasAdditions(ignored) {
		t.Error("an ignored item is drift")
	}
}

func TestEmptyMapOnOneSideIsNoDrift(t *testing.T) {
	const ours = "nave Apply v1 f:spec: {f:unset: {}}"
	if got := Drift(object(t, "", ours), object(t, "spec: {}", ours), nil); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestTake(t *testing.T) {
	const (
		ours   = "nave Apply v1 f:a: {}"
		both   = " f:a: {}, f:b: {}"
		labels = ", f:metadata: {f:labels: {f:x: {}}}"
	)
	for name, test := range map[string]struct {
		content, other string
		takeover       Takeover
		want           []string
	}{
		"kubectl":          {other: "kubectl-edit Update v1" + both, want: []string{"nave .a .b"}},
		"a controller":     {other: "operator Update v1" + both, takeover: Takeover{Adopt: true}},
		"a subresource":    {other: "kubectl Update v1/scale" + both, takeover: Takeover{Adopt: true}},
		"Helm, adopting":   {other: "helm Update v1" + both, takeover: Takeover{Adopt: true}, want: []string{"nave .a .b"}},
		"Helm, later":      {other: "helm Update v1" + both},
		"shared only":      {other: "kubectl Apply v1" + both, takeover: Takeover{SharedOnly: true}, want: []string{"kubectl .b", "nave .a"}},
		"before tracking":  {other: "before-first-apply Update v1" + both, want: []string{"before-first-apply .b", "nave .a"}},
		"another version":  {other: "kubectl Apply v0" + both + labels, want: []string{"nave .a .metadata.labels.x"}},
		"keeping the spec": {other: "kubectl Apply v1" + both + labels, takeover: Takeover{KeepSpec: true}, want: []string{"nave .a .metadata.labels.x"}},
		"what is ruled out": {
			content: "b: 1, c: {d: 1}", other: "operator Update v1 f:b: {}, f:e: {}", want: []string{"operator .e", "nave .a .b .c"},
			takeover: Takeover{RuledOut: []ExtraField{{path: fieldpath.MakePathOrDie("b")}, {path: fieldpath.MakePathOrDie("c")}}},
		},
		"a program that links Helm": {
			other:    "terraform-provider-helm_v2.17.0_x5 Update v1 f:b: {}, f:metadata: {f:annotations: {f:meta.helm.sh/release-name: {}}}",
			takeover: Takeover{Adopt: true}, want: []string{"nave .a .b .metadata.annotations.meta.helm.sh/release-name"},
		},
		"a Secret's key":           {content: "kind: Secret, data: {x: eA==}", other: "helm Update v1 f:data: {f:x: {}}", takeover: Takeover{Adopt: true}},
		"a key of stringData":      {content: "kind: Secret, data: {x: eA==}", other: "kubectl Apply v1 f:stringData: {f:x: {}, f:gone: {}}"},
		"an empty ConfigMap's key": {content: "kind: ConfigMap, data: {x: x}", other: "kubectl Update v1 f:data: {f:x: {}}"},
		"a count that Git lacks":   {content: "spec: {replicas: 9}", other: "helm Update v1 f:spec: {f:replicas: {}}", takeover: Takeover{Adopt: true}},
		"an object to be merged": {
			content: "b: 1, metadata: {labels: {kustomize.toolkit.fluxcd.io/ssa: Merge}}", other: "kubectl Update v1 f:b: {}",
		},
		"an exempt field":      {other: "kubectl Apply v1 f:spec: {f:volumeName: {}}"},
		"an ignored field":     {content: "b: 1", other: "kubectl Apply v1" + both, takeover: Takeover{Ignored: pointers("/b")}, want: []string{"kubectl .b", "nave .a"}},
		"a default policy":     {other: "helm Update v1 f:imagePullPolicy: {}", takeover: Takeover{Adopt: true}, want: []string{"nave .a"}},
		"an applied policy":    {other: "helm Apply v1 f:imagePullPolicy: {}", takeover: Takeover{Adopt: true}, want: []string{"nave .a .imagePullPolicy"}},
		"a policy set by hand": {other: "kubectl-edit Update v1 f:imagePullPolicy: {}", want: []string{"nave .a .imagePullPolicy"}},
		"a default host port": {
			content: "hostNetwork: true", takeover: Takeover{Adopt: true}, want: []string{"nave .a"},
			other: "helm Update v1 f:containers: {i:0: {f:ports: {i:0: {f:hostPort: {}}}}}",
		},
		"a chosen host port": {
			takeover: Takeover{Adopt: true}, want: []string{"nave .a .containers[0].ports[0].hostPort"},
			other: "helm Update v1 f:containers: {i:0: {f:ports: {i:0: {f:hostPort: {}}}}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			entries, err := object(t, test.content, ours, test.other).Take(test.takeover)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, entry := range entries {
				got = append(got, entry.Manager+" "+strings.ReplaceAll(parse(entry).String(), "\n", " "))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMigrateMergesTheEntriesOfOneManager(t *testing.T) {
	if entries, err := object(t, sample, ourSet).Migrate(); entries != nil || err != nil {
		t.Errorf("got %v, %v for entries of one version", entries, err)
	}
	entries, err := object(t, "", "op Update v0 f:a: {}", "op Update v1 f:b: {}", "op Update v0/status f:status: {}").Migrate()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		got = append(got, fmt.Sprintf("%s/%s %s", entry.APIVersion, entry.Subresource, parse(entry)))
	}
	if diff := cmp.Diff([]string{"v1/ .a\n.b", "v1/status .status"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestYield(t *testing.T) {
	const theirValue = `op Update v1 f:env: {'k:{"name":"A"}': {f:value: {}}}`
	for name, test := range map[string]struct{ live, entry, path, manifest, want string }{
		"another's is left out":   {"size: 9", "hpa Update v1/scale f:size: {}", "/size", "size: 1", ""},
		"ours keeps its value":    {"size: 9", "nave Apply v1 f:size: {}", "/size", "size: 1", "size: 9"},
		"ours outlasts Git":       {"size: 9", "nave Apply v1 f:size: {}", "/size", "", "size: 9"},
		"a removed one stays out": {"", ourSet, "/size", "size: 1", ""},
		"an escaped key":          {"a/b~: 9", ourSet, "/a~1b~0", "a/b~: 1", "a/b~: 9"},
		"in an atomic list":       {"rules: [{a: 1, b: 9}]", "op Update v1 f:rules: {}", "/rules/0/b", "rules: [{a: 2}]", "rules: [{a: 2, b: 9}]"},
		"an item that has moved": {
			"env: [{name: X, value: x}, {name: A, value: live}]", theirValue, "/env/0/value", "env: [{name: A, value: git}]", "env: [{name: A}]",
		},
		"a new item": {
			"env: [{name: A, value: live}]", theirValue, "/env/0/value", "env: [{name: New, value: git}]", "env: [{name: New, value: git}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			manifest := decode(t, test.manifest)
			object(t, test.live, test.entry).Yield(manifest, pointers(test.path))
			if diff := cmp.Diff(decode(t, test.want), manifest); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestGivingBackKeepsWhatOthersHaveWrittenSince(t *testing.T) {
	var before []metav1.ManagedFieldsEntry
	for _, o := range object(t, "", "nave Apply v1 f:a: {}", "kubectl Update v1 f:b: {}", "helm Update v1 f:c: {}").owners {
		before = append(before, o.ManagedFieldsEntry)
	}
	now := object(t, "", "nave Apply v1 f:a: {}, f:b: {}, f:c: {}", "kubectl Update v1 f:d: {}", "operator Update v1 f:e: {}")
	entries, err := now.GiveBack(before)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Manager+" "+strings.ReplaceAll(parse(entry).String(), "\n", " "))
	}
	if diff := cmp.Diff([]string{"nave .a", "kubectl .b .d", "helm .c", "operator .e"}, got); diff != "" {
		t.Error(diff)
	}
}
