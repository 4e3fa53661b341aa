package clusters

import (
	"net/http"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"
)

// Address says where a configuration leads, in one spelling and without credentials.
// It has the TLS server name and the proxy, since either can choose among clusters at one URL.
func Address(config *rest.Config) string {
	server, err := url.Parse(config.Host)
	if err != nil {
		return ""
	}
	host := strings.ToLower(server.Host)
	if server.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	address := server.Scheme + "://" + host + strings.TrimRight(server.Path, "/")
	if config.ServerName != "" && !strings.EqualFold(config.ServerName, server.Hostname()) {
		address += " as " + strings.ToLower(config.ServerName)
	}
	if config.Proxy != nil {
		if proxy, err := config.Proxy(&http.Request{URL: server}); err == nil && proxy != nil {
			address += " through " + proxy.Host
		}
	}
	return address
}
