package compare

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) (manifest map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &manifest); err != nil {
		t.Fatal(err)
	}
	return manifest
}

func TestDifferencesAreToldAsAPersonWould(t *testing.T) {
	for _, tt := range []struct{ before, after, summary, path string }{
		{"spec: {replicas: 2}", "spec: {replicas: 3}", "replicas 2 to 3", ".spec.replicas"},
		{"c: [{name: a, image: 'h:5000/web:1.4'}]", "c: [{name: a, image: 'h:5000/web:1.5'}]", "image 1.4 to 1.5", ".c[name=a].image"},
		{"image: web:1", "image: website:1", "image web:1 to website:1", ".image"},
		{"env: [{name: B, value: one}]", "env: [{name: A}, {name: B, value: two}]", "env A added, B one to two", ".env[name=A]"},
		{"env: [{name: A}, {name: B}]", "env: [{name: B}, {name: A}]", "order of env A, B to B, A", ".env"},
		{"args: [a, b]", "args: [a]", `args ["a","b"] to ["a"]`, ".args"},
		{"metadata: {}", "metadata: {labels: {a.io/b: c}}", "labels.a.io/b set to c", `.metadata.labels["a.io/b"]`},
		{`data: {f: "a\nb"}`, `data: {f: "a\nc"}`, "data.f changed", ".data.f"},
		{"{a: '1'}", "{a: 1}", "a changed", ".a"},
		{"{a: {}, b: 1}", "{b: 1}", "a removed", ".a"},
		{"{a: [], b: 1}", "{a: [{name: x}], b: 1}", "a changed", ".a"},
		{"{a: 1, b: 1, c: 1, d: 1, e: 1}", "{}", "a removed, b removed, c removed, and 2 more fields", ".a"},
	} {
		if got := Manifests(parse(t, tt.before), parse(t, tt.after)); got.Summary != tt.summary || got.Fields[0].Path != tt.path || !strings.HasPrefix(got.Diff, "@@") {
			t.Errorf("from %s to %s: got %q at %s, with\n%s", tt.before, tt.after, got.Summary, got.Fields[0].Path, got.Diff)
		}
	}
}

func TestASecretShowsWhichKeysChange(t *testing.T) {
	secret := func(data string) map[string]any { return parse(t, "{apiVersion: v1, kind: Secret, data: {"+data+"}}") }
	got := Manifests(secret("same: marker1, edited: marker2, gone: marker3"), secret("same: marker1, edited: marker4, new: marker5"))
	if want := "data.edited changed (hidden), data.gone removed, data.new added"; got.Summary != want || strings.Contains(got.Diff, "marker") {
		t.Errorf("got %q, with\n%s", got.Summary, got.Diff)
	}
}
