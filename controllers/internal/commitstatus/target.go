package commitstatus

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/source/address"
	"github.com/nave-gitops/nave/source/forge"
)

// contextOf names a Sync's line among a commit's checks. Two hubs may follow one repository.
func (o Options) contextOf(sync types.NamespacedName) string {
	if o.HubName == "default" {
		return "nave/" + sync.String()
	}
	return "nave/" + o.HubName + "/" + sync.String()
}

// destination stays the same when only the spelling of the source's URL changes.
func destination(source *v1alpha1.GitSource, line string) string {
	repository, _ := address.Parse(source.Spec.URL)
	to := source.Spec.CommitStatus
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{to.Provider, to.APIURL, repository.Host, repository.Path, line}))
	return fmt.Sprintf("%x", sum[:6])
}

func accountOf(source *v1alpha1.GitSource) account {
	repository, _ := address.Parse(source.Spec.URL)
	to := source.Spec.CommitStatus
	secret := cmp.Or(to.SecretRef, source.Spec.SecretRef, &v1alpha1.LocalRef{})
	return account{source.Namespace, secret.Name, cmp.Or(to.APIURL, repository.Host)}
}

func refOf(source *v1alpha1.GitSource) string {
	ref := cmp.Or(source.Spec.Ref, &v1alpha1.GitRef{})
	return cmp.Or(ref.Branch, ref.Tag)
}

// secretsOf names the Secrets that a source's statuses need.
func secretsOf(source *v1alpha1.GitSource) (names []string) {
	if source.Spec.CommitStatus == nil {
		return nil
	}
	spec := source.Spec
	for _, ref := range []*v1alpha1.LocalRef{spec.CommitStatus.SecretRef, spec.SecretRef, spec.ProxySecretRef} {
		if ref != nil {
			names = append(names, ref.Name)
		}
	}
	return names
}

// version changes with a source's spec, its Secrets and its allowed hosts. It asks only the cache.
func (r *reconciler) version(ctx context.Context, source *v1alpha1.GitSource) string {
	allowed, _ := tenancy.EgressOf(ctx, r.hub, r.Namespace, source.Namespace) // The attempt reports an error.
	parts := []string{string(source.UID), fmt.Sprint(source.Generation), fmt.Sprint(allowed)}
	for _, name := range secretsOf(source) {
		secret := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
		// One that is missing has no version.
		_ = r.hub.Get(ctx, types.NamespacedName{Namespace: source.Namespace, Name: name}, secret)
		parts = append(parts, secret.ResourceVersion)
	}
	return strings.Join(parts, " ")
}

func (r *reconciler) targetOf(ctx context.Context, source *v1alpha1.GitSource) (forge.Target, error) {
	allowed, err := tenancy.EgressOf(ctx, r.hub, r.Namespace, source.Namespace)
	if err != nil {
		return forge.Target{}, err
	}
	var failures []error
	read := func(ref *v1alpha1.LocalRef) map[string][]byte {
		if ref == nil {
			return nil
		}
		var secret corev1.Secret
		if err := r.secrets.Get(ctx, types.NamespacedName{Namespace: source.Namespace, Name: ref.Name}, &secret); err != nil {
			failures = append(failures, fmt.Errorf("cannot read the Secret: %w", err))
		}
		// Not nil even if empty, or the source's credentials would stand in for it.
		data := map[string][]byte{}
		maps.Copy(data, secret.Data)
		return data
	}
	spec := source.Spec
	target := forge.Target{
		Provider: spec.CommitStatus.Provider, APIURL: spec.CommitStatus.APIURL, URL: spec.URL, Policy: allowed,
		Secret: read(spec.CommitStatus.SecretRef), GitSecret: read(spec.SecretRef), Proxy: read(spec.ProxySecretRef),
	}
	return target, errors.Join(failures...)
}
