package v1alpha1

// Annotations that you set on manifests.
const (
	// PruneAnnotation is "keep", which forbids deleting the object, or "allow", which lets a guarded one go without
	// an approval. A keep also counts on the live object. On a Sync, "allow" lets its deletion empty the clusters.
	PruneAnnotation = "nave.dev/prune"
	// RecreateAnnotation is "true" to replace an object when an immutable field changes. Nave first tries the new
	// object in a dry run. It never replaces a Namespace, CRD, claim, volume, Sync, SpokeCluster or an object with a
	// keep, and it waits for an approval if the object is guarded. A StatefulSet's Pods and claims stay.
	RecreateAnnotation = "nave.dev/recreate"
	// DriftAnnotation is "ignore" to leave changes alone. It also counts on the live object. A commit that changes
	// the manifest is still applied.
	DriftAnnotation = "nave.dev/drift"
	// SubstituteAnnotation is "false" to leave variables unresolved.
	SubstituteAnnotation = "nave.dev/substitute"
	// StageAnnotation is an integer in quotes, by default "0". A new or changed object waits until all lower stages
	// are applied and healthy. Namespaces and CRDs without it are in no stage.
	StageAnnotation = "nave.dev/stage"
	// DecryptAnnotation is "false" to deliver SOPS ciphertext as it is, for something on the cluster to decrypt.
	DecryptAnnotation = "nave.dev/decrypt"
)

// Values of PruneAnnotation.
const (
	PruneKeep  = "keep"
	PruneAllow = "allow"
)

// Keys that you set on Nave's own kinds.
const (
	// ReconcileAnnotation makes Nave act on an object now, whenever its value changes. A source is fetched, a SyncSet
	// listed and a SpokeCluster probed. A Sync also asks for its remote inputs again, checks for drift and retries what has failed.
	// Nave then copies the value to status.lastHandledReconcileAt.
	ReconcileAnnotation = "nave.dev/reconcile-requested-at"
	// TestAnnotation makes a Notifier send a sample, whenever its value changes. The outcome is in status.test.
	TestAnnotation = "nave.dev/test-requested-at"
	// DeleteHooksAnnotation is "skip" on a Sync whose charts are to be removed without their delete hooks.
	DeleteHooksAnnotation = "nave.dev/delete-hooks"
	// ShardLabel, on a SpokeCluster, names the shard that delivers to it. Nave copies it to the cluster's SyncTargets.
	ShardLabel = "nave.dev/shard"
	// AcceptClusterAnnotation, on a SpokeCluster, holds the ID of a cluster that may take the place of the present one.
	AcceptClusterAnnotation = "nave.dev/accept-cluster"
)

// Values of UnlistedAnnotation.
const (
	Unlisted         = "true"
	UnlistedWithMost = "most"
)

// DeleteHooksSkip is the value of DeleteHooksAnnotation.
const DeleteHooksSkip = "skip"

// Keys that Nave sets on the hub.
const (
	// ConfirmedAnnotation records that a SyncTarget, at the UID
	// and generation in the value, agrees with a fresh fetch.
	ConfirmedAnnotation = "nave.dev/confirmed"
	// SyncLabel names the Sync of a Bundle, SyncRelease or SyncTarget.
	SyncLabel = "nave.dev/sync"
	// ClusterLabel names the SpokeCluster of a SyncTarget.
	ClusterLabel = "nave.dev/cluster"
	// KnownClusterAnnotation holds a SpokeCluster's identity and address as JSON, since a restore keeps annotations
	// and drops the status. Keep it out of Git: without it, the first cluster that answers is accepted.
	KnownClusterAnnotation = "nave.dev/known-cluster"
	// JoinTokenAnnotation holds, on a SpokeCluster, the SHA-256 of the token with which its agent may join, and when
	// that expires. It is removed once it has been used.
	JoinTokenAnnotation = "nave.dev/join-token"
	// AgentKeyAnnotation holds, on a SpokeCluster, the public keys of its agent. Removing it shuts that agent out.
	AgentKeyAnnotation = "nave.dev/agent-key"
	// ImportLabel names the ClusterImport that keeps a SpokeCluster. Remove it to keep the SpokeCluster yourself.
	ImportLabel = "nave.dev/import"
	// ImportedFromAnnotation names, as KIND/NAMESPACE/NAME, the object that an imported SpokeCluster stands for.
	ImportedFromAnnotation = "nave.dev/imported-from"
	// ImportDigestAnnotation is a digest of what the ClusterImport last gave a SpokeCluster.
	ImportDigestAnnotation = "nave.dev/import-digest"
	// VanishedAnnotation holds the time since when an imported SpokeCluster's cluster has not been listed.
	VanishedAnnotation = "nave.dev/vanished-at"
	// SetLabel names the SyncSet that keeps a Sync, or a pull request's GitSource. Add it to hand a Sync over to the
	// SyncSet that lists its name.
	SetLabel = "nave.dev/set"
	// ItemAnnotation names the folder or the pull request that a SyncSet's Sync stands for.
	ItemAnnotation = "nave.dev/item"
	// RevisionAnnotation holds, on the Sync of a pull request, the only commit that goes with its spec.
	RevisionAnnotation = "nave.dev/revision"
	// UnlistedAnnotation marks a Sync that its SyncSet no longer lists. It leaves its clusters, and is then deleted.
	// The value is "most" if more than half of the set's Syncs went with it, and else "true".
	UnlistedAnnotation = "nave.dev/unlisted"
	// GatewayAnnotation holds, on a Lease, the address at which other replicas reach the leader's gateway.
	GatewayAnnotation = "nave.dev/gateway"
	// CommitStatusAnnotation holds, on a Sync, the commit status that was last sent for it.
	CommitStatusAnnotation = "nave.dev/commit-status"
	// StuckAnnotation is on the controller's Lease while one of its reconcilers has work and finishes none.
	// Its value is the time since when, as in RFC 3339.
	StuckAnnotation = "nave.dev/stuck-since"
	// Finalizer is the finalizer that keeps a Sync until its objects are removed or orphaned.
	// Removing it by hand touches no cluster.
	Finalizer = "nave.dev/cleanup"
	// FormatAnnotation comes with the finalizer, and holds a version. A Sync that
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
	// OwnerAnnotation holds "HUB/NAMESPACE/SYNC". It ends in "/offered" while the object moves to another Sync.
	OwnerAnnotation = "nave.dev/owner"
	// SpecAnnotation, on a Sync or SyncSet that Nave delivers or a SyncSet keeps, is a digest of the spec that it was given.
	// It tells the planner which commits go with that spec.
	SpecAnnotation = "nave.dev/spec"
	// AdoptedAnnotation tells the next owner of an object when it was adopted, if that still guards it.
	AdoptedAnnotation = "nave.dev/adopted-at"
	// DecryptedAnnotation marks an object that holds decrypted values. It is `keys` if the keys of its maps may hold
	// some, and only then does a Secret have it.
	// What a cluster says about such an object is withheld from the status.
	DecryptedAnnotation = "nave.dev/decrypted"
)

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
