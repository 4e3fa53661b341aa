package sops_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/nave-gitops/nave/source/sops"
)

func asUTF16(t *testing.T, mark unicode.BOMPolicy, text string) string {
	t.Helper()
	wide, err := unicode.UTF16(unicode.LittleEndian, mark).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	return wide
}

// Windows PowerShell saves the output of sops and age-keygen like this.
func TestFilesAndKeysInUTF16AreDecrypted(t *testing.T) {
	key := asUTF16(t, unicode.UseBOM, read(t, "keys/first.agekey"))
	for _, c := range []struct{ file, kustomization string }{
		{"secret.yaml", "resources: [secret.yaml]"},
		{"secret.yaml", "secretGenerator: [{name: a, files: [secret.yaml]}]"},
		{"first.env", "secretGenerator: [{name: a, envs: [first.env]}]"},
	} {
		t.Run(c.kustomization, func(t *testing.T) {
			repository := fixtures(t, "encrypted", c.kustomization+"\ngeneratorOptions: {disableNameSuffixHash: true}")
			want := repository.mustRender(t)
			mustDecrypt(t, want, allKeys(t))

			repository[c.file] = asUTF16(t, unicode.UseBOM, repository[c.file])
			got := repository.mustRender(t)
			mustDecrypt(t, got, sops.NewKeys(map[string][]byte{"key": []byte(key)}, nil))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("objects (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAKeyThatCannotBeDecodedIsNamed(t *testing.T) {
	key := asUTF16(t, unicode.IgnoreBOM, read(t, "keys/first.agekey"))
	objects := fixtures(t, "encrypted", "resources: [secret.yaml]").mustRender(t)
	keys := sops.NewKeys(map[string][]byte{"entry": []byte(key)}, nil)
	_ = mustFail(t, objects, keys, "entry cannot be read", "UTF-16 without a byte order mark")
}
