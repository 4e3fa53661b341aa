package egress

import (
	"net/url"
	"testing"
)

func tenant(hosts ...string) Policy { return Policy{{Hosts: hosts, Setting: "the Tenant"}} }

func TestAHostMustBeOnEveryListAndTheRefusalNamesTheFirstThatLacksIt(t *testing.T) {
	both := tenant("a.test", "b.test").And(RemoteHosts(Hosts{"a.test", "c.test"}))
	for _, c := range []struct {
		policy    Policy
		url, want string
	}{
		{nil, "https://a.test", ""},
		{tenant(), "https://a.test", "the host a.test:443 is not allowed by the Tenant"},
		{both, "https://a.test", ""},
		{both, "http://b.test", "the host b.test:80 is not allowed by --allow-remote-host"},
		{both, "ssh://c.test", "the host c.test:22 is not allowed by the Tenant"},
		{both, "https://a.test@d.test", "the host d.test:443 is not allowed by the Tenant"},
		{tenant("a.test:443"), "oci://a.test", ""},
		{tenant("a.test:443"), "socks5://a.test", "the host a.test:1080 is not allowed by the Tenant"},
		{tenant("*"), "https://a..test", `the host "a..test" is not allowed by the Tenant`},
		{tenant("https://a.test"), "https://a.test", "the host a.test:443 is not allowed by the Tenant"},
	} {
		u, err := url.Parse(c.url)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		if err := c.policy.Allow(u); err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%v for %s: got %q, want %q", c.policy, c.url, got, c.want)
		}
	}
}

func TestAPolicyNarrowsWhenItLosesAnEntryOrGainsAList(t *testing.T) {
	for _, c := range []struct {
		before, after Policy
		want          bool
	}{
		{nil, nil, false},
		{nil, tenant("a"), true},
		{tenant("a"), nil, false},
		{tenant(), tenant(), false},
		{tenant("a"), tenant("b", "a"), false},
		{tenant("a", "b"), tenant("a"), true},
		{tenant("*"), tenant("a"), true},
		{tenant("a"), tenant(), true},
	} {
		if got := c.after.Narrows(c.before); got != c.want {
			t.Errorf("from %v to %v: got %t, want %t", c.before, c.after, got, c.want)
		}
	}
}
