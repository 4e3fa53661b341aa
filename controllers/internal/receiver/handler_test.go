package receiver

import (
	"bufio"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/local"
)

// The payloads have the providers' published shapes, with HOST and BRANCH to fill in.
const (
	githubPush = `{"ref": "refs/heads/BRANCH", "deleted": false, "commits": [{"url": "https://HOST/acme/fleet/commit/1"}],
		"repository": {"id": 1, "html_url": "https://HOST/acme/fleet", "ssh_url": "git@HOST:acme/fleet.git", "clone_url": "https://HOST/acme/fleet.git"}}`
	gitlabPush = `{"object_kind": "push", "ref": "refs/heads/BRANCH", "project_id": 15,
		"project": {"web_url": "https://HOST/acme/fleet", "git_ssh_url": "git@HOST:acme/fleet.git", "git_http_url": "https://HOST/acme/fleet.git"}}`
	gitlabUpdate = `{"event_name": "repository_update", "project": {"git_http_url": "https://HOST/acme/fleet.git"},
		"changes": [{"ref": "refs/heads/BRANCH"}], "refs": ["refs/heads/BRANCH"]}`
	bitbucketCloudPush = `{"repository": {"full_name": "acme/fleet", "project": {"key": "OPS"}, "links": {"html": {"href": "https://HOST/acme/fleet"}}},
		"push": {"changes": [{"new": null, "old": {"type": "tag", "name": "main"}}, {"new": {"type": "branch", "name": "BRANCH"}, "old": null}]}}`
	dataCenterChanges = `"changes": [{"ref": {"id": "refs/heads/BRANCH", "type": "BRANCH"}, "refId": "refs/heads/BRANCH", "type": "UPDATE"}]}`
	dataCenterPush    = `{"repository": {"slug": "fleet", "project": {"key": "ACME"}, "links": {"self": [{"href": "https://HOST/projects/ACME/repos/fleet/browse"}],
		"clone": [{"name": "http", "href": "https://HOST/scm/acme/fleet.git"}]}}, ` + dataCenterChanges
)

func TestEachProvidersPushIsFetchedOnlyWithItsTokenAndBranch(t *testing.T) {
	form := func(document string) string { return "payload=" + url.QueryEscape(document) }
	bitbucket := func(event string) func(token, document string) (headers, string) {
		return func(token, document string) (headers, string) {
			return headers{"X-Event-Key": event, "X-Hub-Signature": "sha256=" + sign(token, document)}, document
		}
	}
	gitea := func(token, document string) headers {
		return headers{"X-Gitea-Event": "push", "X-GitHub-Event": "push", "X-Gitea-Signature": sign(token, document)}
	}
	for name, c := range map[string]struct {
		document string
		send     func(token, document string) (headers, string)
	}{
		"GitHub":      {githubPush, func(token, d string) (headers, string) { return fromGitHub("push", token, d), d }},
		"GitHub form": {githubPush, func(token, d string) (headers, string) { return fromGitHub("push", token, form(d)), form(d) }},
		"Gitea":       {githubPush, func(token, d string) (headers, string) { return gitea(token, d), d }},
		"Gitea form":  {githubPush, func(token, d string) (headers, string) { return gitea(token, d), form(d) }},
		"GitLab": {gitlabPush, func(token, d string) (headers, string) {
			return headers{"X-Gitlab-Event": "Push Hook", "X-Gitlab-Token": token}, d
		}},
		"GitLab system hook": {gitlabUpdate, func(token, d string) (headers, string) {
			return headers{"X-Gitlab-Event": "System Hook", "X-Gitlab-Token": token}, d
		}},
		"GitLab signing token": {gitlabPush, func(token, d string) (headers, string) {
			key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(token, "whsec_"))
			sum, _ := hex.DecodeString(sign(string(key), "id.1700000000."+d))
			signatures := "v1,b2xk v1," + base64.StdEncoding.EncodeToString(sum)
			return headers{"X-Gitlab-Event": "Push Hook", "Webhook-Id": "id", "Webhook-Timestamp": "1700000000", "Webhook-Signature": signatures}, d
		}},
		"Bitbucket Cloud":       {bitbucketCloudPush, bitbucket("repo:push")},
		"Data Center":           {dataCenterPush, bitbucket("repo:refs_changed")},
		"Data Center, no links": {`{"repository": {"slug": "fleet", "project": {"key": "ACME"}}, ` + dataCenterChanges, bitbucket("repo:refs_changed")},
		"generic": {`{"url": "https://HOST/acme/fleet", "ref": "BRANCH"}`, func(token, d string) (headers, string) {
			return headers{"X-Signature": "sha256=" + sign(token, d), "Content-Type": "application/x-www-form-urlencoded"}, d
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			token := "whsec_" + base64.StdEncoding.EncodeToString([]byte(name))
			n := newTenant(t, token+"\n")
			source := n.source("ssh://git@" + n.name + ".example.com:7999/acme/fleet.git")
			want := func(token, branch string, code int, words string) {
				t.Helper()
				header, body := c.send(token, strings.NewReplacer("HOST", n.name+".example.com", "BRANCH", branch).Replace(c.document))
				wantAnswer(t, header, body, code, words)
			}
			want("whsec_d3Jvbmc=", "main", http.StatusUnauthorized, "missing or wrong")
			want("", "main", http.StatusUnauthorized, "missing or wrong")
			want(token, "feature", http.StatusOK, "no GitSource follows this ref")
			if requested(t, source) {
				t.Error("a webhook that was refused or ignored has requested a fetch")
			}
			want(token, "main", http.StatusAccepted, "fetching 1 GitSource")
			awaitRequest(t, source)
		})
	}
}

func TestATokenTriggersOnlyTheSourcesThatNameIt(t *testing.T) {
	t.Parallel()
	const repository = "https://shared.example.com/acme/fleet"
	ours, theirs := newTenant(t, "ours"), newTenant(t, "theirs")
	triggered := []*v1alpha1.GitSource{ours.source(repository), ours.source("git@shared.example.com:acme/fleet.git")}
	spared := []*v1alpha1.GitSource{
		theirs.source(repository), ours.source(repository + "-two"), ours.source("https://elsewhere.example.com/acme/fleet"),
		ours.source(repository, func(s *v1alpha1.GitSourceSpec) { s.WebhookSecretRef = nil }),
	}
	body := pushTo(repository, "refs/heads/main")
	wantAnswer(t, fromGitHub("push", "ours", body), body, http.StatusAccepted, "fetching 2 GitSources")
	for _, source := range triggered {
		awaitRequest(t, source)
	}
	for _, source := range spared {
		if requested(t, source) {
			t.Errorf("a fetch of %+v in %s was requested", source.Spec, source.Namespace)
		}
	}
}

func TestAStrangerCannotTellWhichRepositoriesExist(t *testing.T) {
	t.Parallel()
	newTenant(t, "right").source("https://stranger.example.com/known")
	newTenant(t, " ").source("https://stranger.example.com/empty-token")
	newTenant(t, "right").source("https://stranger.example.com/no-secret", func(s *v1alpha1.GitSourceSpec) { s.WebhookSecretRef.Name = "absent" })
	answers := map[string]bool{}
	for _, name := range []string{"known", "unknown", "empty-token", "no-secret"} {
		body := pushTo("https://stranger.example.com/"+name, "refs/heads/other")
		for _, header := range []headers{fromGitHub("push", "", body), fromGitHub("ping", "", body), {"X-Gitlab-Event": "Push Hook"}} {
			code, text := post(t, header, strings.NewReader(body))
			answers[fmt.Sprint(code, text)] = code == http.StatusUnauthorized
		}
	}
	for _, refused := range answers {
		if !refused || len(answers) != 1 {
			t.Fatalf("want one refusal for all, got %v", answers)
		}
	}
}

func TestEachVersionOfASecretIsReadOnce(t *testing.T) {
	t.Parallel()
	n := newTenant(t, "old")
	body := pushTo(n.source("https://rotation.example.com/fleet").Spec.URL, "refs/heads/main")
	var flood sync.WaitGroup
	for range 30 {
		flood.Go(func() { wantAnswer(t, fromGitHub("push", "new", body), body, http.StatusUnauthorized, "") })
	}
	flood.Wait()

	secret := n.secret("new")
	must(t, admin.Update(t.Context(), secret))
	n.awaitCache(secret, secretMetadata())
	wantAnswer(t, fromGitHub("push", "new", body), body, http.StatusAccepted, "")
	wantAnswer(t, fromGitHub("push", "old", body), body, http.StatusUnauthorized, "")
	requests, err := hub.Requests()
	must(t, err)
	reads := slices.DeleteFunc(slices.Clone(requests), func(r local.Request) bool { return r.Verb != "get" || r.Resource != "secrets" || r.Namespace != n.name })
	if len(reads) != 2 {
		t.Errorf("two versions were read %d times", len(reads))
	}

	must(t, admin.Delete(t.Context(), secret))
	must(t, poll(t.Context(), func() bool {
		code, _ := post(t, fromGitHub("push", "new", body), strings.NewReader(body))
		return code == http.StatusUnauthorized
	}))
}

func TestPingsAndOtherEventsAreAnsweredWithoutAFetch(t *testing.T) {
	t.Parallel()
	source := newTenant(t, "right").source("https://ping.example.com/fleet")
	body := `{"zen": "", "changes": {"title": {}}, "repository": {"html_url": "https://ping.example.com/fleet"}}`
	for _, event := range []string{"ping", "issues"} {
		wantAnswer(t, fromGitHub(event, "right", body), body, http.StatusOK, "the signature is right")
	}
	wantAnswer(t, headers{"X-Event-Key": "diagnostics:ping"}, `{"test": true}`, http.StatusOK, "not checked")
	wantAnswer(t, headers{"X-Event-Key": "diagnostics:ping"}, ``, http.StatusOK, "not checked")
	wantAnswer(t, headers{"X-Gitlab-Event": "System Hook"}, `{"event_name": "user_create"}`, http.StatusOK, "not checked")
	if requested(t, source) {
		t.Error("a fetch was requested")
	}
}

func TestMalformedPayloadsAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	for body, cause := range map[string]string{
		``: "not JSON", `{"url":`: "not JSON", `payload=%zz`: "not URL-encoded", strings.Repeat("[", 20000): "not JSON",
		`[]`: "names no repository", `{"url": "/etc/passwd"}`: "names no repository", `{"repository": {"links": {"clone": "text"}}}`: "names no repository",
	} {
		wantAnswer(t, nil, body, http.StatusBadRequest, cause)
	}
}

func TestThePayloadLimitIsExactAndAnnouncedExcessIsNotAwaited(t *testing.T) {
	t.Parallel()
	source := newTenant(t, "right").source("https://large.example.com/fleet")
	body := pushTo(source.Spec.URL, "refs/heads/main")
	body += strings.Repeat(" ", bodyLimit-len(body))

	chunked := io.MultiReader(strings.NewReader(body + " "))
	if code, text := post(t, fromGitHub("push", "right", body+" "), chunked); code != http.StatusRequestEntityTooLarge || !strings.Contains(text, "1Mi (--max-webhook-size)") {
		t.Errorf("one byte too many got %d %q", code, text)
	}
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", endpoint)
	must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: nave\r\nContent-Length: %d\r\n\r\n", bodyLimit+1)
	if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, " 413 ") {
		t.Errorf("the headers alone got %q, %v", line, err)
	}
	if requested(t, source) {
		t.Error("an oversized payload has requested a fetch")
	}
	wantAnswer(t, fromGitHub("push", "right", body), body, http.StatusAccepted, "")
}

func TestALoadBalancerFindsThePortHealthy(t *testing.T) {
	for _, test := range []struct {
		method, path string
		want         int
	}{
		{http.MethodGet, "/", http.StatusOK},
		{http.MethodHead, "/", http.StatusOK},
		{http.MethodGet, "/hook", http.StatusMethodNotAllowed},
		{http.MethodPut, "/", http.StatusMethodNotAllowed},
	} {
		answer := httptest.NewRecorder()
		new(server).ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), test.method, test.path, nil))
		if answer.Code != test.want {
			t.Errorf("%s %s got %d, want %d", test.method, test.path, answer.Code, test.want)
		}
	}
}
