package expand

import (
	"fmt"
	"io/fs"
	"time"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// An Expansion is what a SyncSet's items give. It is shared, and must not be changed.
type Expansion struct {
	// Syncs are by name. Each has its digest in [v1alpha1.SpecAnnotation].
	Syncs map[string]*v1alpha1.Sync
	// Problems say why some items give none.
	Problems []string

	// failed holds the problems by the IDs of those items.
	failed map[string]string
}

// Failure says why the item that a Sync was made for gives none now, or returns "". That Sync must stay.
func (x Expansion) Failure(sync metav1.Object) string {
	if x.Syncs[sync.GetName()] != nil {
		return ""
	}
	return x.failed[sync.GetAnnotations()[v1alpha1.ItemAnnotation]]
}

// Drops reports whether a Sync of the set is no longer listed.
func (x Expansion) Drops(sync metav1.Object) bool {
	return x.Syncs[sync.GetName()] == nil && x.Failure(sync) == ""
}

// Set expands a SyncSet of folders, which are looked for in files, or of a list.
func Set(set *v1alpha1.SyncSet, files fs.FS) (Expansion, error) {
	if set.Spec.Paths == nil {
		return Items(set, listItems(set.Spec.List))
	}
	items, err := Folders(files, set.Spec.Paths)
	if err != nil {
		return Expansion{}, err
	}
	return Items(set, items)
}

// Items expands a SyncSet with some items. Those that would share a name all fail, so that none takes over another's Sync.
func Items(set *v1alpha1.SyncSet, items []Item) (Expansion, error) {
	template, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&set.Spec.Template)
	if err != nil {
		return Expansion{}, err
	}
	x, first := Expansion{Syncs: map[string]*v1alpha1.Sync{}, failed: map[string]string{}}, map[string]Item{}
	for _, item := range items {
		sync, err := syncFor(set, template, item)
		if err != nil {
			x.fail(fmt.Sprintf("%s: %v", item.name, err), item)
			continue
		}
		if other, taken := first[sync.Name]; taken {
			delete(x.Syncs, sync.Name)
			x.fail(fmt.Sprintf("%s and %s both give the name %s", other.name, item.name, sync.Name), other, item)
			continue
		}
		x.Syncs[sync.Name], first[sync.Name] = sync, item
	}
	return x, nil
}

func (x *Expansion) fail(problem string, items ...Item) {
	x.Problems = append(x.Problems, problem)
	for _, item := range items {
		x.failed[item.ID] = problem
	}
}

func syncFor(set *v1alpha1.SyncSet, template map[string]any, item Item) (*v1alpha1.Sync, error) {
	fields, err := fill(template, "", item.Vars)
	if err != nil {
		return nil, err
	}
	sync := &v1alpha1.Sync{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields.(map[string]any), sync); err != nil {
		return nil, fmt.Errorf("a variable with |int or |bool stands where text belongs: %w", err)
	}
	for _, key := range []string{v1alpha1.UnlistedAnnotation, v1alpha1.RevisionAnnotation, v1alpha1.ItemAnnotation} {
		if metav1.HasAnnotation(sync.ObjectMeta, key) {
			return nil, fmt.Errorf("template.metadata.annotations: only Nave sets %s", key)
		}
	}
	sync.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Sync"))
	sync.Namespace = set.Namespace
	metav1.SetMetaDataLabel(&sync.ObjectMeta, v1alpha1.SetLabel, set.Name)
	if item.ID != "" {
		metav1.SetMetaDataAnnotation(&sync.ObjectMeta, v1alpha1.ItemAnnotation, item.ID)
	}
	if set.Spec.PullRequests != nil {
		sync.Spec.Disposable = true
		if sync.Spec.SourceRef.Is(set.Spec.SourceRef()) {
			sync.Spec.SourceRef.Name, sync.Annotations[v1alpha1.RevisionAnnotation] = sync.Name, item.Commit
		}
	}
	metav1.SetMetaDataAnnotation(&sync.ObjectMeta, v1alpha1.SpecAnnotation, digest.Of(sync))
	if len(sync.Name) > validation.LabelValueMaxLength || len(validation.IsDNS1123Subdomain(sync.Name)) > 0 {
		return nil, fmt.Errorf("%.100q is no name for a Sync, which has up to 63 lower-case letters, digits, dots and dashes", sync.Name)
	}
	errs := apivalidation.ValidateObjectMeta(&sync.ObjectMeta, true, apivalidation.NameIsDNSSubdomain, field.NewPath("template", "metadata"))
	return sync, errs.ToAggregate()
}

// SourceFor returns the GitSource that a Sync of a pull request needs, or nil if it follows another.
func SourceFor(sync *v1alpha1.Sync, repository *v1alpha1.GitSource) *v1alpha1.GitSource {
	commit := sync.Annotations[v1alpha1.RevisionAnnotation]
	if commit == "" {
		return nil
	}
	source := &v1alpha1.GitSource{Spec: *repository.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: sync.Namespace, Name: sync.Name, Labels: map[string]string{v1alpha1.SetLabel: sync.Labels[v1alpha1.SetLabel]},
	}}
	source.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("GitSource"))
	// A pinned commit has no news, so neither a webhook nor a frequent poll is of use.
	source.Spec.Ref, source.Spec.WebhookSecretRef = &v1alpha1.GitRef{Commit: commit}, nil
	source.Spec.Interval.Duration = max(source.Spec.Interval.Duration, 10*time.Minute)
	return source
}
