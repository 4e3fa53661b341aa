package manifest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const (
	rbacGroup      = "rbac.authorization.k8s.io"
	admissionGroup = "admissionregistration.k8s.io"
)

// Kinds that get special care.
var (
	Namespace = schema.GroupKind{Kind: "Namespace"}
	Secret    = schema.GroupKind{Kind: "Secret"}
	Claim     = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Volume    = schema.GroupKind{Kind: "PersistentVolume"}
	CRD       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

	apiService = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
)

// Phase orders kinds within a stage. The objects of one phase are applied in parallel.
type Phase int

// Phases, in the order of applying.
const (
	// Foundation is what other objects live in.
	Foundation Phase = iota
	// Prerequisites are what the cluster reads when another object is created: classes, limits,
	// accounts, and roles, since one who is not an administrator can bind only a role that exists.
	Prerequisites
	// Configuration is what a Pod needs when it starts.
	Configuration
	// Workloads are all other kinds, custom resources among them.
	Workloads
	// Interceptors route API requests through a workload, so they follow it.
	Interceptors
)

// PhaseOf returns the phase of a kind.
func PhaseOf(kind schema.GroupKind) Phase {
	switch {
	case kind == Namespace, kind == CRD:
		return Foundation
	case kind.Group == rbacGroup && !strings.HasSuffix(kind.Kind, "Binding"),
		kind.Group == "" && (kind.Kind == "LimitRange" || kind.Kind == "ServiceAccount"),
		strings.HasSuffix(kind.Group, ".k8s.io") && strings.HasSuffix(kind.Kind, "Class") && !Custom(kind):
		return Prerequisites
	case kind.Group == admissionGroup, kind == apiService:
		return Interceptors
	case slices.Contains([]string{rbacGroup, "storage.k8s.io", "scheduling.k8s.io", "node.k8s.io"}, kind.Group),
		kind.Group == "" && kind.Kind != "Pod" && kind.Kind != "ReplicationController":
		return Configuration
	}
	return Workloads
}

// DeletionRank orders deletions: the reverse of the phases, but with custom
// resources first, while the operator that clears their finalizers still runs.
func DeletionRank(kind schema.GroupKind) int {
	phase := PhaseOf(kind)
	if builtIn := !strings.Contains(kind.Group, "."); phase == Workloads && !builtIn {
		return 0
	}
	return 1 + int(Interceptors-phase)
}

// Precious reports whether deleting an object of a kind takes data or other
// objects with it.
func Precious(kind schema.GroupKind) bool {
	switch kind.Group {
	case "":
		return kind == Namespace || kind == Claim || kind == Volume
	case v1alpha1.GroupVersion.Group:
		return kind.Kind == "Sync" || kind.Kind == "SyncSet" || kind.Kind == "SpokeCluster"
	}
	return kind == CRD
}

// builtInGroups are those of Kubernetes' own groups that have a dot. Other groups
// under k8s.io, such as that of volume snapshots, are defined by CRDs.
var builtInGroups = []string{
	admissionGroup, rbacGroup, CRD.Group, apiService.Group, "certificates.k8s.io", "coordination.k8s.io",
	"discovery.k8s.io", "events.k8s.io", "flowcontrol.apiserver.k8s.io", "networking.k8s.io", "node.k8s.io",
	"resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io",
}

// Custom reports whether a kind is that of a custom resource.
func Custom(kind schema.GroupKind) bool {
	return strings.Contains(kind.Group, ".") && !slices.Contains(builtInGroups, kind.Group)
}

// KindOf returns the kind of a reference.
func KindOf(r v1alpha1.ObjectRef) schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}
