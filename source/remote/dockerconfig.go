package remote

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const dockerConfigKey = ".dockerconfigjson"

// registryCredential returns what s holds for the repository at a.
func registryCredential(s httpclient.Secret, a address) (auth.Credential, error) {
	if err := requireKeys(s, "username", "password", "bearerToken", dockerConfigKey, "plainHTTP"); err != nil {
		return auth.EmptyCredential, err
	}
	if plain := s.Line("plainHTTP"); plain != "" && plain != "true" && plain != "false" {
		return auth.EmptyCredential, errors.New(`the Secret's plainHTTP is neither "true" nor "false"`)
	}
	l, err := s.Login("")
	if err != nil || l != (httpclient.Login{}) || !s.HasAny(dockerConfigKey) {
		return auth.Credential{Username: l.User, Password: l.Password, AccessToken: l.Token}, err
	}
	var config struct {
		Auths map[string]dockerLogin `json:"auths"`
	}
	if json.Unmarshal(s[dockerConfigKey], &config) != nil {
		return auth.EmptyCredential, fmt.Errorf("the Secret's %s is not Docker's configuration in JSON", dockerConfigKey)
	}
	var best dockerLogin
	longest := -1
	for _, server := range slices.Sorted(maps.Keys(config.Auths)) {
		prefix, err := dockerServer(server)
		if err == nil && len(prefix.segments()) > longest && onDockerHub(prefix).covers(onDockerHub(a)) {
			best, longest = config.Auths[server], len(prefix.segments())
		}
	}
	if best == (dockerLogin{}) {
		return auth.EmptyCredential, fmt.Errorf("the Secret's %s has no login for %s; credential helpers are not run",
			dockerConfigKey, a.url.Host)
	}
	return best.credential()
}

// dockerServer reads a key of auths: a host, perhaps with a scheme, and with
// a path or the API's version.
func dockerServer(server string) (address, error) {
	server = strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://")
	host, path, _ := strings.Cut(strings.TrimSuffix(server, "/"), "/")
	if path == "v1" || path == "v2" {
		path = ""
	}
	return parseAddress("oci://"+host+"/"+path, "oci")
}

// onDockerHub gives Docker Hub one of its three names.
func onDockerHub(a address) address {
	if a.Host == "index.docker.io" || a.Host == "registry-1.docker.io" {
		a.Host = "docker.io"
	}
	return a
}

type dockerLogin struct {
	Username      string `json:"username"`
	Password      string `json:"password"`
	Auth          string `json:"auth"`
	IdentityToken string `json:"identitytoken"`
	RegistryToken string `json:"registrytoken"`
}

func (d dockerLogin) credential() (auth.Credential, error) {
	if d.Auth != "" {
		pair, err := base64.StdEncoding.DecodeString(d.Auth)
		var ok bool
		if d.Username, d.Password, ok = strings.Cut(string(pair), ":"); err != nil || !ok {
			return auth.EmptyCredential, fmt.Errorf("an auth in the Secret's %s is not user:password in base64", dockerConfigKey)
		}
	}
	return auth.Credential{
		Username: d.Username, Password: d.Password, RefreshToken: d.IdentityToken, AccessToken: d.RegistryToken,
	}, nil
}
