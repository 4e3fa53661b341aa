package forge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/source/egress"
)

func TestEveryServerOfARequestMustBeAllowedAndEncrypted(t *testing.T) {
	own := secret("token", token)
	app := func(api string) map[string][]byte {
		return secret("githubAppID", "1", "githubAppInstallationID", "2", "githubAppPrivateKey", "key", "githubAppBaseURL", api)
	}
	for _, c := range []struct {
		Target
		refusal string
	}{
		{Target{Secret: own}, ""},
		{Target{Secret: own, APIURL: "https://other.test"}, "other.test:443 is not allowed by the Tenant"},
		{Target{Secret: own, Proxy: secret("address", "socks5://other.test")}, "other.test:1080 is not allowed"},
		{Target{Secret: app("https://git.test")}, ""},
		{Target{Secret: app("https://other.test"), APIURL: "https://git.test"}, "other.test:443 is not allowed"},
		{Target{Secret: app("http://git.test"), APIURL: "https://git.test"}, "plainHTTP"},
		{Target{Secret: own, APIURL: "http://git.test"}, "plainHTTP"},
		{Target{Secret: secret("token", token, "plainHTTP", "true"), APIURL: "http://git.test"}, ""},
	} {
		c.Provider, c.URL = "github", "https://git.test/acme/fleet"
		c.Policy = egress.Policy{{Hosts: egress.Hosts{"git.test"}, Setting: "the Tenant"}}
		_, err := new(Client).prepare(c.Target)
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("the API %q: got %v, want %q", c.APIURL, err, c.refusal)
		}
	}
}
