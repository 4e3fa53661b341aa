// Package secretstore keeps a Sync's records on a spoke, in Secrets. A read gives a whole
// record or an error, and a write succeeds only if nobody else has written since that read.
package secretstore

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

// Namespace holds the records on every spoke.
const Namespace = "nave-system"

const (
	// partsKey lists, in the head, the Secrets that hold the rest.
	partsKey  = "parts"
	partBytes = 512 << 10
	timeout   = time.Minute
)

// ErrChanged means that somebody else has written a record since it was read.
var ErrChanged = errors.New("the record on the cluster has changed")

// A Kind is a kind of record. It is a word, which goes into the names, the types and the key of its Secrets.
type Kind string

func (k Kind) headType() corev1.SecretType { return corev1.SecretType("nave.dev/" + k) }

func (k Kind) partType() corev1.SecretType { return k.headType() + "-part" }

// Selector is the field selector for the Secrets that Name names.
func (k Kind) Selector() string { return "type=" + string(k.headType()) }

// Selectors are the field selectors for all Secrets of the kind's records.
func (k Kind) Selectors() []string { return []string{k.Selector(), "type=" + string(k.partType())} }

// Name returns the name of the Secret that holds an owner's record.
func (k Kind) Name(owner string) string {
	return fmt.Sprintf("nave-%s-%.10x", k, sha256.Sum256([]byte(owner)))
}

// All reads every record of the kind, by the name of its Secret.
func (k Kind) All(ctx context.Context, core typedcorev1.CoreV1Interface) (map[string][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	heads, err := core.Secrets(Namespace).List(ctx, metav1.ListOptions{FieldSelector: k.Selector()})
	if err != nil {
		return nil, fmt.Errorf("listing the Secrets of type %s: %w", k.headType(), err)
	}
	all := make(map[string][]byte, len(heads.Items))
	for _, head := range heads.Items {
		if all[head.Name], err = k.assemble(ctx, core, &head); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (k Kind) assemble(ctx context.Context, core typedcorev1.CoreV1Interface, head *corev1.Secret) ([]byte, error) {
	data := head.Data[string(k)]
	for name := range strings.FieldsSeq(string(head.Data[partsKey])) {
		part, err := core.Secrets(Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("reading a part of the %s %s/%s: %w", k, Namespace, head.Name, err)
		}
		data = append(data, part.Data[string(k)]...)
	}
	return data, nil
}

// Store reads and writes one owner's record. It is not safe for concurrent use.
type Store struct {
	core  typedcorev1.CoreV1Interface
	kind  Kind
	owner string
	// version and parts describe the head as it was last read or written.
	version string
	parts   []string
}

// New returns the Store of an owner.
func New(core typedcorev1.CoreV1Interface, kind Kind, owner string) *Store {
	return &Store{core: core, kind: kind, owner: owner}
}

// Name returns the name of the record's Secret.
func (s *Store) Name() string { return s.kind.Name(s.owner) }

// Exists reports whether the last Read or Write left a record on the spoke.
func (s *Store) Exists() bool { return s.version != "" }

// Version is the resourceVersion of what was last read or written, or empty.
func (s *Store) Version() string { return s.version }

// IsCurrent reports whether the record is as it was last read or written, by the resourceVersions of all.
func (s *Store) IsCurrent(versions map[string]string) bool { return versions[s.Name()] == s.version }

// Read returns the record. Exists tells whether there is one.
func (s *Store) Read(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	head, err := s.core.Secrets(Namespace).Get(ctx, s.Name(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		s.version, s.parts = "", nil
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", s.kind, err)
	}
	s.version, s.parts = head.ResourceVersion, strings.Fields(string(head.Data[partsKey]))
	return s.kind.assemble(ctx, s.core, head)
}

// Check returns ErrChanged unless the record is as it was last read or written.
func (s *Store) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	head, err := s.core.Secrets(Namespace).Get(ctx, s.Name(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && !s.Exists():
		return nil
	case apierrors.IsNotFound(err), err == nil && head.ResourceVersion != s.version:
		return ErrChanged
	case err != nil:
		return fmt.Errorf("reading the %s: %w", s.kind, err)
	}
	return nil
}

// Write replaces the record in one step: further parts are named by their
// content and written first, so the head always names a whole record.
func (s *Store) Write(ctx context.Context, data []byte) (err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	chunks := slices.Collect(slices.Chunk(data, partBytes))
	var parts []string
	for _, chunk := range chunks[1:] {
		part := s.secret(fmt.Sprintf("%s-%.8x", s.Name(), sha256.Sum256(chunk)), s.kind.partType(), chunk)
		if _, err := s.create(ctx, part); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("writing the %s: %w", s.kind, err)
		}
		parts = append(parts, part.Name)
	}
	head := s.secret(s.Name(), s.kind.headType(), chunks[0])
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
		return fmt.Errorf("writing the %s: %w", s.kind, err)
	}
	s.version = head.ResourceVersion
	return s.keepParts(ctx, parts)
}

// Delete removes the record.
func (s *Store) Delete(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if !s.Exists() {
		return nil
	}
	err := s.core.Secrets(Namespace).Delete(ctx, s.Name(), *metav1.NewRVDeletionPrecondition(s.version))
	switch {
	case apierrors.IsConflict(err):
		return ErrChanged
	case err != nil && !apierrors.IsNotFound(err):
		return fmt.Errorf("deleting the %s: %w", s.kind, err)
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
			return fmt.Errorf("deleting an old part of the %s: %w", s.kind, err)
		}
	}
	return nil
}

// secret has no nave.dev/hub label, which keeps records out of the watches.
func (s *Store) secret(name string, typ corev1.SecretType, data []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: Namespace, Name: name, Annotations: map[string]string{v1alpha1.OwnerAnnotation: s.owner},
		},
		Type: typ,
		Data: map[string][]byte{string(s.kind): data},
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
