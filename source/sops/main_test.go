package sops_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/sops"
)

// marker is in every value that the fixtures encrypt.
const marker = "hunter"

func TestMain(m *testing.M) {
	render.RunIfChild()
	os.Exit(m.Run())
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// files is a repository.
type files map[string]string

// fixtures returns a kustomization beside the files of a folder of testdata.
func fixtures(t *testing.T, folder, kustomization string) files {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join("testdata", folder))
	if err != nil {
		t.Fatal(err)
	}
	all := files{}
	for _, entry := range entries {
		all[entry.Name()] = read(t, filepath.Join(folder, entry.Name()))
	}
	all["kustomization.yaml"] = kustomization
	return all
}

func (f files) render(t *testing.T) ([]*unstructured.Unstructured, error) {
	t.Helper()
	tree := fstest.MapFS{}
	for name, content := range f {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	result, err := render.Render(t.Context(), tree, render.Input{Path: ".", ReleaseName: "shop"}, render.Limits{})
	return result.Objects, err
}

func (f files) mustRender(t *testing.T) []*unstructured.Unstructured {
	t.Helper()
	objects, err := f.render(t)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func secretWith(t *testing.T, names ...string) map[string][]byte {
	t.Helper()
	secret := map[string][]byte{}
	for _, name := range names {
		secret[name] = []byte(read(t, "keys/"+name))
	}
	return secret
}

func allKeys(t *testing.T) *sops.Keys {
	t.Helper()
	return sops.NewKeys(secretWith(t, "first.agekey", "second.agekey", "pgp.asc", "ssh"), nil)
}

func mustDecrypt(t *testing.T, objects []*unstructured.Unstructured, keys *sops.Keys) []*unstructured.Unstructured {
	t.Helper()
	decrypted, err := sops.Decrypt(t.Context(), objects, keys)
	if err != nil {
		t.Fatal(err)
	}
	return decrypted
}

// wantPlain checks that a kustomization gives from some encrypted files what it
// gives from the output of `sops decrypt`, with the keys and with their transcript.
func wantPlain(t *testing.T, encrypted files, keys *sops.Keys) {
	t.Helper()
	wantPlainWith(t, encrypted, keys)
	wantPlainWith(t, encrypted, transcribed(t, encrypted.mustRender(t), keys).Keys())
}

func wantPlainWith(t *testing.T, encrypted files, keys *sops.Keys) {
	t.Helper()
	got := encrypted.mustRender(t)
	if stored, _ := json.Marshal(got); strings.Contains(string(stored), marker) {
		t.Errorf("the render holds plaintext: %s", stored)
	}
	for _, obj := range mustDecrypt(t, got, keys) {
		annotations := obj.GetAnnotations()
		if marked := annotations[v1alpha1.DecryptedAnnotation] == "true"; marked == (obj.GetKind() == "Secret") {
			t.Errorf("%s %s has the annotations %v", obj.GetKind(), obj.GetName(), annotations)
		}
		if delete(annotations, v1alpha1.DecryptedAnnotation); len(annotations) == 0 {
			annotations = nil
		}
		obj.SetAnnotations(annotations)
	}
	// Kustomize breaks base64 into lines.
	unwrap := cmp.Transformer("unwrap", func(s string) string {
		if len(s) > 70 && s[70] == '\n' {
			return strings.ReplaceAll(s, "\n", "")
		}
		return s
	})
	if diff := cmp.Diff(fixtures(t, "plain", encrypted["kustomization.yaml"]).mustRender(t), got, unwrap); diff != "" {
		t.Errorf("objects (-want +got):\n%s", diff)
	}
}

func mustFail(t *testing.T, objects []*unstructured.Unstructured, keys *sops.Keys, words ...string) error {
	t.Helper()
	if keys != nil {
		copies := make([]*unstructured.Unstructured, len(objects))
		for i, obj := range objects {
			copies[i] = obj.DeepCopy()
		}
		_, err := sops.Decrypt(t.Context(), copies, transcribed(t, objects, keys).Keys())
		wantError(t, err, words...)
	}
	_, err := sops.Decrypt(t.Context(), objects, keys)
	wantError(t, err, words...)
	return err
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want %q", words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error %q lacks %q", err, word)
		}
	}
	for _, secret := range []string{marker, "ENC[", "AGE-SECRET"} {
		if strings.Contains(err.Error(), secret) {
			t.Errorf("error %q holds %q", err, secret)
		}
	}
}
