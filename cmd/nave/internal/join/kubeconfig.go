package join

import (
	"errors"
	"fmt"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/nave-gitops/nave/cmd/nave/internal/builtin"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// loadKubeconfig returns a client for the spoke, and an address that names no
// file. It avoids client-go's deferred loader, which falls back on the cluster
// that this process runs in.
func loadKubeconfig(o Options) (none builtin.Clients, _ *api.Cluster, _ error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.SpokeKubeconfig
	raw, err := rules.Load()
	switch {
	case err != nil:
		return none, nil, err
	case o.SpokeContext != "" && raw.Contexts[o.SpokeContext] == nil:
		return none, nil, fmt.Errorf("it has no context %q", o.SpokeContext)
	case o.SpokeContext == "" && raw.CurrentContext == "":
		return none, nil, errors.New("it has no current context; choose one with --spoke-context")
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*raw, o.SpokeContext, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return none, nil, err
	}
	address, err := addressOf(config)
	if err != nil {
		return none, nil, err
	}
	if config.Proxy != nil {
		o.Warn("the spoke's kubeconfig names a proxy, which the hub will not use")
	}
	hub.Tune(config, o.Warn)
	client, err := builtin.New(config)
	return client, address, err
}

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
