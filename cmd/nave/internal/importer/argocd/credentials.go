package argocd

import (
	"maps"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// credentialKeys gives the keys of a repository's Secret their names in Nave.
var credentialKeys = map[string]string{
	"username": "username", "password": "password", "bearerToken": "bearerToken", "sshPrivateKey": "identity",
	"tlsClientCertData": "tls.crt", "tlsClientCertKey": "tls.key", "insecureOCIForceHttp": "plainHTTP",
	"githubAppID": "githubAppID", "githubAppInstallationID": "githubAppInstallationID",
	"githubAppPrivateKey": "githubAppPrivateKey", "githubAppEnterpriseBaseUrl": "githubAppBaseURL",
}

// A login is the Secret of a repository, with Nave's keys.
type login struct {
	from importer.Ref
	data map[string][]byte
}

// A loginKey is for one repository or, in a template, for all that begin with the URL. The project may be empty.
type loginKey struct {
	url, project string
	template     bool
}

// credentials are those that Argo CD has for repositories.
type credentials struct {
	*importer.Job
	logins map[loginKey]login
}

func plainURL(url string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(url), "/"), ".git")
}

func readCredentials(job *importer.Job) credentials {
	all := credentials{job, map[loginKey]login{}}
	for _, secret := range job.Catalog.All("Secret") {
		kind, l := secret.GetLabels()[secretTypeLabel], login{importer.RefOf(secret), map[string][]byte{}}
		theirs := job.Catalog.Data(l.from)
		for key, name := range credentialKeys {
			if len(theirs[key]) > 0 {
				l.data[name] = theirs[key]
			}
		}
		url, _, _ := importer.SplitURL(string(theirs["url"])) // An Application with such an address is dropped.
		if url != "" && len(l.data) > 0 && (kind == "repository" || kind == "repo-creds") {
			all.logins[loginKey{plainURL(url), string(theirs["project"]), kind == "repo-creds"}] = l
		}
	}
	return all
}

// find returns the repository's own login, or else that of the template with the longest prefix.
func (all credentials) find(url, project string) (login, bool) {
	url = plainURL(url)
	keys := []loginKey{{url, project, false}, {url, "", false}}
	for end := len(url); end > 0; end-- {
		keys = append(keys, loginKey{url[:end], "", true})
	}
	for _, key := range keys {
		if l, found := all.logins[key]; found {
			return l, true
		}
	}
	return login{}, false
}

// secret returns the hub's Secret for a repository, or nil. InURL are the credentials that its address held.
func (all credentials) secret(p *part, url string, inURL map[string][]byte) *v1alpha1.LocalRef {
	l, found := all.find(url, p.Spec.At("project").Text())
	if !found {
		if inURL == nil && !strings.HasPrefix(url, "http") && strings.Contains(url, "@") {
			p.Lose("repoURL", importer.Blocking("no key was found for SSH; give the GitSource a secretRef with identity and known_hosts"))
		}
		return all.Output.Secrets.Copy(p.namespace, all.Catalog, inURL)
	}
	// Argo CD keeps these in ConfigMaps, for all repositories.
	data := maps.Clone(l.data)
	setting := func(name, key string) []byte {
		return all.Catalog.Data(importer.Ref{Kind: "ConfigMap", Namespace: l.from.Namespace, Name: name})[key]
	}
	if authority := setting("argocd-tls-certs-cm", importer.Host(url)); authority != nil {
		data["ca.crt"] = authority
	}
	if hosts := setting("argocd-ssh-known-hosts-cm", "ssh_known_hosts"); data["identity"] != nil && hosts != nil {
		data["known_hosts"] = hosts
	} else if data["identity"] != nil {
		p.Lose("repoURL", importer.Blocking("no known hosts were found for SSH; add known_hosts to the GitSource's Secret"))
	}
	return all.Output.Secrets.Add(p.namespace, l.from, "the credentials of "+l.from.String(), data)
}
