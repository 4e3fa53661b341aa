package git

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

func TestCredentialsCrossPlainHTTPOnlyIfTheirSecretSaysSo(t *testing.T) {
	f := start(t, gitserver.Options{Username: "git", Password: password})
	hash := f.push(nil)
	// The proxy gives the server a name that is not loopback's.
	proxy := startProxy(t, gitserver.ProxyOptions{Routes: map[string]string{"git.test:3000": hostOf(f.remote.URL)}})
	f.remote.URL = strings.Replace(f.remote.URL, hostOf(f.remote.URL), "git.test:3000", 1)
	f.remote.Proxy = secret{"address": []byte("http://" + proxy.Address())}
	app := secret{"githubAppID": []byte("1"), "githubAppInstallationID": []byte("2"), "githubAppPrivateKey": []byte("key")}
	app["githubAppBaseURL"] = []byte("https://git.test/api/v3")
	login := secret{"username": []byte("git"), "password": []byte(password)}
	for _, f.remote.Secret = range []secret{login, {"bearerToken": []byte(password)}, app} {
		f.wantFailure(ErrInvalid, "plainHTTP")
	}

	address := f.remote.URL
	f.remote.URL, app["githubAppBaseURL"] = "https://git.test/fleet.git", []byte("http://git.test/api/v3")
	f.wantFailure(ErrInvalid, "plainHTTP")
	if targets := proxy.Targets(); len(targets) > 0 {
		t.Fatalf("the proxy was asked for %v", targets)
	}

	login["plainHTTP"] = []byte("true\n")
	f.remote.URL, f.remote.Secret = address, login
	f.wantCommit(nil, hash, "refs/heads/main")
}
