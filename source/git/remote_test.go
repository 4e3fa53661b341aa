package git

import (
	"testing"

	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

func TestSSHURLsNameAUserAHostAndAPath(t *testing.T) {
	for raw, want := range map[string][3]string{
		"git@example.test:team/fleet.git":        {"git", "example.test", "team/fleet.git"},
		"git@example.test:/srv/fleet":            {"git", "example.test", "/srv/fleet"},
		"git@[::1]:fleet":                        {"git", "[::1]", "fleet"},
		"ssh://dev@example.test:2222/team/fleet": {"dev", "example.test:2222", "/team/fleet"},
		"ssh://example.test/~dev/my%20fleet\n":   {"", "example.test", "~dev/my fleet"},
	} {
		u := must(parseURL(raw))(t)
		if got := [3]string{u.User.Username(), u.Host, u.Path}; got != want || u.Scheme != "ssh" {
			t.Errorf("%q is %s %q, want ssh %q", raw, u.Scheme, got, want)
		}
	}
}

func TestOtherURLsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for raw, text := range map[string]string{
		"":                               "must have the form",
		"git.example.test/team/fleet":    "must have the form",
		"git://example.test/fleet":       "must have the form",
		"https:///fleet":                 "must have the form",
		"dev:hunter2@example.test:fleet": "must have the form",
		"https://dev:hunter2%zz@example.test/fleet": "must have the form",
		"https://dev:hunter2@example.test/fleet":    "holds a password",
		"ssh://dev:hunter2@example.test/fleet":      "holds a password",
		"https://example.test/fleet?token=hunter2":  "has a query",
		"https://example.test:99999/fleet":          "port",
		"git@example.test:":                         "names no repository",
		"git@example.test:--help":                   "names no repository",
	} {
		_, err := parseURL(raw)
		wantError(t, err, ErrInvalid, text)
	}
}

func TestALocalRepositoryIsNotRead(t *testing.T) {
	f := start(t, gitserver.Options{})
	f.push(nil)
	for _, f.remote.URL = range []string{f.repo.Dir(), "file://" + f.repo.Dir()} {
		f.wantFailure(ErrInvalid, "must have the form")
	}
}
