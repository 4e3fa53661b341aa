package clusters

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nave-gitops/nave/api/charset"
)

// KubeconfigPolicy is what the hub's operator lets a kubeconfig ask for.
type KubeconfigPolicy struct {
	// ExecPlugins are the commands that a kubeconfig may run.
	ExecPlugins []string
	// Insecure allows insecure-skip-tls-verify and servers without TLS.
	Insecure bool
	// Proxy allows proxy-url.
	Proxy bool
}

// Parse builds a client configuration from the current context of kubeconfig
// alone: it reads no file and never falls back on the hub's own credentials.
func (p KubeconfigPolicy) Parse(kubeconfig []byte) (*rest.Config, error) {
	kubeconfig, err := charset.Decode(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig cannot be read: %w", err)
	}
	if len(bytes.TrimSpace(kubeconfig)) == 0 {
		return nil, errors.New("the kubeconfig is empty")
	}
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		// The parser's own error can quote a credential.
		return nil, errors.New("it is not a kubeconfig: it does not parse as one")
	}
	current := file.Contexts[file.CurrentContext]
	if current == nil {
		return nil, errors.New("the kubeconfig has no current-context, or names one that it does not define")
	}
	cluster, user := file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]
	if cluster == nil || user == nil {
		return nil, fmt.Errorf("context %q names a cluster or user that the kubeconfig does not define", file.CurrentContext)
	}
	tidy(cluster, user)
	// Building the configuration reads files, so the checks come first.
	if err := errors.Join(p.checkCluster(cluster), p.checkUser(user)); err != nil {
		return nil, err
	}
	if user.Exec != nil {
		user.Exec.InteractiveMode = clientcmdapi.NeverExecInteractiveMode
	}
	return clientcmd.NewNonInteractiveClientConfig(*file, file.CurrentContext, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}

// tidy removes what editors and shells add to a value that was once a file.
// A value that cannot be decoded fails where it is used.
func tidy(c *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) {
	for _, text := range []*string{&c.Server, &c.ProxyURL, &u.Token} {
		decoded, _ := charset.Decode([]byte(*text))
		*text = strings.TrimSpace(string(decoded))
	}
	for _, pem := range []*[]byte{&c.CertificateAuthorityData, &u.ClientCertificateData, &u.ClientKeyData} {
		*pem, _ = charset.Decode(*pem)
	}
}

// checkCluster parses URLs itself, as client-go's errors quote them, password and all.
func (p KubeconfigPolicy) checkCluster(c *clientcmdapi.Cluster) error {
	server, ok := parseURL(c.Server, "https", "http")
	_, proxyOK := parseURL(c.ProxyURL, "https", "http", "socks5")
	switch {
	case c.Server == "":
		return errors.New("the kubeconfig names no server")
	case !ok || server.User != nil:
		return errors.New("server must be a URL such as https://host:6443, with no user or password")
	case c.CertificateAuthority != "":
		return errors.New("certificate-authority names a file; use certificate-authority-data")
	case !p.Insecure && (c.InsecureSkipTLSVerify || server.Scheme != "https"):
		return errors.New("insecure-skip-tls-verify, or a server that is not https://, needs the controller flag --allow-insecure-kubeconfig")
	case !p.Proxy && c.ProxyURL != "":
		return errors.New("proxy-url needs the controller flag --allow-kubeconfig-proxy")
	case c.ProxyURL != "" && !proxyOK:
		return errors.New("proxy-url must be an http, https or socks5 URL")
	}
	return nil
}

func parseURL(text string, schemes ...string) (_ *url.URL, ok bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Host != "" && slices.Contains(schemes, u.Scheme)
}

func (p KubeconfigPolicy) checkUser(u *clientcmdapi.AuthInfo) error {
	switch {
	case u.TokenFile != "":
		return errors.New("tokenFile names a file; use token")
	case u.ClientCertificate != "":
		return errors.New("client-certificate names a file; use client-certificate-data")
	case u.ClientKey != "":
		return errors.New("client-key names a file; use client-key-data")
	case u.AuthProvider != nil:
		return errors.New("auth-provider is not supported; use a token, a certificate or an exec plugin")
	case u.Exec != nil && !slices.Contains(p.ExecPlugins, u.Exec.Command):
		return fmt.Errorf("the exec plugin %q needs the controller flag --allow-exec-plugin=%[1]s", u.Exec.Command)
	}
	return nil
}
