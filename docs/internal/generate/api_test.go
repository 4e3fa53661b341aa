package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPageDescribesEveryFieldOnce(t *testing.T) {
	crds, err := load("testdata")
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile("testdata/want.md")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(page(crds))); diff != "" {
		t.Errorf("page (-want +got):\n%s", diff)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	for _, test := range []struct{ file, text, want string }{
		{"kustomization.yaml", "resources: []", "no CRDs"},
		{"a_b.yaml", "resources: []", "unknown field"},
		{"a_b.yaml", "spec: {versions: [{name: v1}]}", "one version and its schema"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, test.file), []byte(test.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := load(dir); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s with %q: got %v, want %q", test.file, test.text, err, test.want)
		}
	}
}
