package egress

import (
	"errors"
	"net/url"
	"testing"
)

func allow(hosts Hosts, endpoint string) error {
	return Policy{RemoteHosts(hosts)}.Allow(&url.URL{Scheme: "https", Host: endpoint})
}

func TestHostsMatchNamesPortsAndDomains(t *testing.T) {
	for _, c := range []struct {
		flag             string
		allowed, refused []string
	}{
		{"Example.com", []string{"example.com:443", "EXAMPLE.com.:22"}, []string{"a.example.com:443", "example.com.test:443", "anexample.com:443"}},
		{"example.com:8443, example.org", []string{"example.com:8443", "example.org:1"}, []string{"example.com:443"}},
		{"*.example.com", []string{"a.example.com:80", "a.b.example.com:80"}, []string{"example.com:80", "anexample.com:80", "[::1%.example.com]:80"}},
		{"*.example.com:443", []string{"a.example.com:443"}, []string{"a.example.com:80"}},
		{"::1,[2001:db8::1]:5000,[2001:db8::2]", []string{"[0:0::1]:80", "[2001:db8::1]:5000", "[2001:db8::2]:1"}, []string{"[2001:db8::1]:80"}},
		{"127.0.0.1", []string{"127.0.0.1:1"}, []string{"localhost:1", "127.0.0.10:1"}},
		{"*", []string{"example.com:1", "[::1]:2"}, []string{":80"}},
		{"*:443", []string{"example.com:443"}, []string{"example.com:80"}},
	} {
		var hosts Hosts
		if err := hosts.Set(c.flag); err != nil {
			t.Fatal(err)
		}
		for _, endpoint := range c.allowed {
			if err := allow(hosts, endpoint); err != nil {
				t.Errorf("%s: %v", c.flag, err)
			}
		}
		for _, endpoint := range c.refused {
			if !errors.Is(allow(hosts, endpoint), ErrNotAllowed) {
				t.Errorf("%s allows %s", c.flag, endpoint)
			}
		}
	}
}

func TestMalformedHostIsRefusedAsAFlag(t *testing.T) {
	for _, value := range []string{
		"", "a,", "https://example.com", "example.com/team", "user@example.com", "example.com:", "example.com:0", "example.com:70000",
		"example.com:https", "*example.com", "a.*.com", "*.", "**", "*.0.0.1", "10.0.0.0/8", "a..b", "a b", ":443",
	} {
		hosts := Hosts{"kept"}
		if err := hosts.Set(value); err == nil || hosts.String() != "kept" {
			t.Errorf("Set(%q) = %v, and left %q", value, err, hosts)
		}
	}
}
