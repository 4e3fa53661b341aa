package flux

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// bootstrap is the GitRepository that `flux bootstrap` makes for the repository in which it keeps itself.
var bootstrap = importer.Ref{Kind: "GitRepository", Namespace: "flux-system", Name: "flux-system"}

var sourceLosses = importer.Losses{
	"timeout":            importer.Minor("the controller's --fetch-timeout holds for all sources"),
	"sparseCheckout":     importer.Minor("Nave fetches the whole commit"),
	"accessFrom":         importer.Minor("a Sync uses only the sources of its own namespace"),
	"passCredentials":    importer.Minor("credentials do not follow a chart to another host"),
	"include":            importer.Blocking("the included files are missing; use submodules or remote bases"),
	"provider":           importer.Blocking("Nave has no cloud identity for this; give it a secretRef"),
	"serviceAccountName": importer.Blocking("Nave takes no credentials from a ServiceAccount; give it a secretRef or a cloudIdentity"),
	"proxySecretRef":     importer.Minor("registries are reached through the controller's HTTPS_PROXY"),
	"layerSelector":      importer.Blocking("Nave unpacks every layer"),
	"ref.name":           importer.Blocking("Nave follows only branches and tags"),
	"ref.semverFilter":   importer.Blocking("every tag in the range counts"),
	"verify":             importer.Blocking("Nave verifies only cosign signatures by a key, so nothing would be verified"),
}

// A source is one of Flux's, as a hub namespace has it.
type source struct {
	*importer.Subject
	object v1alpha1.Source
	ref    v1alpha1.SourceRef
	// ignore holds patterns of files, as in .gitignore.
	ignore string
}

// sources translates Flux's sources for the units that use them.
type sources struct {
	*importer.Job
}

// object returns a source. A repository seldom holds its own GitRepository in full, so the checkout stands in for that.
func (all *sources) object(ref importer.Ref) *unstructured.Unstructured {
	obj := all.Catalog.Get(ref)
	if url := all.Repositories.CheckoutURL; obj == nil && ref == bootstrap && url != "" && !all.Catalog.Live() {
		obj = &unstructured.Unstructured{Object: map[string]any{"kind": ref.Kind, "spec": map[string]any{"url": url}}}
		obj.SetNamespace(ref.Namespace)
		obj.SetName(ref.Name)
	}
	return obj
}

// find returns the Subject of a source, or drops the unit that needs it.
func (all *sources) find(u *unit, ref importer.Ref) *importer.Subject {
	obj := all.object(ref)
	switch {
	case obj != nil:
		return all.Report.Subject(obj)
	case ref == bootstrap:
		u.Drop("sourceRef", ref.String()+" was not found; give its address with --repository-url")
	case ref.Kind == "Bucket" || ref.Kind == "HelmChart":
		u.Drop("sourceRef", "Nave has nothing like a "+ref.Kind+"; use a Git repository or a registry")
	default:
		u.Drop("sourceRef", ref.String()+" was not found")
	}
	return nil
}

// files gives a unit the source and the path of its files. It returns nil if it drops the unit.
func (all *sources) files(u *unit, ref importer.Ref, folder string) *source {
	ref, folder, err := all.locate(ref, folder)
	if err != nil {
		u.Drop("sourceRef", err.Error())
		return nil
	}
	s := all.find(u, ref)
	if s == nil {
		return nil
	}
	src := &source{Subject: s, ignore: s.Spec.At("ignore").Text()}
	if ref.Kind == "GitRepository" {
		src.object = all.git(s, u.namespace)
	} else {
		src.object = &v1alpha1.OCISource{Spec: all.oci(s, u.namespace)}
	}
	if s.Spec.At("suspend").Bool() {
		s.Lose("suspend", importer.Blocking("it is suspended in Flux, and Nave would fetch what is newest"))
	}
	u.checkLogin(s, src.object.SecretRefs()[0])
	s.LoseUnread(sourceLosses)
	u.Needs(s)
	src.ref = all.Output.Source(u.namespace, ref, src.object)
	u.spec.SourceRef, u.spec.Path = src.ref, folder
	return src
}

// checkLogin keeps the credentials of another namespace's source, which may be nil, from going to a tenant unnoticed.
func (u *unit) checkLogin(source *importer.Subject, login *v1alpha1.LocalRef) {
	if login != nil && u.tenant && source.Namespace != u.Namespace {
		u.Lose("sourceRef", importer.Blocking("its tenant would get the credentials of "+source.String()+"; give it some of its own"))
	}
}

func (all *sources) git(s *importer.Subject, namespace string) *v1alpha1.GitSource {
	url, login := s.URL(s.Spec.At("url").Text())
	spec := v1alpha1.GitSourceSpec{
		URL: url, Ref: gitRef(s.Spec.At("ref")), Interval: duration(s.Spec.At("interval")), Submodules: s.Spec.At("recurseSubmodules").Bool(),
		SecretRef: all.secret(s, namespace, login, "secretRef"), ProxySecretRef: all.secret(s, namespace, nil, "proxySecretRef"),
	}
	if all.Catalog.Get(s.Ref) == nil {
		spec.Ref = nil
		s.Lose("", importer.Minor("it was not found, so its GitSource follows the default branch of this checkout's repository, without credentials"))
	}
	if provider := s.Spec.At("provider"); provider.Peek() == "generic" || provider.Peek() == "github" {
		provider.Skip()
	}
	if keys := all.secret(s, namespace, nil, "verify.secretRef"); keys != nil {
		require := map[string]v1alpha1.Signed{"Tag": v1alpha1.SignedTag, "TagAndHEAD": v1alpha1.SignedCommitAndTag}
		spec.Verify = &v1alpha1.Verification{SecretRef: *keys, Require: cmp.Or(require[s.Spec.At("verify.mode").Text()], v1alpha1.SignedCommit)}
	}
	return &v1alpha1.GitSource{Spec: spec}
}

// gitRef reads the fields in the order in which Flux lets them win.
func gitRef(f importer.Field) *v1alpha1.GitRef {
	commit, semver, tag, branch := f.At("commit").Text(), f.At("semver").Text(), f.At("tag").Text(), f.At("branch").Text()
	name, _ := f.At("name").Peek().(string)
	switch {
	case commit != "":
		f.At("name").Skip()
		return &v1alpha1.GitRef{Commit: commit}
	case strings.HasPrefix(name, "refs/heads/"):
		return &v1alpha1.GitRef{Branch: strings.TrimPrefix(f.At("name").Text(), "refs/heads/")}
	case strings.HasPrefix(name, "refs/tags/"):
		return &v1alpha1.GitRef{Tag: strings.TrimPrefix(f.At("name").Text(), "refs/tags/")}
	case semver != "":
		return &v1alpha1.GitRef{SemVer: semver}
	case tag != "":
		return &v1alpha1.GitRef{Tag: tag}
	}
	return &v1alpha1.GitRef{Branch: cmp.Or(branch, "master")}
}

// oci reads an OCIRepository, or those fields of a HelmRepository that it shares.
func (all *sources) oci(s *importer.Subject, namespace string) v1alpha1.OCISourceSpec {
	url, login := s.URL(s.Spec.At("url").Text())
	if s.Spec.At("insecure").Bool() {
		login = map[string][]byte{"plainHTTP": []byte("true")}
	}
	spec := v1alpha1.OCISourceSpec{
		URL: url, Interval: duration(s.Spec.At("interval")),
		SecretRef: all.secret(s, namespace, login, "secretRef", "certSecretRef"), Verify: all.cosign(s, s.Spec.At("verify"), namespace),
	}
	switch provider := s.Spec.At("provider"); {
	case provider.Peek() == "generic" || spec.SecretRef != nil:
		provider.Skip()
	case namespace == all.Output.Namespace && provider.Exists():
		spec.CloudIdentity = v1alpha1.Cloud(provider.Text())
		s.Lose("provider", importer.Minor("Nave logs in as its controller, whose identity must be allowed to pull"))
	}
	switch digest, semver, tag := s.Spec.At("ref.digest").Text(), s.Spec.At("ref.semver").Text(), s.Spec.At("ref.tag").Text(); {
	case digest != "":
		spec.Ref = &v1alpha1.OCIRef{Digest: digest}
	case semver != "":
		spec.Ref = &v1alpha1.OCIRef{SemVer: semver}
	case tag != "":
		spec.Ref = &v1alpha1.OCIRef{Tag: tag}
	}
	return spec
}

// cosign leaves any other kind of verification unread.
func (all *sources) cosign(s *importer.Subject, f importer.Field, namespace string) *v1alpha1.CosignVerification {
	if !f.Exists() {
		return nil
	}
	if provider := f.At("provider").Peek(); provider != nil && provider != "cosign" || f.At("secretRef.name").Text() == "" {
		f.Skip()
		s.Lose(f.Path(), sourceLosses["verify"])
		return nil
	}
	f.At("provider").Skip()
	return &v1alpha1.CosignVerification{SecretRef: *all.secret(s, namespace, nil, f.Path()+".secretRef")}
}

// secret returns a Secret of a hub namespace that has the keys of those which some fields name, and of extra.
func (all *sources) secret(s *importer.Subject, namespace string, extra map[string][]byte, fields ...string) *v1alpha1.LocalRef {
	var refs []importer.Ref
	for _, field := range fields {
		refs = append(refs, importer.Ref{Kind: "Secret", Namespace: s.Namespace, Name: s.Spec.At(field + ".name").Text()})
	}
	return all.Output.Secrets.Copy(namespace, all.Catalog, extra, refs...)
}

func duration(f importer.Field) metav1.Duration { return importer.Read[metav1.Duration](f) }
