package argocd

import (
	"cmp"
	"maps"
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

// credentialKeys gives the keys of a repository's Secret their names in Nave.
var credentialKeys = map[string]string{
	"username": "username", "password": "password", "bearerToken": "bearerToken", "sshPrivateKey": "identity",
	"tlsClientCertData": "tls.crt", "tlsClientCertKey": "tls.key", "insecureOCIForceHttp": "plainHTTP",
	"githubAppID": "githubAppID", "githubAppInstallationID": "githubAppInstallationID",
	"githubAppPrivateKey": "githubAppPrivateKey", "githubAppEnterpriseBaseUrl": "githubAppBaseURL",
}

// source adds the GitSource or the OCISource for one source of an Application.
func (t *translator) source(p *part, f importer.Field) (v1alpha1.Source, v1alpha1.SourceRef) {
	url, login := importer.URL(f.At("repoURL").Text())
	revision, secret := f.At("targetRevision").Text(), t.credentials(p, url, login)
	var source v1alpha1.Source
	if strings.HasPrefix(url, "oci://") {
		source = &v1alpha1.OCISource{Spec: v1alpha1.OCISourceSpec{URL: url, Ref: ociRef(revision), SecretRef: secret}}
	} else {
		source = &v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{URL: url, Ref: gitRef(revision), SecretRef: secret}}
	}
	if strings.Contains(url+revision, "${") {
		p.Drop("", "its repository or revision has a parameter, and the Syncs of a set share one source")
	}
	name := importer.Slug(strings.TrimSuffix(path.Base(strings.ReplaceAll(url, ":", "/")), ".git"))
	return source, t.Output.Source(p.namespace, importer.Ref{Name: cmp.Or(name, "repository")}, source)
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
	url, login := importer.URL(f.At("repoURL").Text())
	chart := &v1alpha1.HelmChart{URL: url, Name: name, Version: cmp.Or(f.At("targetRevision").Text(), "*"), SecretRef: t.credentials(p, url, login)}
	if !strings.Contains(url, "://") && !strings.HasPrefix(url, "${") {
		chart.URL = "oci://" + url
	}
	return chart
}

// credentials returns the Secret for a repository: its own, or else the template with the longest prefix.
func (t *translator) credentials(p *part, url string, login map[string][]byte) *v1alpha1.LocalRef {
	plain := func(url string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(url), "/"), ".git")
	}
	var best importer.Ref
	data, longest := maps.Clone(login), -1
	for _, secret := range t.Catalog.All("Secret") {
		kind, theirs := secret.GetLabels()[secretTypeLabel], t.Catalog.Data(importer.RefOf(secret))
		prefix, _ := importer.URL(string(theirs["url"]))
		length, ours := len(plain(prefix)), map[string][]byte{}
		for key, name := range credentialKeys {
			if len(theirs[key]) > 0 {
				ours[name] = theirs[key]
			}
		}
		if kind == "repository" && plain(prefix) == plain(url) {
			length = len(url) + 1
		} else if kind != "repo-creds" || prefix == "" || !strings.HasPrefix(plain(url), plain(prefix)) {
			continue
		}
		if length > longest && len(ours) > 0 {
			best, data, longest = importer.RefOf(secret), ours, length
		}
	}
	if len(data) == 0 {
		if !strings.HasPrefix(url, "http") && strings.Contains(url, "@") {
			p.Lose("repoURL", importer.Grave("no key was found for SSH; give the GitSource a secretRef with identity and known_hosts"))
		}
		return nil
	}
	return t.secret(p, url, best, data)
}

// secret adds what Argo CD keeps in ConfigMaps for all repositories.
func (t *translator) secret(p *part, url string, from importer.Ref, data map[string][]byte) *v1alpha1.LocalRef {
	setting := func(name, key string) []byte {
		return t.Catalog.Data(importer.Ref{Kind: "ConfigMap", Namespace: from.Namespace, Name: name})[key]
	}
	if authority := setting("argocd-tls-certs-cm", importer.Host(url)); authority != nil {
		data["ca.crt"] = authority
	}
	if hosts := setting("argocd-ssh-known-hosts-cm", "ssh_known_hosts"); data["identity"] != nil && hosts != nil {
		data["known_hosts"] = hosts
	} else if data["identity"] != nil {
		p.Lose("repoURL", importer.Grave("no known hosts were found for SSH; add known_hosts to the GitSource's Secret"))
	}
	if from.Name == "" {
		return t.Output.Secrets.Copy(p.namespace, t.Catalog, data)
	}
	return t.Output.Secrets.Add(p.namespace, from, "the credentials of "+from.String(), data)
}
