package v1alpha1

import (
	"cmp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// SourceKind is a kind that Syncs take their files from.
// +kubebuilder:validation:Enum=GitSource;OCISource
type SourceKind string

// Kinds of source.
const (
	GitSourceKind SourceKind = "GitSource"
	OCISourceKind SourceKind = "OCISource"
)

// SourceRef names a source in the same namespace.
type SourceRef struct {
	// Kind is GitSource or OCISource. Without it, that is GitSource.
	// +optional
	Kind SourceKind `json:"kind,omitempty"`
	// Name is the source's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// IsZero reports whether r names no source.
func (r SourceRef) IsZero() bool { return r.Name == "" }

// Explicit returns r with its kind, so that two references can be compared.
func (r SourceRef) Explicit() SourceRef {
	if r.IsZero() {
		return SourceRef{}
	}
	return SourceRef{Kind: cmp.Or(r.Kind, GitSourceKind), Name: r.Name}
}

// Is reports whether both name the same source. Syncs without a source share none.
func (r SourceRef) Is(other SourceRef) bool { return !r.IsZero() && r.Explicit() == other.Explicit() }

// Key is a GitSource's name, or KIND/NAME for another kind. It is the SOURCE of a Sync's status.released.
func (r SourceRef) Key() string {
	if r.Kind == OCISourceKind {
		return string(r.Kind) + "/" + r.Name
	}
	return r.Name
}

// String returns the form that messages use, such as "GitSource fleet".
func (r SourceRef) String() string { return string(r.Explicit().Kind) + " " + r.Name }

// SourceStatus says what was fetched.
type SourceStatus struct {
	CommonStatus `json:",inline"`

	// Revision is the hash of the last commit accepted, or the digest of the last artifact. It stays when a
	// fetch or a verification fails.
	// +optional
	Revision string `json:"revision,omitempty"`
	// PreviousRevisions are the last ten revisions before it, newest first.
	// +optional
	PreviousRevisions []string `json:"previousRevisions,omitempty"`
	// Expiry says when the credentials in the Secret run out.
	// +optional
	Expiry *Expiry `json:"expiry,omitempty"`
}

// SourceView is what the kinds of source have in common.
// +kubebuilder:object:generate=false
type SourceView struct {
	*metav1.ObjectMeta
	Ref      SourceRef
	URL      string
	Interval time.Duration
	Suspend  bool
	Status   *SourceStatus
}

// Source is a GitSource or an OCISource.
// +kubebuilder:object:generate=false
type Source interface {
	metav1.Object
	runtime.Object
	View() SourceView
	// SecretRefs returns those that a fetch reads. Some may be nil.
	SecretRefs() []*LocalRef
}

// NewSource returns an empty object of the kind that r names.
func (r SourceRef) NewSource() Source {
	if r.Kind == OCISourceKind {
		return &OCISource{}
	}
	return &GitSource{}
}

// View implements Source.
func (s *GitSource) View() SourceView {
	return SourceView{&s.ObjectMeta, SourceRef{GitSourceKind, s.Name}, s.Spec.URL, s.Spec.Interval.Duration, s.Spec.Suspend, &s.Status}
}

// View implements Source.
func (s *OCISource) View() SourceView {
	return SourceView{&s.ObjectMeta, SourceRef{OCISourceKind, s.Name}, s.Spec.URL, s.Spec.Interval.Duration, s.Spec.Suspend, &s.Status}
}

// SecretRefs implements Source.
func (s *GitSource) SecretRefs() []*LocalRef {
	refs := []*LocalRef{s.Spec.SecretRef, s.Spec.ProxySecretRef}
	if verify := s.Spec.Verify; verify != nil {
		refs = append(refs, &verify.SecretRef)
	}
	return refs
}

// SecretRefs implements Source.
func (s *OCISource) SecretRefs() []*LocalRef {
	refs := []*LocalRef{s.Spec.SecretRef}
	if verify := s.Spec.Verify; verify != nil {
		refs = append(refs, &verify.SecretRef)
	}
	return refs
}

// ShortRevision abbreviates a commit's hash or an artifact's digest.
func ShortRevision(revision string) string {
	return revision[:min(len(revision), strings.IndexByte(revision, ':')+1+7)]
}
