// Package sops decrypts rendered objects.
//
// A value is decrypted only if it stands at the keys that it had in its file, and
// that file's MAC is right. No ciphertext is let through, and no error holds a
// value. The package runs no program, and takes private keys from its caller alone.
package sops

import (
	"context"
	"errors"
	"fmt"

	"github.com/nave-gitops/nave/source/sops/internal/file"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/sops/internal/keyring"
)

// ErrService is in the error if a key service failed, so that a later attempt may succeed.
var ErrService = keyring.ErrService

// ErrNoKey is in the error if the Keys do not open a file.
var ErrNoKey = keyring.ErrNoKey

// Services asks key services, with the identity of this process, and remembers
// their answers. It is safe for concurrent use.
type Services struct {
	services *keyring.Services
}

// NewServices returns Services. It contacts none.
func NewServices() *Services { return &Services{keyring.NewServices()} }

// Keys are what a Sync may decrypt with. They are safe for concurrent use.
type Keys struct {
	// ring is nil if a transcript stands in for it.
	ring       *keyring.Ring
	transcript Transcript
	recorder   *recorder
}

// NewKeys takes the private keys from a Secret's data, whatever their names. An
// entry that holds none is named once a key is missed. Services may be nil.
func NewKeys(secret map[string][]byte, services *Services) *Keys {
	if services == nil {
		services = &Services{}
	}
	return &Keys{ring: keyring.New(secret, services.services)}
}

func (k *Keys) open(ctx context.Context, f *file.File) error {
	switch {
	case k == nil:
		return errNoDecryption
	case f.Opened():
		return nil
	case k.ring == nil:
		return k.transcript.open(f)
	}
	key, err := k.ring.DataKey(ctx, f.Metadata())
	if err == nil {
		err = f.Open(key)
	}
	k.recorder.noteFailure(f, err)
	return err
}

// Decrypt decrypts the objects of one render, in place, and returns those that
// had ciphertext. With nil keys, any ciphertext is an error. After an error the
// objects are of no use.
func Decrypt(ctx context.Context, objects []*unstructured.Unstructured, keys *Keys) (decrypted []*unstructured.Unstructured, _ error) {
	s := &sources{keys: keys, byValue: map[string][]origin{}}
	for _, obj := range objects {
		if err := s.take(obj); err != nil {
			return nil, fmt.Errorf("%s: %w", describe(obj), err)
		}
	}
	for _, obj := range objects {
		had, err := decryptObject(ctx, obj, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", describe(obj), err)
		}
		if had {
			decrypted = append(decrypted, obj)
		}
	}
	return decrypted, nil
}

func decryptObject(ctx context.Context, obj *unstructured.Unstructured, s *sources) (had bool, _ error) {
	switch wanted, set := obj.GetAnnotations()[v1alpha1.DecryptAnnotation]; {
	case wanted == "false":
		return false, nil
	case set && wanted != "true":
		return false, errors.New(v1alpha1.DecryptAnnotation + ` must be "true" or "false"`)
	}
	dropBlock(obj)
	w := &walker{sources: s, secret: isSecret(obj)}
	if _, err := w.value(ctx, nil, obj.Object); err != nil || !w.decrypted || w.secret {
		return w.decrypted, err
	}
	metadata, _ := obj.Object["metadata"].(map[string]any)
	if metadata["annotations"] == nil {
		delete(metadata, "annotations") // Nothing can be set below a null.
	}
	if unstructured.SetNestedField(obj.Object, "true", "metadata", "annotations", v1alpha1.DecryptedAnnotation) != nil {
		return false, errors.New("metadata.annotations is not a map")
	}
	return true, nil
}

// dropBlock removes SOPS's metadata. A kind may have a field of that name for its own ends.
func dropBlock(obj *unstructured.Unstructured) {
	if block, ok := obj.Object["sops"].(map[string]any); ok && block["mac"] != nil && block["lastmodified"] != nil {
		delete(obj.Object, "sops")
	}
}

func isSecret(obj *unstructured.Unstructured) bool {
	return obj.GetAPIVersion() == "v1" && obj.GetKind() == "Secret"
}

func describe(obj *unstructured.Unstructured) string {
	return v1alpha1.ObjectRef{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}.String()
}
