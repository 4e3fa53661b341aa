package sops

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/sops/internal/file"
)

const optOut = "if the cluster is to get the ciphertext, annotate the object with " + v1alpha1.DecryptAnnotation + `: "false"`

var (
	errNoDecryption = errors.New("is encrypted, and the Sync has no spec.decryption; " + optOut)
	errNoFile       = errors.New("is encrypted, but comes from no manifest, patch or secretGenerator file with an intact sops block; " + optOut)
	errMoved        = errors.New("holds a value that was encrypted for another field; a copy, such as a replacement makes, is not decrypted")
)

// sources are the files that a render's encrypted values come from.
type sources struct {
	keys    *Keys
	byValue map[string][]origin
}

// An origin is a file that has some encrypted value, and where that is in an object.
type origin struct {
	file *file.File
	path []string
}

// take moves the files that the renderer has attached from an object to s.
func (s *sources) take(obj *unstructured.Unstructured) error {
	attached, _, _ := unstructured.NestedStringSlice(obj.Object, v1alpha1.EncryptedFilesField)
	delete(obj.Object, v1alpha1.EncryptedFilesField)
	for _, encoded := range attached {
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return fmt.Errorf("%s is not base64", v1alpha1.EncryptedFilesField)
		}
		f, err := file.Load(data)
		if err != nil {
			return err
		}
		for _, v := range f.Values {
			s.byValue[v.Ciphertext] = append(s.byValue[v.Ciphertext], origins(f, v.Path)...)
		}
	}
	return nil
}

// origins returns the places to which kustomize takes the value at a path of a file.
func origins(f *file.File, path []string) []origin {
	switch {
	case len(path) == 0:
		return nil
	case f.Format == file.Dotenv:
		return []origin{{f, []string{"data", strings.TrimLeft(path[0], " \t")}}}
	case path[0] == "items":
		return []origin{{f, path}, {f, path[1:]}} // It may be a List.
	}
	return []origin{{f, path}}
}

// plaintext decrypts the value at a path of an object.
func (s *sources) plaintext(ctx context.Context, path []string, ciphertext string) (any, error) {
	known := s.byValue[ciphertext]
	i := slices.IndexFunc(known, func(o origin) bool { return slices.Equal(o.path, path) })
	switch {
	case len(known) == 0:
		return nil, errNoFile
	case i < 0:
		return nil, errMoved
	}
	f := known[i].file
	if err := s.keys.open(ctx, f); err != nil {
		return nil, err
	}
	if !f.Has(ciphertext) {
		return nil, errNotTranscribed
	}
	s.keys.recorder.note(f, ciphertext)
	return f.Plaintext(ciphertext), nil
}
