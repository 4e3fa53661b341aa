package v1alpha1

// Keys on Nave's own kinds.
const (
	// ReconcileAnnotation makes Nave act on an object now, whenever its value changes.
	ReconcileAnnotation = "nave.dev/reconcile-requested-at"
	// ConfirmedAnnotation is the planner's word that a SyncTarget, at the UID
	// and generation in the value, agrees with a fresh fetch.
	ConfirmedAnnotation = "nave.dev/confirmed"
	// SyncLabel names the Sync of a Bundle, SyncRelease or SyncTarget.
	SyncLabel = "nave.dev/sync"
	// ClusterLabel names the SpokeCluster of a SyncTarget.
	ClusterLabel = "nave.dev/cluster"
	// ShardLabel, on a SpokeCluster, names the shard that delivers to it. The
	// planner copies it to the cluster's SyncTargets.
	ShardLabel = "nave.dev/shard"
	// Finalizer keeps a Sync until its objects are removed or orphaned.
	Finalizer = "nave.dev/cleanup"
	// FormatAnnotation comes with the finalizer, and holds SyncFormat. A Sync that
	// has only the finalizer was stored while unselect.maxClusters defaulted to 1.
	FormatAnnotation = "nave.dev/format"
	// SyncFormat is the version of the defaults that a stored Sync holds.
	SyncFormat = "2"
)

// IdentityConfigMap, in Nave's own namespace, holds the hub's random identity under IdentityKey.
const (
	IdentityConfigMap = "nave-identity"
	IdentityKey       = "id"
)

// Keys that Nave sets on the objects that it delivers.
const (
	// HubLabel names the hub. Nave's watches select by it.
	HubLabel = "nave.dev/hub"
	// OwnerAnnotation holds "HUB/NAMESPACE/SYNC".
	OwnerAnnotation = "nave.dev/owner"
	// SpecAnnotation, on a Sync that Nave delivers, is a digest of the spec in its manifest.
	// It tells the planner which commits go with that spec.
	SpecAnnotation = "nave.dev/spec"
	// AdoptedAnnotation tells the next owner of an object when it was adopted, if that still guards it.
	AdoptedAnnotation = "nave.dev/adopted-at"
)

// Annotations that people set on manifests.
const (
	// PruneAnnotation is "keep" or "allow". "keep" also counts on a live object.
	// On a Sync, "allow" lets its deletion empty the clusters without approval.
	PruneAnnotation = "nave.dev/prune"
	// DeleteHooksAnnotation is "skip" on a Sync whose charts are to be removed without their delete hooks.
	DeleteHooksAnnotation = "nave.dev/delete-hooks"
	// RecreateAnnotation is "true" to replace an object when an immutable field changes.
	RecreateAnnotation = "nave.dev/recreate"
	// DriftAnnotation is "ignore" to leave changes alone. It also counts on a live object.
	DriftAnnotation = "nave.dev/drift"
	// SubstituteAnnotation is "false" to leave variables unresolved.
	SubstituteAnnotation = "nave.dev/substitute"
	// StageAnnotation is an integer. Lower stages must be healthy before higher ones are applied.
	StageAnnotation = "nave.dev/stage"
)

// Values of PruneAnnotation.
const (
	PruneKeep  = "keep"
	PruneAllow = "allow"
)

// DeleteHooksSkip is the value of DeleteHooksAnnotation.
const DeleteHooksSkip = "skip"

// Annotations that Nave sets on what a Helm chart renders.
const (
	// GeneratedAnnotation is a JSON array of JSON pointers to the fields that are made from random values or from
	// Secrets that were looked up. Unless the object was rendered at delivery, they are set only where they are missing.
	GeneratedAnnotation = "nave.dev/generated"
	// HookAnnotation marks a hook, and tells one of its runs from another.
	HookAnnotation = "nave.dev/hook"
)

// Fields at the top of a rendered object. They reach no cluster and no extension.
const (
	// HelmReleaseField holds the key of the Helm release that the object belongs to.
	HelmReleaseField = "nave.dev/helm-release"
	// InstallOnlyField lists JSON pointers to the fields that an upgrade would leave out, so that others may change them.
	InstallOnlyField = "nave.dev/install-only"
)
