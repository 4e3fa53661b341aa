package clusters_test

import (
	"net/http"
	"net/url"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/clusters"
)

func TestAnAddressHasOneSpellingAndAllThatChoosesACluster(t *testing.T) {
	named := func(name string) rest.TLSClientConfig { return rest.TLSClientConfig{ServerName: name} }
	proxy := http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy:3128", User: url.UserPassword("me", "secret")})
	for _, test := range []struct {
		config rest.Config
		want   string
	}{
		{rest.Config{Host: "https://EU.example.com:443/"}, "https://eu.example.com"},
		{rest.Config{Host: "https://eu:6443/clusters/c-1/"}, "https://eu:6443/clusters/c-1"},
		{rest.Config{Host: "https://eu", TLSClientConfig: named("eu")}, "https://eu"},
		{rest.Config{Host: "https://gateway", TLSClientConfig: named("eu")}, "https://gateway as eu"},
		{rest.Config{Host: "https://eu", Proxy: proxy}, "https://eu through proxy:3128"},
	} {
		if got := clusters.Address(&test.config); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
