//go:build servers

package servers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

// giteaConfig takes a folder, an address and its port. It lets Gitea call nothing beyond loopback.
const giteaConfig = `WORK_PATH = %[1]s
[server]
PROTOCOL = https
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[3]s
ROOT_URL = https://%[2]s/
CERT_FILE = %[1]s/tls.crt
KEY_FILE = %[1]s/tls.key
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
SKIP_TLS_VERIFY = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`

// owner is Gitea's only user. All that it has is private.
const owner = "team"

type gitea struct {
	server
	client *http.Client
	// admin may do anything.
	admin string
}

func startGitea(t *testing.T) *gitea {
	t.Helper()
	g := &gitea{server: newServer(t)}
	g.client = must(rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: g.ca}}))(t)
	_, port, _ := net.SplitHostPort(g.address)
	g.write("app.ini", fmt.Appendf(nil, giteaConfig, g.dir, g.address, port))
	g.run("migrate")
	g.run("admin", "user", "create", "--username", owner, "--email", owner+"@example.com", "--random-password", "--admin", "--must-change-password=false")
	g.admin = g.token("all")
	g.start("gitea", "--config", g.path("app.ini"), "web")
	g.call(http.MethodPatch, "/admin/users/"+owner, `{"login_name": "`+owner+`", "visibility": "private"}`, nil)
	return g
}

func (g *gitea) run(args ...string) string {
	g.t.Helper()
	program, args := g.command("gitea", append([]string{"--config", g.path("app.ini")}, args...)...)
	return harness.Run(g.t, program, args...).OK().Stdout
}

func (g *gitea) token(scope string) string {
	g.t.Helper()
	return strings.TrimSpace(g.run("admin", "user", "generate-access-token", "--raw", "--username", owner, "--token-name", scope, "--scopes", scope))
}

// login returns the data of a Secret with a token.
func (g *gitea) login(token string) map[string]string {
	return map[string]string{"username": owner, "password": token, "ca.crt": string(g.ca)}
}

// call decodes the API's answer into result, unless that is nil.
func (g *gitea) call(method, path, body string, result any) {
	g.t.Helper()
	request := must(http.NewRequestWithContext(g.t.Context(), method, g.url()+"/api/v1"+path, strings.NewReader(body)))(g.t)
	request.Header = http.Header{"Authorization": {"token " + g.admin}, "Content-Type": {"application/json"}}
	response, err := g.client.Do(request)
	check(g.t, err)
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))(g.t)
	if response.StatusCode >= http.StatusMultipleChoices {
		g.t.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	if result != nil {
		check(g.t, json.NewDecoder(bytes.NewReader(answer)).Decode(result))
	}
}

// A repository is one on Gitea. Commits are made in the clone of its Source, and pushed from there.
type repository struct {
	*harness.Source
	gitea *gitea
	// api is its path in the API.
	api, url string
}

func (g *gitea) newRepository(f *harness.Fleet, files harness.Files) repository {
	g.t.Helper()
	source := f.NewRepo(gitserver.Options{}, files)
	r := repository{source, g, "/repos/" + owner + "/" + source.Name, g.url() + "/" + owner + "/" + source.Name + ".git"}
	g.call(http.MethodPost, "/user/repos", `{"name": "`+source.Name+`", "private": true}`, nil)
	r.publish("main")
	// Gitea takes note of a first push in the background, and until then answers 404 about pull requests.
	f.Eventually(func() error {
		var state struct{ Empty bool }
		if g.call(http.MethodGet, r.api, "", &state); state.Empty {
			return errors.New("the repository is still empty")
		}
		return nil
	})
	return r
}

func (r repository) publish(refs ...string) {
	g := r.gitea
	g.t.Helper()
	address := strings.Replace(r.url, "//", "//"+owner+":"+g.admin+"@", 1)
	r.Git(append([]string{"-c", "http.sslCAInfo=" + g.path("tls.crt"), "push", address}, refs...)...)
}

// onGitea is a change that has a GitSource fetch from Gitea.
func (r repository) onGitea(s *v1alpha1.GitSource) { s.Spec.URL = r.url }

// waitStatus waits until the last commit's only status has a state, and words in its description.
func (r repository) waitStatus(f *harness.Fleet, state, words string) {
	r.gitea.t.Helper()
	f.Eventually(func() error {
		var combined struct {
			Statuses []struct{ Status, Description string }
		}
		r.gitea.call(http.MethodGet, r.api+"/commits/"+r.Revision+"/status", "", &combined)
		if all := combined.Statuses; len(all) != 1 || all[0].Status != state || !strings.Contains(all[0].Description, words) {
			return fmt.Errorf("the commit has %+v, want %s with %q", all, state, words)
		}
		return nil
	})
}
