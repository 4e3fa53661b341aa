// Package backup keeps, on a spoke, copies of objects whose values Nave overwrites
// although Git could not give them back. A copy is a manifest for people to use:
// Nave neither reads it nor lets it expire.
package backup

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/inventory"
)

// Namespace holds the copies, beside the inventories.
const Namespace = inventory.Namespace

const (
	secretType corev1.SecretType = "nave.dev/backup"
	dataKey                      = "object"
	maxLabel                     = 150
	timeout                      = time.Minute
)

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// Name returns the name of the Secret for a copy of an object. It changes when
// anybody writes to more than the status, so that a retry makes no second copy.
// No value goes into it, since it appears in Events on the hub.
func Name(obj *unstructured.Unstructured) string {
	state := []string{string(obj.GetUID())}
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource == "" && entry.Time != nil {
			state = append(state, entry.Manager, entry.Time.UTC().String())
		}
	}
	return fmt.Sprintf("%s-%.5x", prefix(obj), sha256.Sum256(fmt.Appendf(nil, "%q", state)))
}

// DriftName returns the one name for all copies that save the same fields of an object
// from repair, so that a writer who keeps coming back cannot fill the cluster.
func DriftName(obj *unstructured.Unstructured, fields []string) string {
	return fmt.Sprintf("%s-%.5x-drift",
		prefix(obj), sha256.Sum256(fmt.Appendf(nil, "%q %q %q", obj.GetNamespace(), obj.GetName(), fields)))
}

func prefix(obj *unstructured.Unstructured) string {
	label := separators.ReplaceAllString(strings.ToLower(obj.GetKind()+" "+obj.GetNamespace()+" "+obj.GetName()), "-")
	return "nave-backup-" + strings.TrimRight(label[:min(len(label), maxLabel)], "-")
}

// Save writes a copy of an object for an owner, and reports whether there was none of that name.
func Save(
	ctx context.Context, core typedcorev1.CoreV1Interface, name, owner string, obj *unstructured.Unstructured,
) (created bool, _ error) {
	packed, err := encode(obj)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{v1alpha1.OwnerAnnotation: owner}},
		Type:       secretType,
		Data:       map[string][]byte{dataKey: packed},
	}
	_, err = core.Secrets(Namespace).Create(ctx, secret, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return err == nil, err
	}
	_, err = core.Secrets(Namespace).Update(ctx, secret, metav1.UpdateOptions{})
	return false, err
}

// Delete removes a copy that has turned out to be needless.
func Delete(ctx context.Context, core typedcorev1.CoreV1Interface, name string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return core.Secrets(Namespace).Delete(ctx, name, metav1.DeleteOptions{})
}

// encode returns what `kubectl replace` takes, compressed so that a large object fits a Secret.
func encode(obj *unstructured.Unstructured) ([]byte, error) {
	obj = obj.DeepCopy()
	delete(obj.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(w).Encode(obj.Object), w.Close())
	return packed.Bytes(), err
}
