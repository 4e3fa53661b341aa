package join

import (
	"errors"
	"fmt"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// loadKubeconfig avoids client-go's deferred loader, which falls back on the
// cluster that this process runs in.
func loadKubeconfig(a Access) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = a.SpokeKubeconfig
	raw, err := rules.Load()
	switch {
	case err != nil:
		return nil, err
	case a.SpokeContext != "" && raw.Contexts[a.SpokeContext] == nil:
		return nil, fmt.Errorf("it has no context %q; list them with: kubectl config get-contexts", a.SpokeContext)
	case a.SpokeContext == "" && raw.CurrentContext == "":
		return nil, errors.New("it has no current context; choose one with --spoke-context")
	}
	return clientcmd.NewNonInteractiveClientConfig(*raw, a.SpokeContext, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
}

// addressOf returns an address that names no file.
func addressOf(config *rest.Config) (*api.Cluster, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	if server.Scheme != "https" || config.Insecure {
		return nil, errors.New("it does not verify the server, and the hub must; give it an https address and a certificate-authority")
	}
	server.User = nil
	address := &api.Cluster{Server: server.String(), TLSServerName: config.ServerName, CertificateAuthorityData: config.CAData}
	if len(config.CAData) == 0 && config.CAFile != "" {
		address.CertificateAuthorityData, err = os.ReadFile(config.CAFile)
	}
	return address, err
}

func writeKubeconfig(name string, address *api.Cluster, token string) ([]byte, error) {
	return clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{name: address},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
