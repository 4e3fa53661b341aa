package argocd

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

var (
	commitHash   = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)
	versionRange = regexp.MustCompile(`[*<>=~^| ]|^v?\d+(\.\d+)?\.[xX]$`)
	versionTag   = regexp.MustCompile(`(^|[-/])v?\d+\.\d+\.\d+`)
)

// source adds the GitSource or the OCISource for one source of an Application.
func (t *translator) source(p *part, f importer.Field) (v1alpha1.Source, v1alpha1.SourceRef) {
	url, login := p.URL(f.At("repoURL").Text())
	revision, secret := f.At("targetRevision").Text(), t.credentials.secret(p, url, login)
	var source v1alpha1.Source
	if strings.HasPrefix(url, "oci://") {
		source = &v1alpha1.OCISource{Spec: v1alpha1.OCISourceSpec{URL: url, Ref: ociRef(revision), SecretRef: secret}}
	} else {
		source = &v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{URL: url, Ref: gitRef(revision), SecretRef: secret}}
	}
	if strings.Contains(url+revision, "${") {
		p.Drop("", "its repository or revision has a parameter, and the Syncs of a set share one source")
	}
	// The hub may well have a source with the repository's plain name.
	name := importer.Slug("argocd-" + strings.TrimSuffix(path.Base(strings.ReplaceAll(url, ":", "/")), ".git"))
	return source, t.Output.Source(p.namespace, importer.Ref{Name: name}, source)
}

// gitRef tells a tag from a branch by its form. A wrong guess fetches nothing, and the GitSource says so.
func gitRef(revision string) *v1alpha1.GitRef {
	switch tag, isTag := strings.CutPrefix(revision, "refs/tags/"); {
	case revision == "" || revision == "HEAD":
		return nil
	case commitHash.MatchString(revision):
		return &v1alpha1.GitRef{Commit: revision}
	case versionRange.MatchString(revision):
		return &v1alpha1.GitRef{SemVer: revision}
	case isTag || versionTag.MatchString(revision) && !strings.HasPrefix(revision, "refs/heads/"):
		return &v1alpha1.GitRef{Tag: tag}
	}
	return &v1alpha1.GitRef{Branch: strings.TrimPrefix(revision, "refs/heads/")}
}

func ociRef(revision string) *v1alpha1.OCIRef {
	switch {
	case revision == "":
		return nil
	case strings.HasPrefix(revision, "sha256:"):
		return &v1alpha1.OCIRef{Digest: revision}
	case versionRange.MatchString(revision):
		return &v1alpha1.OCIRef{SemVer: revision}
	}
	return &v1alpha1.OCIRef{Tag: revision}
}

func (t *translator) chart(p *part, f importer.Field, name string) *v1alpha1.HelmChart {
	f.At("path").Skip()
	url, login := p.URL(f.At("repoURL").Text())
	chart := &v1alpha1.HelmChart{URL: url, Name: name, Version: cmp.Or(f.At("targetRevision").Text(), "*"), SecretRef: t.credentials.secret(p, url, login)}
	if !strings.Contains(url, "://") && !strings.HasPrefix(url, "${") {
		chart.URL = "oci://" + url
	}
	return chart
}
