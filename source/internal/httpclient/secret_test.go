package httpclient

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestCredentialsGoUnencryptedOnlyWithinTheMachineOrByTheSecretsConsent(t *testing.T) {
	parse := func(raw string) *url.URL {
		u, err := url.Parse(raw)
		if err != nil || raw == "" {
			return nil
		}
		return u
	}
	for _, c := range []struct {
		to, proxy, plainHTTP string
		sent                 bool
	}{
		{"https://a.test", "http://proxy.test", "", true},
		{"http://a.test", "", "", false},
		{"http://a.test", "", "false", false},
		{"http://a.test", "", "true\n", true},
		{"http://a.test", "https://proxy.test", "", false},
		{"http://localhost.a.test", "", "", false},
		{"http://localhost:3000", "", "", true},
		{"http://[::1]", "socks5://127.0.0.1", "", true},
		{"http://127.0.0.1", "http://proxy.test", "", false},
	} {
		err := Secret{"plainHTTP": []byte(c.plainHTTP)}.CheckEncrypted(parse(c.to), parse(c.proxy))
		if (err == nil) != c.sent {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestALoginIsAPasswordOrAToken(t *testing.T) {
	for _, c := range []struct{ user, password, token, defaultUser, want, refusal string }{
		{defaultUser: "git"},
		{user: "a\n", password: "b\r\n", defaultUser: "git", want: "Basic YTpi"},
		{password: "b", defaultUser: "a", want: "Basic YTpi"},
		{user: "a", token: "b\n", want: "Bearer b"},
		{user: "a", refusal: "no password"},
		{password: "b", refusal: "no username"},
		{password: "b", token: "b", refusal: "keep one"},
		{token: "a\nb", refusal: "line break"},
	} {
		secret := Secret{"username": []byte(c.user), "password": []byte(c.password), "bearerToken": []byte(c.token)}
		login, err := secret.Login(c.defaultUser)
		if login.Authorization() != c.want || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%+v: got %q and %v", c, login.Authorization(), err)
		}
	}
}
