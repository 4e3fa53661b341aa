// Package manifest prepares rendered objects for delivery. It needs no cluster,
// and what it returns is immutable, so one preparation serves the whole fleet.
package manifest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/stage"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/marks"
)

// What the marks on a manifest say of its deletion.
const (
	PruneKeep    = v1alpha1.PruneKeep
	PruneConfirm = "confirm"
	PruneAllow   = v1alpha1.PruneAllow
)

// Manifest is one wanted object.
type Manifest struct {
	GVK schema.GroupVersionKind
	// Namespace is as written. Only a cluster knows whether the kind has one.
	Namespace, Name string
	// Digest changes when, and only when, the object must be applied again.
	Digest string
	// Invalid says why the object cannot be applied anywhere.
	Invalid error

	Phase Phase
	// Staged is false for an object that neither waits for earlier stages nor holds up later ones.
	Staged bool
	// OwnStage says that it has nave.dev/stage.
	OwnStage bool
	// DependsOn must be applied and healthy first.
	DependsOn []*Manifest
	// Definition is the CRD, in the same render, that serves this object.
	Definition *Definition

	Traits
	Marks marks.Marks
	// Skipped is the mark for which the manifest is never applied, if it has one.
	Skipped  string
	Prune    string
	Recreate bool
	// Shapes are the same for manifests that differ only in their name: the first where
	// it stands in the metadata alone, the second where it also stands in selectors and the like.
	Shapes [2]string
	// SetsReplicas says that the manifest has spec.replicas.
	SetsReplicas bool
	// Blanks are the keys of a Secret that have no value in Git.
	Blanks []fields.Pointer
	// Ignored are the fields that are set on creation only.
	Ignored []fields.Pointer
	// IgnoredManagers are the field managers whose fields stay as they are.
	IgnoredManagers []string
	// Generated are the fields that hold a hub's random values, as in Bundles of format 2.
	// They are set where the object lacks them, and are no part of Digest.
	Generated []fields.Pointer
	// Drawn are those that hold the cluster's own. They are applied like any other, but never shown.
	Drawn []fields.Pointer
	// Release is the key of its Helm release, and Helm says when it runs if it is a hook of that.
	Release string
	Helm    hook.Hook
	// Hook says that this Job or Pod runs once for each Digest, which it bears as nave.dev/hook.
	Hook bool
	// SelfDeleting says that the cluster deletes this Job once it has finished.
	SelfDeleting bool

	// body is interned: clusters that differ in a variable share all other objects.
	body unique.Handle[string]
}

// Prepare returns the manifests of objects, which it changes in doing so. An object that is nil has in its
// place, in unchanged, a manifest that is SelfContained and was prepared under the same rules.
func Prepare(objects []*unstructured.Unstructured, unchanged []*Manifest, rules []v1alpha1.IgnoreRule) ([]*Manifest, error) {
	return prepareAll(objects, unchanged, rules, false)
}

// PrepareRendered is Prepare for objects that were rendered for one cluster.
func PrepareRendered(objects []*unstructured.Unstructured, rules []v1alpha1.IgnoreRule) ([]*Manifest, error) {
	return prepareAll(objects, nil, rules, true)
}

// SelfContained reports whether a manifest can be linked with others without its object.
func (m *Manifest) SelfContained() bool {
	return m.Invalid == nil && m.Dependencies == "" && m.GVK.GroupKind() != CRD
}

func prepareAll(objects []*unstructured.Unstructured, unchanged []*Manifest, rules []v1alpha1.IgnoreRule, rendered bool) ([]*Manifest, error) {
	manifests := make([]*Manifest, len(objects))
	for i, obj := range objects {
		if obj == nil {
			manifests[i] = new(*unchanged[i]) // Its links may change, and passes still read the original.
			continue
		}
		m := &Manifest{GVK: obj.GroupVersionKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
		m.Phase = PhaseOf(m.GVK.GroupKind())
		m.Traits, m.Marks = TraitsOf(obj), marks.Of(obj)
		m.readRelease(obj)
		if m.Skipped = m.Marks.Skip; !m.Helm.Is() {
			m.Skipped = cmp.Or(m.Skipped, marks.OtherHook(obj))
		}
		m.Invalid = m.read(obj, rendered)
		manifests[i] = m
	}
	linkDefinitions(manifests, objects)
	linkDependencies(manifests, objects)
	return manifests, linkIgnored(manifests, objects, rules)
}

func (m *Manifest) read(obj *unstructured.Unstructured, rendered bool) error {
	// The stage comes first: an object that is invalid still holds up later stages.
	if err := cmp.Or(m.readStage(obj), m.readGenerated(obj), m.normalize(obj)); err != nil {
		return err
	}
	if rendered {
		m.Drawn, m.Generated = m.Generated, nil
	}
	m.readHook(obj)
	if err := m.encode(obj); err != nil {
		return err
	}
	_, m.SelfDeleting, _ = unstructured.NestedInt64(obj.Object, "spec", "ttlSecondsAfterFinished")
	_, m.SetsReplicas, _ = unstructured.NestedFieldNoCopy(obj.Object, "spec", "replicas")
	return m.readAnnotations(obj.GetAnnotations())
}

// encode sets the digest and the body.
func (m *Manifest) encode(obj *unstructured.Unstructured) error {
	body, err := json.Marshal(fields.Without(obj.Object, m.Generated))
	if err != nil {
		return err
	}
	if m.Shapes, err = shapesOf(obj, m.Generated); err != nil {
		return err
	}
	if m.Digest = digestOf(body); m.Hook {
		// The chart's digest alone would miss a variable or a patch that changes the hook.
		obj.SetAnnotations(withHookMark(obj.GetAnnotations(), m.Digest))
	}
	// Nulls go only now, since inventories store the digest of the manifest as written.
	if dropped := m.dropNulls(obj); dropped || m.Hook || len(m.Generated) > 0 {
		body, err = json.Marshal(obj.Object)
	}
	m.body = unique.Make(string(body))
	return err
}

// readAnnotations refuses unknown values: a mistyped "keep" must not mean "delete".
func (m *Manifest) readAnnotations(annotations map[string]string) error {
	for _, a := range []struct {
		key     string
		allowed []string
	}{
		{v1alpha1.PruneAnnotation, []string{PruneKeep, PruneAllow}},
		{v1alpha1.DriftAnnotation, []string{"ignore"}},
		{v1alpha1.RecreateAnnotation, []string{"true", "false"}},
		{v1alpha1.SubstituteAnnotation, []string{"true", "false"}},
	} {
		if value, ok := annotations[a.key]; ok && !slices.Contains(a.allowed, value) {
			return fmt.Errorf("the annotation %s is %q, and must be one of %q", a.key, value, a.allowed)
		}
	}
	switch {
	case m.Marks.Keep != "":
		m.Prune = PruneKeep
	case m.Marks.Confirm != "":
		m.Prune = PruneConfirm
	default:
		m.Prune = annotations[v1alpha1.PruneAnnotation]
	}
	m.Recreate = annotations[v1alpha1.RecreateAnnotation] == "true"
	return nil
}

// readStage leaves Namespaces and CRDs out of Argo CD's waves, since a hook that runs before those may need them.
func (m *Manifest) readStage(obj *unstructured.Unstructured) error {
	annotations := annotationsOf(obj)
	_, m.OwnStage = annotations[v1alpha1.StageAnnotation]
	m.Staged = m.OwnStage || m.Phase != Foundation
	_, err := stage.Of(annotations)
	return err
}

// Object returns a copy of the object that the caller may change.
func (m *Manifest) Object() (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	return obj, json.Unmarshal([]byte(m.body.Value()), &obj.Object)
}

// Ref identifies the object, given its kind's scope.
func (m *Manifest) Ref(namespaced bool) v1alpha1.ObjectRef {
	ref := v1alpha1.ObjectRef{Group: m.GVK.Group, Kind: m.GVK.Kind, Name: m.Name}
	if namespaced {
		ref.Namespace = defaulted(m.Namespace)
	}
	return ref
}

func defaulted(namespace string) string {
	if namespace == "" {
		return "default"
	}
	return namespace
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
