package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
)

// maxDepth also ends a cycle of owners.
const maxDepth = 8

var podKind = schema.GroupKind{Kind: "Pod"}

// A member is all that is kept of a live object.
type member struct {
	ref     ref
	uid     string
	owner   *metav1.OwnerReference
	created time.Time
	mark    string
	// decrypted and generated say that it holds such values, which its dependents may have copies of.
	decrypted, generated bool
	// quotable says that such a value is where an Event or a status could quote it.
	quotable bool

	health  v1alpha1.ObjectHealth
	message string
	// idle is set for a ReplicaSet that is only kept for a rollback.
	idle bool
	// containers are a Pod's, with its default one first.
	containers []corev1.ContainerStatus
}

func memberOf(obj *unstructured.Unstructured) *member {
	kind, annotations := obj.GroupVersionKind().GroupKind(), obj.GetAnnotations()
	m := &member{
		ref: ref{Group: kind.Group, Kind: kind.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()},
		uid: string(obj.GetUID()), owner: metav1.GetControllerOf(obj), created: obj.GetCreationTimestamp().Time,
		mark:      annotations[v1alpha1.OwnerAnnotation],
		decrypted: annotations[v1alpha1.DecryptedAnnotation] != "", generated: annotations[v1alpha1.GeneratedAnnotation] != "",
	}
	m.quotable = m.decrypted || m.generated && !onlyInAnnotations(annotations[v1alpha1.GeneratedAnnotation])
	if owners := obj.GetOwnerReferences(); m.owner == nil && len(owners) > 0 {
		m.owner = &owners[0]
	}
	m.health, m.message = apply.HealthOf(obj)
	wanted, _, _ := unstructured.NestedInt64(obj.Object, "spec", "replicas")
	m.idle = kind.Kind == "ReplicaSet" && wanted == 0
	var pod corev1.Pod
	if kind == podKind && runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &pod) == nil {
		m.containers = containersOf(&pod)
	}
	return m
}

// onlyInAnnotations reports whether a list of JSON pointers names nothing else, as with the checksum of a Secret.
func onlyInAnnotations(list string) bool {
	var pointers []string
	return json.Unmarshal([]byte(list), &pointers) == nil &&
		!slices.ContainsFunc(pointers, func(p string) bool { return !strings.Contains(p, "/metadata/annotations/") })
}

func containersOf(pod *corev1.Pod) (all []corev1.ContainerStatus) {
	statuses := slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses)
	for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		s := corev1.ContainerStatus{Name: c.Name}
		if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == c.Name }); i >= 0 {
			s.Ready, s.RestartCount, s.State = statuses[i].Ready, statuses[i].RestartCount, statuses[i].State
		}
		if c.Name == pod.Annotations["kubectl.kubernetes.io/default-container"] {
			all = slices.Insert(all, 0, s)
		} else {
			all = append(all, s)
		}
	}
	return all
}

// A family finds out which objects are a Sync's.
type family struct {
	reader reader
	mark   string
	// known is by UID. An owner that cannot be read is nil.
	known map[string]*member
}

// A lineage is an object and its owners, up to the one that the Sync has delivered.
type lineage []*member

func (l lineage) decrypted() bool {
	return slices.ContainsFunc(l, func(m *member) bool { return m.decrypted })
}

func (l lineage) quotable() bool {
	return slices.ContainsFunc(l, func(m *member) bool { return m.quotable })
}

// lineageOf returns nil for an object that is not the Sync's. The highest mark decides, since a ReplicaSet keeps
// a copy of the one that its Deployment once had.
func (f *family) lineageOf(ctx context.Context, m *member) lineage {
	var all lineage
	top := -1
	for ; m != nil && len(all) < maxDepth; m = f.ownerOf(ctx, m) {
		if all = append(all, m); m.mark != "" {
			top = len(all) - 1
		}
	}
	if top < 0 || all[top].mark != f.mark {
		return nil
	}
	return all[:top+1]
}

func (f *family) ownerOf(ctx context.Context, m *member) *member {
	if m.owner == nil {
		return nil
	}
	uid := string(m.owner.UID)
	if _, asked := f.known[uid]; !asked {
		f.known[uid] = nil
		group := schema.FromAPIVersionAndKind(m.owner.APIVersion, m.owner.Kind).Group
		obj, err := f.reader.get(ctx, ref{Group: group, Kind: m.owner.Kind, Namespace: m.ref.Namespace, Name: m.owner.Name})
		if err == nil && obj.GetUID() == m.owner.UID {
			f.known[uid] = memberOf(obj)
		}
	}
	return f.known[uid]
}

// find returns one of the Sync's objects. Its error does not tell another's object from one that does not exist.
func (f *family) find(ctx context.Context, object ref) (*unstructured.Unstructured, lineage, error) {
	obj, err := f.reader.get(ctx, object)
	if err == nil {
		if l := f.lineageOf(ctx, memberOf(obj)); l != nil {
			return obj, l, nil
		}
	} else if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
		return nil, nil, err
	}
	return nil, nil, fmt.Errorf("the Sync has no %s on this cluster; it may have been deleted", object)
}
