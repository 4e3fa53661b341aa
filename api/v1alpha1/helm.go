package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Helm says how to render a chart. Its strings may hold variables, which are
// resolved before rendering.
type Helm struct {
	// ReleaseName is what templates see as .Release.Name. Without it, that is the Sync's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ReleaseName string `json:"releaseName,omitempty"`
	// ValuesFiles are files of the repository, relative to the path. Later ones win.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=1024
	// +optional
	ValuesFiles []string `json:"valuesFiles,omitempty"`
	// IgnoreMissingValuesFiles skips those of valuesFiles that the repository lacks.
	// +optional
	IgnoreMissingValuesFiles *bool `json:"ignoreMissingValuesFiles,omitempty"`
	// ValuesFrom are values in Secrets of the Sync's namespace. They win over those in files, and later ones win.
	// A change to one makes a release.
	//
	// They are resolved in memory, and appear in no Bundle, status, Event, log or diff, unless the chart makes an
	// object's name of one. A value at a `targetPath` stays text, unless it spells a boolean or an integer and
	// replaces one. A release holds only their keyed digest, so a rollback uses the Secrets' present values.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	ValuesFrom []ValuesReference `json:"valuesFrom,omitempty"`

	// Values win over those in files. They are not secret.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Values *runtime.RawExtension `json:"values,omitempty"`
	// APIVersions count as served whatever the cluster says, such as monitoring.coreos.com/v1.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	APIVersions []string `json:"apiVersions,omitempty"`
	// AdoptedVersion is what templates see as .Chart.Version for as long as the chart's own differs from it only in
	// build metadata. Flux adds such, as in 1.4.0+0f3a9c1d2b4e, and Pods that bear it would otherwise be replaced.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	AdoptedVersion string `json:"adoptedVersion,omitempty"`
	// Chart names a chart in a chart repository. The path then only anchors valuesFiles.
	// +optional
	Chart *HelmChart `json:"chart,omitempty"`
}

// ValuesReference names values in a Secret.
type ValuesReference struct {
	// Kind can only be Secret.
	// +kubebuilder:validation:Enum=Secret
	// +optional
	Kind string `json:"kind,omitempty"`

	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// ValuesKey is the key that holds the values. Without it, that is values.yaml.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ValuesKey string `json:"valuesKey,omitempty"`

	// TargetPath, such as db.password, makes the key's content the one value at that path, which then also wins
	// over helm.values. Without it, the key holds a values file.
	// +kubebuilder:validation:MaxLength=250
	// +optional
	TargetPath string `json:"targetPath,omitempty"`

	// Optional skips the entry while the Secret or its key is missing.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// Key returns the key of the Secret that holds the values.
func (r ValuesReference) Key() string { return cmp.Or(r.ValuesKey, "values.yaml") }

// ChartVersion is what the Chart.yaml of a rendered chart says.
type ChartVersion struct {
	// Name is the chart's name.
	Name string `json:"name"`

	// Version is the chart's version.
	Version string `json:"version"`

	// AppVersion is the version of what it installs.
	// +optional
	AppVersion string `json:"appVersion,omitempty"`
	// Digest is that of its archive, if a range chose it or a signature was verified.
	// +optional
	Digest string `json:"digest,omitempty"`
}

func (c ChartVersion) String() string { return c.Name + " " + c.Version }

// HelmChart names a chart in a chart repository. It needs url,
// name and version; an override may give only those that it changes.
type HelmChart struct {
	// URL is the repository: an https, http or oci address.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule=`self.startsWith('${') || self.matches('^(https?|oci)://[^\\s/]')`,message="must be an https://, http:// or oci:// address"
	// +kubebuilder:validation:XValidation:rule=`!self.matches('://[^/]*@')`,message="must not hold a user or a password; put them in the Secret that secretRef names"
	// +optional
	URL string `json:"url,omitempty"`
	// Name is the chart's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// Version is exact, or a range such as 1.x. The highest version in a range is chosen once for all clusters,
	// and another one makes a release that goes through the waves. Pre-releases count only if the range names one.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Version string `json:"version,omitempty"`
	// Interval is the time between looks at a range, and between checks of a signature. Without it, that is 10m.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`
	// Digest is that of the chart's archive, or of its manifest in a registry. It takes the place of the
	// digest in the repository's index. An override that gives another url, name or version does not inherit it.
	// +kubebuilder:validation:Pattern=`^sha256:[0-9a-f]{64}$`
	// +optional
	Digest string `json:"digest,omitempty"`
	// SecretRef names a Secret with credentials for the repository. An override
	// that gives another url does not inherit it.
	// +optional
	SecretRef *LocalRef `json:"secretRef,omitempty"`
	// CloudIdentity is as in an OCISource. An override that gives another url does not inherit it.
	// +optional
	CloudIdentity Cloud `json:"cloudIdentity,omitempty"`
	// Verify renders only a chart that cosign has signed, which must be in a registry. Overrides inherit it.
	// +optional
	Verify *CosignVerification `json:"verify,omitempty"`
}
