package inventory

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Namespace holds the inventories on every spoke.
const Namespace = "nave-system"

const (
	headType corev1.SecretType = "nave.dev/inventory"
	partType corev1.SecretType = "nave.dev/inventory-part"
	dataKey                    = "inventory"
	// partsKey lists, in the head, the Secrets that hold the rest.
	partsKey  = "parts"
	partBytes = 512 << 10
	timeout   = time.Minute
)

// Selector is the field selector for the Secrets that Name names.
const Selector = "type=" + string(headType)

// ErrChanged means that somebody else has written the inventory since it was read.
var ErrChanged = errors.New("the inventory has changed")

// Store reads and writes one owner's inventory. It is not safe for concurrent use.
type Store struct {
	core  typedcorev1.CoreV1Interface
	owner string
	// version and parts describe the head as it was last read or written.
	version string
	parts   []string
}

// NewStore returns the Store of an owner.
func NewStore(core typedcorev1.CoreV1Interface, owner string) *Store {
	return &Store{core: core, owner: owner}
}

func (s *Store) name() string { return Name(s.owner) }

// Name returns the name of the Secret that holds an owner's inventory.
func Name(owner string) string {
	return fmt.Sprintf("nave-inventory-%.10x", sha256.Sum256([]byte(owner)))
}

// Exists reports whether the last Load or Save left an inventory on the spoke.
func (s *Store) Exists() bool { return s.version != "" }

// IsCurrent reports whether the inventory is as it was last read or written, by the resourceVersions of all.
func (s *Store) IsCurrent(versions map[string]string) bool { return versions[s.name()] == s.version }

// Load reads the inventory. It is empty only if the spoke says that there is none.
func (s *Store) Load(ctx context.Context) (Inventory, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	head, err := s.core.Secrets(Namespace).Get(ctx, s.name(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		s.version, s.parts = "", nil
		return Inventory{Entries: map[v1alpha1.ObjectRef]Entry{}}, nil
	}
	if err != nil {
		return Inventory{}, fmt.Errorf("reading the inventory: %w", err)
	}
	s.version, s.parts = head.ResourceVersion, strings.Fields(string(head.Data[partsKey]))
	return assemble(ctx, s.core, head)
}

// All reads every inventory on the spoke.
func All(ctx context.Context, core typedcorev1.CoreV1Interface) ([]Inventory, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	heads, err := core.Secrets(Namespace).List(ctx, metav1.ListOptions{FieldSelector: Selector})
	if err != nil {
		return nil, fmt.Errorf("listing inventories: %w", err)
	}
	all := make([]Inventory, len(heads.Items))
	for i := range heads.Items {
		if all[i], err = assemble(ctx, core, &heads.Items[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func assemble(ctx context.Context, core typedcorev1.CoreV1Interface, head *corev1.Secret) (Inventory, error) {
	packed := head.Data[dataKey]
	for name := range strings.FieldsSeq(string(head.Data[partsKey])) {
		part, err := core.Secrets(Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return Inventory{}, fmt.Errorf("reading a part of the inventory %s/%s: %w", Namespace, head.Name, err)
		}
		packed = append(packed, part.Data[dataKey]...)
	}
	inv, err := decode(packed)
	if err != nil {
		return inv, fmt.Errorf("the inventory in Secret %s/%s cannot be read (deleting it makes Nave adopt the objects anew): %w", Namespace, head.Name, err)
	}
	return inv, nil
}

// Check returns ErrChanged unless the inventory is as it was last read or written.
func (s *Store) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	head, err := s.core.Secrets(Namespace).Get(ctx, s.name(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && !s.Exists():
		return nil
	case apierrors.IsNotFound(err), err == nil && head.ResourceVersion != s.version:
		return ErrChanged
	case err != nil:
		return fmt.Errorf("reading the inventory: %w", err)
	}
	return nil
}

// Save replaces the inventory in one step: further parts are named by their
// content and written first, so the head always names a whole record.
func (s *Store) Save(ctx context.Context, inv Inventory) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	packed, err := encode(inv)
	if err != nil {
		return fmt.Errorf("writing the inventory: %w", err)
	}
	chunks := slices.Collect(slices.Chunk(packed, partBytes))
	var parts []string
	for _, chunk := range chunks[1:] {
		part := s.secret(fmt.Sprintf("%s-%.8x", s.name(), sha256.Sum256(chunk)), partType, chunk)
		if _, err := s.create(ctx, part); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("writing the inventory: %w", err)
		}
		parts = append(parts, part.Name)
	}

	head := s.secret(s.name(), headType, chunks[0])
	head.Data[partsKey] = []byte(strings.Join(parts, "\n"))
	if head.ResourceVersion = s.version; s.Exists() {
		head, err = s.core.Secrets(Namespace).Update(ctx, head, metav1.UpdateOptions{})
	} else {
		head, err = s.create(ctx, head)
	}
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err):
		return ErrChanged
	case err != nil:
		return fmt.Errorf("writing the inventory: %w", err)
	}
	s.version = head.ResourceVersion
	return s.keepParts(ctx, parts)
}

// Delete removes the inventory.
func (s *Store) Delete(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if !s.Exists() {
		return nil
	}
	err := s.core.Secrets(Namespace).Delete(ctx, s.name(), *metav1.NewRVDeletionPrecondition(s.version))
	switch {
	case apierrors.IsConflict(err):
		return ErrChanged
	case err != nil && !apierrors.IsNotFound(err):
		return fmt.Errorf("deleting the inventory: %w", err)
	}
	s.version = ""
	return s.keepParts(ctx, nil)
}

func (s *Store) keepParts(ctx context.Context, keep []string) error {
	old := s.parts
	s.parts = keep
	for _, name := range old {
		if slices.Contains(keep, name) {
			continue
		}
		if err := s.core.Secrets(Namespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting an old part of the inventory: %w", err)
		}
	}
	return nil
}

// secret has no nave.dev/hub label, which keeps inventories out of the watches.
func (s *Store) secret(name string, typ corev1.SecretType, data []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: Namespace, Name: name, Annotations: map[string]string{v1alpha1.OwnerAnnotation: s.owner},
		},
		Type: typ,
		Data: map[string][]byte{dataKey: data},
	}
}

func (s *Store) create(ctx context.Context, secret *corev1.Secret) (*corev1.Secret, error) {
	created, err := s.core.Secrets(Namespace).Create(ctx, secret, metav1.CreateOptions{})
	if !apierrors.IsNotFound(err) {
		return created, err
	}
	_, err = s.core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	return s.core.Secrets(Namespace).Create(ctx, secret, metav1.CreateOptions{})
}
