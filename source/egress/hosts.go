package egress

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

// Hosts lists where connections may go. It is also a flag's value.
//
// Each is a name or an IP address, *.example.com for the names below a domain,
// or * for any; and then :port, unless any port will do.
type Hosts []string

// Set adds a host, or several with commas between them.
func (h *Hosts) Set(value string) error {
	hosts := strings.Split(value, ",")
	for i, host := range hosts {
		hosts[i] = strings.TrimSpace(host)
		if _, ok := parsePattern(hosts[i]); !ok {
			return fmt.Errorf("%q is none of host, host:port, *.domain and *", hosts[i])
		}
	}
	*h = append(*h, hosts...)
	return nil
}

// String lists the hosts.
func (h *Hosts) String() string { return strings.Join(*h, ",") }

// Type names the value in a flag's help.
func (*Hosts) Type() string { return "host" }

func (h *Hosts) has(e Endpoint) bool {
	return slices.ContainsFunc(*h, func(allowed string) bool {
		p, ok := parsePattern(allowed)
		return ok && p.matches(e.Host, e.Port)
	})
}

// A pattern is one of the Hosts.
type pattern struct {
	host     string
	wildcard bool   // host is then a suffix, which is empty or starts with a dot
	port     string // empty for any
}

func parsePattern(text string) (p pattern, ok bool) {
	if host, port, err := net.SplitHostPort(text); err == nil {
		if p.port, ok = canonicalPort(port); !ok {
			return p, false
		}
		text = host
	} else if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	if text == "*" {
		p.wildcard = true
		return p, true
	}
	text, p.wildcard = strings.CutPrefix(text, "*.")
	p.host, ok = canonicalHost(text)
	if p.wildcard {
		// A domain does not end in a number, and addresses have no wildcards.
		_, err := strconv.Atoi(p.host[strings.LastIndexAny(p.host, ".:")+1:])
		p.host, ok = "."+p.host, ok && err != nil
	}
	return p, ok
}

func (p pattern) matches(host, port string) bool {
	return (p.port == "" || p.port == port) && (host == p.host || p.wildcard && strings.HasSuffix(host, p.host))
}
