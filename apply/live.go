package apply

import (
	"maps"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/manifest"
	"github.com/nave-gitops/nave/apply/internal/marks"
)

var replicasPointer = fields.Pointer{"spec", "replicas"}

// Live is all that is kept of a live object. The zero Live is an absent one.
// While it stays the same, nothing about the object calls for a pass.
type Live struct {
	uid         types.UID
	owner       string
	fingerprint string
	// health is the built-in verdict. It is kept beside that of the owner's rule,
	// since another Sync may share the object.
	health health.Verdict
	ruling ruling
	// ended is how a Job has ended, even while it is being deleted.
	ended health.State
	// running says that a hook is at work.
	running bool
	// undated is set for a custom resource whose status names no generation.
	undated     health.Undated
	replicas    health.Replicas
	terminating bool
	// decrypted says that the object holds values that were encrypted in Git.
	decrypted bool
	// ownsReplicas says that spec.replicas is Nave's, and not zero.
	ownsReplicas bool
	// created is the creation time, in seconds since the epoch.
	created int64
	// described is interned, since most objects have the same.
	described unique.Handle[description]
}

// description is what decides whether an object may be changed or deleted.
type description struct {
	manifest.Traits
	// marks are all that it has, and byHand those that somebody other than Nave has set.
	marks, byHand marks.Marks
	// generated says that a chart drew some of its values at random.
	generated bool
}

// reduce sums up a live object, without a health rule.
func reduce(obj *unstructured.Unstructured) Live {
	owned, annotations := fields.Read(obj), obj.GetAnnotations()
	d := description{Traits: manifest.TraitsOf(obj), marks: marks.Of(obj), generated: annotations[v1alpha1.GeneratedAnnotation] != ""}
	d.ForeignValue = d.ForeignValue || owned.HasForeignValue()
	if d.marks != (marks.Marks{}) {
		d.byHand = marks.Of(setByOthers(obj, owned))
	}
	var undated health.Undated
	if kind := obj.GroupVersionKind().GroupKind(); manifest.Custom(kind) && kind.Group != v1alpha1.GroupVersion.Group {
		undated = health.UndatedOf(obj)
	}
	replicas, _, _ := unstructured.NestedInt64(obj.Object, replicasPointer...)
	return Live{
		uid:          obj.GetUID(),
		owner:        unique.Make(annotations[v1alpha1.OwnerAnnotation]).Value(),
		fingerprint:  owned.Fingerprint(),
		health:       health.Of(obj, func(path ...string) bool { return owned.Owns(path) }),
		replicas:     health.ReplicasOf(obj),
		ended:        health.Ended(obj),
		running:      d.AnyHook && health.Running(obj),
		undated:      undated,
		terminating:  obj.GetDeletionTimestamp() != nil,
		decrypted:    annotations[v1alpha1.DecryptedAnnotation] != "",
		ownsReplicas: owned.Owns(replicasPointer) && replicas != 0,
		created:      obj.GetCreationTimestamp().Unix(),
		described:    unique.Make(d),
	}
}

// setByOthers returns the annotations and labels of an object that are not Nave's alone.
func setByOthers(obj *unstructured.Unstructured, owned fields.Object) marks.Metadata {
	others := &metav1.ObjectMeta{Annotations: obj.GetAnnotations(), Labels: obj.GetLabels()}
	for field, values := range map[string]map[string]string{"annotations": others.Annotations, "labels": others.Labels} {
		maps.DeleteFunc(values, func(key, _ string) bool {
			p := fields.Pointer{"metadata", field, key}
			return owned.Owns(p) && !owned.OwnedByOthers(p)
		})
	}
	return others
}

// markPointers returns the two places at which a mark can stand.
func markPointers(mark string) []fields.Pointer {
	return []fields.Pointer{{"metadata", "annotations", marks.Key(mark)}, {"metadata", "labels", marks.Key(mark)}}
}

func (l Live) description() description {
	if l.described == (unique.Handle[description]{}) {
		return description{}
	}
	return l.described.Value()
}

func (l Live) byHand() marks.Marks { return l.description().byHand }

// Owner returns the object's mark, in the form of Owner.String.
func (l Live) Owner() string { return l.owner }

func (l Live) exists() bool { return l.uid != "" }

// OnlyProgressed reports whether nothing differs from before but the message of its health, and Pods that it has gained.
func (l Live) OnlyProgressed(before Live) bool {
	l.health.Message, l.ruling.verdict.Message = before.health.Message, before.ruling.verdict.Message
	if l.replicas.Available >= before.replicas.Available {
		l.replicas = before.replicas
	}
	return l == before
}

// sameContent reports whether only the health of an object has changed.
func (l Live) sameContent(other Live) bool {
	l.health, l.ruling, l.ended, l.undated = other.health, other.ruling, other.ended, other.undated
	l.replicas, l.running = other.replicas, other.running
	return l == other
}
