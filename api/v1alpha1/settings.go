package v1alpha1

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Settings say how content is kept on a cluster.
type Settings struct {
	// Prune governs objects that leave Git.
	// +kubebuilder:default={}
	// +optional
	Prune PruneSettings `json:"prune,omitzero"`
	// Drift governs changes that others make to delivered objects.
	//
	// It is drift if anyone changes, removes or reorders what Git sets, or deletes the object, other than a finished
	// Job. It is also drift if kubectl adds something, such as a label or a sidecar; that means any field manager
	// whose name starts with `kubectl`. These are not drift:
	//
	// - fields that a controller adds, defaults, and what the server or a webhook rewrites;
	// - keys that are added to a Secret, or to a ConfigMap that Git leaves empty;
	// - a finalizer, an owner, `replicas`, `volumeName`, `claimRef` or a protecting annotation that kubectl adds;
	// - a `caBundle` in a webhook configuration, CRD or APIService, and what AKS adds to a webhook's
	//   `namespaceSelector`;
	// - `kubectl rollout restart`, and any change to `status`.
	//
	// Ten repairs of one object, each within a minute of the last, make a fight. Nave then pauses before each repair
	// of that object, from a second up to five minutes, until a repair lasts.
	// +kubebuilder:default={}
	// +optional
	Drift DriftSettings `json:"drift,omitzero"`
	// Health governs when delivered objects count as healthy, or as failed.
	// +kubebuilder:default={}
	// +optional
	Health HealthSettings `json:"health,omitzero"`
	// Decryption decrypts SOPS files on their way to a cluster.
	//
	// The Secret's entries are recognised by their content: age keys, Ed25519 or RSA SSH keys, and armored OpenPGP
	// keys, all without a passphrase. Key groups work; age plugins do not.
	//
	// Key services are asked as the controller, and only for Syncs of Nave's own namespace, where this field may be
	// `{}`. Vault and OpenBao use `VAULT_ADDR` with `VAULT_TOKEN` or `~/.vault-token`. AWS, Google Cloud, Azure and
	// Huawei Cloud use their SDK's default credentials. Credentials in the Secret and `aws_profile` are not read.
	// Whoever can push can use any key that this identity may. A call has 20 seconds, and its answer is kept for an
	// hour. Vault and AWS KMS are tested against local stand-ins; the others have not been run.
	// Google Cloud also takes `GOOGLE_CREDENTIALS`.
	// +optional
	Decryption *Decryption `json:"decryption,omitempty"`
}

// HealthSettings govern the judging of delivered objects.
type HealthSettings struct {
	// Timeout is how long a cluster may take to become healthy, or to become so
	// again, before it counts as failed.
	//
	// The clock starts when the cluster gets other objects or stops being healthy. It runs for all stages together and
	// while an apply is refused, survives a restart, and starts again after the cluster was unreachable or suspended.
	// A cluster also fails if its prune does not finish in that time, or if it keeps breaking for the timeout and its
	// wave's soak together. Nave goes on applying, and the failure ends when the objects become healthy.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s"
	// +optional
	Timeout metav1.Duration `json:"timeout,omitzero"`
	// Rules replace the built-in judgement of some kinds. The first match counts.
	//
	// A rule's CEL expressions are tried in the order `inProgress`, `failed`, `current`; if none is true, the object
	// is in progress. They see it as `self`, and as `apiVersion`, `kind`, `metadata`, `spec`, `status` and `data`,
	// with optional types and the string extensions. An expression that reads a missing field, gives no bool or costs
	// more than 100,000 units leaves the object in progress, with the error, so guard with `has()` or `.?`. One that
	// does not compile stalls the Sync.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Rules []HealthRule `json:"rules,omitempty"`
}

// TimeoutOrDefault stands in for the schema's default, which an order that was made by hand may lack.
func (h HealthSettings) TimeoutOrDefault() time.Duration {
	return cmp.Or(h.Timeout.Duration, 5*time.Minute)
}

// HealthRule judges a kind with CEL expressions, which are tried in the order
// inProgress, failed, current. If none is true, the object is in progress. They
// see the object as self, and as apiVersion, kind, metadata, spec, status and data.
type HealthRule struct {
	// APIVersion narrows the rule to an API group. The version in it is ignored.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is the kind to judge.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// Current is true for a healthy object.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	Current string `json:"current"`
	// Failed is true for one that will not become healthy by itself.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Failed string `json:"failed,omitempty"`
	// InProgress is true for one that cannot be judged yet.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	InProgress string `json:"inProgress,omitempty"`
}

// PruneSettings govern the deletion of objects that leave Git.
type PruneSettings struct {
	// Enabled deletes them. If false, they are orphaned, as are all objects when
	// the Sync is deleted or a cluster leaves its selector.
	// +kubebuilder:default=true
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
	// MaxPercent holds a prune that would remove more than this share of the
	// objects, or of the workloads, of the last content delivered whole. An object
	// that is only renamed does not count.
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	MaxPercent *int32 `json:"maxPercent,omitempty"`
	// Allow names kinds whose objects are not guarded, as if each had nave.dev/prune: allow.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Allow []GroupKind `json:"allow,omitempty"`
}

// Disabled reports whether objects are orphaned rather than deleted.
func (s PruneSettings) Disabled() bool { return s.Enabled != nil && !*s.Enabled }

// GroupKind names a kind.
type GroupKind struct {
	// Group is the API group without a version, and empty for the core group.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$`
	// +optional
	Group string `json:"group,omitempty"`
	// Kind is the kind, such as PersistentVolumeClaim.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][-A-Za-z0-9]*$`
	Kind string `json:"kind"`
}

// DriftMode is what to do about drift.
// +kubebuilder:validation:Enum=Correct;Report;Disabled
type DriftMode string

// Drift modes.
const (
	DriftCorrect  DriftMode = "Correct"
	DriftReport   DriftMode = "Report"
	DriftDisabled DriftMode = "Disabled"
)

// DriftSettings govern drift.
type DriftSettings struct {
	// Mode is Correct to repair drift as it happens, Report to name it and leave
	// it, or Disabled. In every mode, a manifest that changes is applied.
	// +kubebuilder:default=Correct
	// +optional
	Mode DriftMode `json:"mode,omitempty"`
	// Interval is the time between checks for what a watch missed.
	//
	// Nave then lists the metadata of each kind in use, once for all Syncs of the cluster. Where watching is
	// forbidden, this alone finds drift.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`
	// Ignore names fields that Git sets on creation only.
	//
	// After that, neither drift nor a commit changes them. In a path, write `/` within a key as `~1`; a list index
	// counts in the manifest.
	// +optional
	Ignore []IgnoreRule `json:"ignore,omitempty"`
}

// IgnoreRule leaves some fields of some objects to other writers.
// +kubebuilder:validation:XValidation:rule="has(self.paths) || has(self.managers)",message="must have paths or managers"
type IgnoreRule struct {
	// Target selects the objects. Without it, the rule holds for all.
	// +optional
	Target *Selector `json:"target,omitempty"`
	// Paths are JSON pointers, such as /spec/replicas. A * stands for every key or item.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^/.+`
	// +optional
	Paths []string `json:"paths,omitempty"`
	// Managers are field managers, whose fields are ignored too.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=128
	// +optional
	Managers []string `json:"managers,omitempty"`
}
