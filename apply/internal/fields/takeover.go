package fields

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// formerTools are the managers that Nave replaces when it adopts an object.
var formerTools = []string{
	"helm", "helm-controller", "kustomize-controller",
	"argocd-controller", "argocd-application-controller", "fleetagent",
}

// unknownManager holds whatever an object had before field tracking began,
// including what the cluster filled in.
const unknownManager = "before-first-apply"

// Takeover says whose fields Nave takes.
type Takeover struct {
	// Adopt takes from other delivery tools as well as from kubectl.
	Adopt bool
	// SharedOnly takes only the fields that Nave owns too.
	SharedOnly bool
	// KeepSpec leaves what Git lacks outside metadata to no manager, so that it stays.
	KeepSpec bool
	// RuledOut are taken from whoever has them, or from nobody.
	RuledOut []ExtraField
	// Ignored fields stay with their manager.
	Ignored []Pointer
}

// Undisputed reports whether Nave is an object's only manager. It is far cheaper than Read.
func Undisputed(obj *unstructured.Unstructured) bool {
	entries, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "managedFields")
	list, _ := entries.([]any)
	return !slices.ContainsFunc(list, func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["manager"] != Manager
	})
}

// Take returns managedFields in which Nave alone owns what kubectl and former
// tools owned, or nil if it already does. ForceOwnership is not enough: a field
// goes when it leaves Git only if nobody else owns it.
func (o Object) Take(t Takeover) ([]metav1.ManagedFieldsEntry, error) {
	ours := owner{
		ManagedFieldsEntry: metav1.ManagedFieldsEntry{Manager: Manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: o.version, FieldsType: "FieldsV1"},
		set:                &fieldpath.Set{},
	}
	if i := slices.IndexFunc(o.owners, owner.ours); i >= 0 {
		ours = o.owners[i]
	}
	applied, ruledOut := ours.set, pathsOf(t.RuledOut)
	ours.set = ours.set.Union(fieldpath.NewSet(ruledOut...))
	changed := len(ruledOut) > 0
	var entries []metav1.ManagedFieldsEntry
	for _, other := range o.owners {
		if other.ours() {
			continue
		}
		lost := o.loses(other, applied, t)
		if len(ruledOut) > 0 {
			lost = lost.Union(filter(other.set, func(path fieldpath.Path) bool { return under(path, ruledOut) }))
		}
		if lost.Empty() {
			entries = append(entries, other.ManagedFieldsEntry)
			continue
		}
		taken := filter(lost, func(path fieldpath.Path) bool { return !o.outlasts(other, path, t) })
		changed, ours.set, other.set = true, ours.set.Union(taken), other.set.Difference(lost)
		if other.set.Empty() {
			continue
		}
		entry, err := other.encode()
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	if !changed {
		return nil, nil
	}
	entry, err := ours.encode()
	return append(entries, entry), err
}

// GiveBack returns the managedFields that the object had before a takeover, with
// the fields that others have written since. Without a manager, those would pass for defaults.
func (o Object) GiveBack(before []metav1.ManagedFieldsEntry) (_ []metav1.ManagedFieldsEntry, err error) {
	entries := slices.Clone(before)
	for _, now := range o.owners {
		i := slices.IndexFunc(before, func(then metav1.ManagedFieldsEntry) bool {
			return then.Manager == now.Manager && then.Operation == now.Operation &&
				then.Subresource == now.Subresource && then.APIVersion == now.APIVersion
		})
		switch {
		case now.ours():
		case i < 0:
			entries = append(entries, now.ManagedFieldsEntry)
		default:
			now.set = parse(before[i]).Union(parse(now.ManagedFieldsEntry))
			if entries[i], err = now.encode(); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}

// FormerTool names a delivery tool that manages fields of the object, if one does.
func (o Object) FormerTool() string {
	if i := slices.IndexFunc(o.owners, owner.formerTool); i >= 0 {
		return o.owners[i].Manager
	}
	return ""
}

func (o owner) formerTool() bool {
	return o.Subresource == "" && (o.linksHelm || slices.Contains(formerTools, o.Manager))
}

var helmRelease = fieldpath.MakePathOrDie("metadata", "annotations", "meta.helm.sh/release-name")

// findHelm marks the programs that link Helm, whose manager is the name of their
// binary. A plugin of Terraform's has its version in that name, after an underscore.
func findHelm(owners []owner) {
	program := func(o owner) string {
		name, _, _ := strings.Cut(o.Manager, "_")
		return name
	}
	for _, first := range owners {
		if !first.set.Has(helmRelease) || first.byHand() || first.Manager == Manager || first.Manager == unknownManager {
			continue
		}
		for i := range owners {
			owners[i].linksHelm = owners[i].linksHelm || program(owners[i]) == program(first)
		}
	}
}

// Dropped names the list items and the data that an adoption removes after the apply whose result this is.
// Plain fields are left out, as most are defaults that come back.
func (o Object) Dropped(ignored []Pointer) []string {
	leaving, staying := o.union(owner.replacedOnAdoption), o.union(func(o owner) bool { return !o.replacedOnAdoption() })
	names, exempt := sets.New[string](), o.exempt(leaving, ignored)
	for path := range leaving.Leaves().All() {
		if item := outermostItem(path, staying); !covers(staying, path) && !under(path, exempt) && (len(item) < len(path) || under(path, dataPaths)) {
			names.Insert(item.String())
		}
	}
	return sets.List(names)
}

func (o owner) replacedOnAdoption() bool { return o.byHand() || o.formerTool() && !o.exempt }

// loses returns the fields that a manager gives up.
func (o Object) loses(from owner, applied *fieldpath.Set, t Takeover) *fieldpath.Set {
	replaced := from.byHand() || t.Adopt && from.replacedOnAdoption()
	if !replaced && from.Manager != unknownManager {
		return &fieldpath.Set{}
	}
	shared := from.set.Intersection(applied)
	if t.SharedOnly || !replaced {
		return shared
	}
	return from.set.Difference(o.kept(from.set, t.Ignored)).Union(shared)
}

// kept returns the exempt paths of set, with the maps and items that hold them.
func (o Object) kept(set *fieldpath.Set, ignored []Pointer) *fieldpath.Set {
	kept, exempt := &fieldpath.Set{}, o.exempt(set, ignored)
	for path := range set.All() {
		if under(path, exempt) {
			for i := range path {
				kept.Insert(path[:i+1].Copy())
			}
		}
	}
	return kept
}

// outlasts reports whether a field that its manager gives up goes to nobody
// rather than to Nave. It then stays, as a default of Nave's own apply would.
func (o Object) outlasts(from owner, path fieldpath.Path, t Takeover) bool {
	if nameOf(path[0]) == "metadata" {
		return false
	}
	// Paths of another API version may mean other fields.
	if t.KeepSpec || from.APIVersion != o.version {
		return true
	}
	return t.Adopt && from.Operation == metav1.ManagedFieldsOperationUpdate && o.defaultedOnce(path)
}

// defaultedOnce reports whether the server may have filled in a field of a pod
// template that it would now fill in otherwise, which would restart the Pods.
func (o Object) defaultedOnce(path fieldpath.Path) bool {
	switch nameOf(path[len(path)-1]) {
	case "imagePullPolicy": // It follows the tag that the image had at first.
		return true
	case "pullPolicy":
		return len(path) > 1 && nameOf(path[len(path)-2]) == "image"
	case "hostPort": // Kubernetes before 1.28 copied it from containerPort.
		const belowPodSpec = 5 // .containers[…].ports[…].hostPort
		pod, _ := at(o.content, path[:max(0, len(path)-belowPodSpec)]).(map[string]any)
		return pod["hostNetwork"] == true
	}
	return false
}

// Migrate returns managedFields in which every entry has the object's API
// version, or nil if they all do. An apply converts the object to the version of
// each entry, and fails if that version is gone or lacks one of its fields.
func (o Object) Migrate() ([]metav1.ManagedFieldsEntry, error) {
	if !slices.ContainsFunc(o.owners, func(other owner) bool { return other.APIVersion != o.version }) {
		return nil, nil
	}
	var merged []owner
	for _, other := range o.owners {
		other.APIVersion, other.set = o.version, parse(other.ManagedFieldsEntry)
		// A manager has an entry for each version in which it has made updates.
		if i := slices.IndexFunc(merged, func(m owner) bool {
			return m.Manager == other.Manager && m.Operation == other.Operation && m.Subresource == other.Subresource
		}); i >= 0 {
			merged[i].set = merged[i].set.Union(other.set)
		} else {
			merged = append(merged, other)
		}
	}
	entries := make([]metav1.ManagedFieldsEntry, len(merged))
	for i, m := range merged {
		var err error
		if entries[i], err = m.encode(); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (o owner) encode() (metav1.ManagedFieldsEntry, error) {
	raw, err := o.set.ToJSON()
	o.FieldsV1 = metav1.NewFieldsV1(string(raw))
	return o.ManagedFieldsEntry, err
}
