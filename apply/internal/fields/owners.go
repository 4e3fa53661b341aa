// Package fields reads an object through its managedFields: which fields are
// Nave's, which were added by hand, and how two versions differ in them. It
// returns paths and digests. Only Applied returns values.
package fields

import (
	"bytes"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/marks"
)

// Manager is Nave's field manager.
const Manager = "nave"

// exempt fields stay with whoever set them. Removing one would restart Pods,
// scale a workload down, unbind a volume, skip a clean-up or undo a protection.
var exempt = append(markPaths(),
	fieldpath.MakePathOrDie("metadata", "annotations", v1alpha1.ReconcileAnnotation),
	fieldpath.MakePathOrDie("metadata", "finalizers"),
	fieldpath.MakePathOrDie("metadata", "ownerReferences"),
	fieldpath.MakePathOrDie("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"),
	fieldpath.MakePathOrDie("spec", "replicas"),
	fieldpath.MakePathOrDie("spec", "volumeName"),
	fieldpath.MakePathOrDie("spec", "claimRef"),
	fieldpath.MakePathOrDie("status"),
)

func markPaths() (paths []fieldpath.Path) {
	for _, key := range marks.Keys() {
		paths = append(paths, fieldpath.MakePathOrDie("metadata", "annotations", key), fieldpath.MakePathOrDie("metadata", "labels", key))
	}
	return paths
}

// Object is a live object with its managers' field sets.
type Object struct {
	content map[string]any
	version string
	owners  []owner
}

type owner struct {
	metav1.ManagedFieldsEntry
	set *fieldpath.Set
	// linksHelm says that the manager installs charts, and exempt that its fields are left to it.
	linksHelm, exempt bool
}

// Read parses obj's managedFields.
func Read(obj *unstructured.Unstructured) Object {
	o := Object{content: obj.Object, version: obj.GetAPIVersion()}
	for _, entry := range obj.GetManagedFields() {
		set := &fieldpath.Set{}
		// Status is never Nave's, and its entry is often the largest.
		if entry.Subresource != "status" {
			set = parse(entry)
		}
		if o.is("Secret") {
			set = o.asStored(set)
		}
		o.owners = append(o.owners, owner{ManagedFieldsEntry: entry, set: set})
	}
	findHelm(o.owners)
	return o
}

// Exempting returns the object with the fields of some managers left to them.
func (o Object) Exempting(managers []string) Object {
	o.owners = slices.Clone(o.owners)
	for i, other := range o.owners {
		o.owners[i].exempt = other.Manager != Manager && slices.Contains(managers, other.Manager)
	}
	return o
}

// YieldToExempt takes out of manifest the fields that an exempt manager has set.
func (o Object) YieldToExempt(manifest map[string]any) {
	ours, theirs := o.union(owner.ours), o.union(owner.isExempt)
	for path := range theirs.Leaves().All() {
		last := len(path) - 1
		// What Nave owns too has Git's value, and an item needs its keys.
		if covers(ours, path) || last > 0 && isKey(path[last-1], nameOf(path[last])) {
			continue
		}
		if holder, ok := at(manifest, path[:last]).(map[string]any); ok {
			delete(holder, nameOf(path[last]))
		}
	}
}

func isKey(item fieldpath.PathElement, name string) bool {
	return item.Key != nil && slices.ContainsFunc(*item.Key, func(key value.Field) bool { return key.Name == name })
}

// asStored turns keys of a Secret's stringData into those of its data. The
// server moves the values there, but not their ownership.
func (o Object) asStored(set *fieldpath.Set) *fieldpath.Set {
	stored := &fieldpath.Set{}
	for path := range set.All() {
		if path = path.Copy(); nameOf(path[0]) == "stringData" {
			path[0].FieldName = new("data")
			if len(path) == 1 || at(o.content, path) == nil {
				continue
			}
		}
		stored.Insert(path)
	}
	return stored
}

// parse reads a set that is malformed as empty, so nothing is taken from its manager.
func parse(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := &fieldpath.Set{}
	if entry.FieldsV1 != nil && set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
		return &fieldpath.Set{}
	}
	return set
}

func (o owner) ours() bool {
	return o.Manager == Manager && o.Operation == metav1.ManagedFieldsOperationApply && o.Subresource == ""
}

func (o owner) notOurs() bool { return !o.ours() }

func (o owner) isExempt() bool { return o.exempt }

func (o owner) byHand() bool {
	return strings.HasPrefix(o.Manager, "kubectl") && o.Subresource == "" && !o.exempt
}

func (o Object) union(include func(owner) bool) *fieldpath.Set {
	set := &fieldpath.Set{}
	for _, owner := range o.owners {
		if include(owner) {
			set = set.Union(owner.set)
		}
	}
	return set
}

// tracked returns the fields whose change is drift.
func (o Object) tracked() *fieldpath.Set {
	return o.union(owner.ours).Union(o.added(nil))
}

// added returns the fields that kubectl alone owns.
func (o Object) added(ignored []Pointer) *fieldpath.Set {
	byHand := o.union(owner.byHand)
	if byHand.Empty() {
		return byHand
	}
	others := o.union(func(o owner) bool { return !o.byHand() })
	exempt := o.exempt(byHand, ignored)
	return filter(byHand.Leaves(), func(path fieldpath.Path) bool {
		return !covers(others, path) && !under(path, exempt)
	})
}

// exempt returns the paths of set that Nave leaves to their manager.
func (o Object) exempt(set *fieldpath.Set, ignored []Pointer) []fieldpath.Path {
	paths := slices.Concat(exempt, o.othersData(), o.caBundles(set))
	for _, pointer := range ignored {
		if path, ok := pointer.in(set, o.content); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// caBundles returns the paths of set at which an injector, which may be a Job that runs kubectl, puts a certificate.
func (o Object) caBundles(set *fieldpath.Set) (paths []fieldpath.Path) {
	group, _, _ := strings.Cut(o.version, ".k8s.io/")
	if group != "admissionregistration" && group != "apiextensions" && group != "apiregistration" {
		return nil
	}
	for path := range set.All() {
		if nameOf(path[len(path)-1]) == "caBundle" {
			paths = append(paths, path.Copy())
		}
	}
	return paths
}

// Owns reports whether Nave's apply owns a field.
func (o Object) Owns(p Pointer) bool {
	return slices.ContainsFunc(o.owners, func(other owner) bool {
		if !other.ours() {
			return false
		}
		_, ok := p.in(other.set, o.content)
		return ok
	})
}

// Applied reports whether Nave has ever applied the object.
func (o Object) Applied() bool { return slices.ContainsFunc(o.owners, owner.ours) }

// Replaced reports whether `kubectl replace` has written a field that the object still has.
func (o Object) Replaced() bool {
	return slices.ContainsFunc(o.owners, func(other owner) bool { return other.Manager == "kubectl-replace" })
}

// OwnedByOthers reports whether a manager other than Nave owns a field.
func (o Object) OwnedByOthers(p Pointer) bool {
	_, ok := p.in(o.union(owner.notOurs), o.content)
	return ok
}

// covers reports whether set has path, or anything below it.
func covers(set *fieldpath.Set, path fieldpath.Path) bool {
	last := len(path) - 1
	for _, element := range path[:last] {
		set = set.WithPrefix(element)
	}
	_, below := set.Children.Get(path[last])
	return below || set.Members.Has(path[last])
}

// under reports whether path is one of roots, or below one.
func under(path fieldpath.Path, roots []fieldpath.Path) bool {
	return slices.ContainsFunc(roots, func(root fieldpath.Path) bool {
		return len(root) <= len(path) && root.Equals(path[:len(root)])
	})
}
