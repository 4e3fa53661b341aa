package argocd

import (
	"strings"
	"testing"

	"k8s.io/utils/ptr"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestARevisionIsToldByItsForm(t *testing.T) {
	hash := strings.Repeat("a", 40)
	for revision, want := range map[string]v1alpha1.GitRef{
		"HEAD": {}, "main": {Branch: "main"}, "release-1.2": {Branch: "release-1.2"}, "refs/heads/v1.2.3": {Branch: "v1.2.3"},
		"v1.2.3": {Tag: "v1.2.3"}, "shop/v1.2.3": {Tag: "shop/v1.2.3"}, "refs/tags/stable": {Tag: "stable"},
		"1.x": {SemVer: "1.x"}, ">=1.2.0 <2": {SemVer: ">=1.2.0 <2"}, hash: {Commit: hash},
	} {
		if got := ptr.Deref(gitRef(revision), v1alpha1.GitRef{}); got != want {
			t.Errorf("%s gives %+v, want %+v", revision, got, want)
		}
	}
}

func TestAnImageIsReadAsKustomizeEditReadsIt(t *testing.T) {
	for text, want := range map[string]v1alpha1.Image{
		"web:1.0":                     {Name: "web", NewTag: "1.0"},
		"example.com:5000/web":        {Name: "example.com:5000/web"},
		"web=example.com:5000/web:v2": {Name: "web", NewName: "example.com:5000/web", NewTag: "v2"},
		"web@sha256:abc":              {Name: "web", Digest: "sha256:abc"},
	} {
		if got := parseImage(text); got != want {
			t.Errorf("%s gives %+v, want %+v", text, got, want)
		}
	}
}
