package egress

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

var defaultPorts = map[string]string{
	"http": "80", "https": "443", "oci": "443", "ssh": "22", "socks5": "1080", "socks5h": "1080",
}

// Port returns a URL's port, or else that of its scheme.
func Port(u *url.URL) string { return cmp.Or(u.Port(), defaultPorts[u.Scheme]) }

// Endpoint is a host and a port, each in one spelling.
type Endpoint struct{ Host, Port string }

// EndpointOf returns where a URL leads. It reports false if the host or the port is malformed.
func EndpointOf(u *url.URL) (Endpoint, bool) {
	host, hostOK := canonicalHost(u.Hostname())
	port, portOK := canonicalPort(Port(u))
	return Endpoint{host, port}, hostOK && portOK
}

func (e Endpoint) String() string { return net.JoinHostPort(e.Host, e.Port) }

// Loopback reports whether the host is this machine, whatever a resolver may say.
func (e Endpoint) Loopback() bool {
	ip, err := netip.ParseAddr(e.Host)
	return e.Host == "localhost" || err == nil && ip.IsLoopback()
}

// canonicalHost gives each name and each IP address one spelling. It reports
// false for anything else, which a resolver might read in its own way.
func canonicalHost(host string) (string, bool) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.String(), ip.Zone() == ""
	}
	host = strings.TrimSuffix(host, ".")
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || strings.ContainsFunc(label, notInLabel) {
			return "", false
		}
	}
	return strings.ToLower(host), true
}

func notInLabel(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_", r)
}

func canonicalPort(port string) (string, bool) {
	n, err := strconv.ParseUint(port, 10, 16)
	return strconv.FormatUint(n, 10), err == nil && n > 0
}
