package receiver

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestSpellingsOfOneRepositoryMatchAndOthersDoNot(t *testing.T) {
	for want, spellings := range map[string][]string{
		"github.com/acme/fleet": {
			"https://github.com/acme/fleet", "https://GitHub.com:443/Acme/Fleet.git/", "http://bot@www.github.com/acme/fleet/",
			"git@github.com:acme/fleet.git", "git@github.com:/acme/fleet", "ssh://git@ssh.github.com:443/acme/fleet.git",
		},
		"github.com/acme/fleet.github.io": {"https://github.com/acme/fleet.github.io"},
		"ssh.example.com/acme/ops/fleet":  {"ssh://git@ssh.example.com:2222/acme/ops/fleet.git", "https://ssh.example.com:8443/acme/ops/fleet"},
		"example.com/ops/fleet":           {"https://example.com/scm/OPS/fleet.git", "https://example.com/bitbucket/scm/ops/fleet.git", "ssh://git@example.com:7999/ops/fleet.git"},
		"example.com/scm/fleet":           {"https://example.com/scm/fleet.git", "https://example.com/scm/scm/fleet.git"},
		"[::1]/fleet":                     {"http://[::1]:8080/fleet.git", "ssh://git@[::1]/fleet"},
	} {
		for _, url := range spellings {
			if r, ok := repositoryAt(url); !ok || r.key() != want {
				t.Errorf("%s is %q, want %s", url, r.key(), want)
			}
		}
	}
	for _, url := range []string{"", "fleet", "file:///fleet", "https://example.com/", "https:///fleet", "https://example.com/" + strings.Repeat("x", 3000)} {
		if r, ok := repositoryAt(url); ok {
			t.Errorf("%.40q is taken for %s", url, r.key())
		}
	}
}

func TestAPushConcernsOnlyTheSourcesThatFollowItsRef(t *testing.T) {
	commit := strings.Repeat("a", 40)
	sources := []struct {
		name string
		v1alpha1.GitSource
	}{
		{"head", v1alpha1.GitSource{}},
		{"branch", v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{Ref: &v1alpha1.GitRef{Branch: "live"}}}},
		{"tag", v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{Ref: &v1alpha1.GitRef{Tag: "live"}}}},
		{"semver", v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{Ref: &v1alpha1.GitRef{SemVer: "1.x"}}}},
		{"pinned", v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{Ref: &v1alpha1.GitRef{Commit: commit}}, Status: v1alpha1.SourceStatus{Revision: commit}}},
		{"missing", v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{Ref: &v1alpha1.GitRef{Commit: commit}}}},
		{"suspended", v1alpha1.GitSource{Spec: v1alpha1.GitSourceSpec{Suspend: true}}},
	}
	for body, want := range map[string]string{
		pushTo("", "refs/heads/main"):  "head missing",
		pushTo("", "refs/heads/live"):  "branch missing",
		pushTo("", "refs/tags/live"):   "tag missing",
		pushTo("", "live"):             "branch tag missing",
		pushTo("", "refs/tags/v1.4.0"): "semver missing",
		pushTo("", "refs/tags/v2.0.0"): "missing",
		pushTo("", "refs/pull/1/head"): "missing",
		`{"ref": "refs/heads/other"}`:  "head missing",
		`{}`:                           "head branch tag semver missing",
		`{"changes": [` + strings.Repeat(`{"refId": "refs/tags/old"}, `, 100) + `{"refId": "refs/heads/live"}]}`: "head branch tag semver missing",
	} {
		d, err := providerOf(nil).decode(http.Header{}, []byte(body))
		must(t, err)
		var got []string
		for _, source := range sources {
			if d.concerns(&source.GitSource) {
				got = append(got, source.name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.80s concerns %q, want %s", body, got, want)
		}
	}
}
