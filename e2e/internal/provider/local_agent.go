package provider

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// AgentUser is the name under which a spoke knows its agent.
const AgentUser = "system:serviceaccount:" + Namespace + ":" + agentAccount

const agentAccount = "nave-agent"

// Agent is `nave agent`, in place of the Pod that no stand-in for the kubelet runs. Its WebhookURL is of no use.
type Agent struct {
	Controller
	launcher *agentLauncher
}

// NewAgent returns a stopped agent. It starts only on a spoke that `nave join --agent` has prepared.
func (l *Local) NewAgent(spoke Cluster) *Agent {
	files := filepath.Join(l.dir, spoke.Name(), "agent")
	launcher := &agentLauncher{localLauncher: localLauncher{nave: l.nave, kubeconfig: files + ".kubeconfig", log: files + ".log"}, spoke: spoke}
	return &Agent{NewController(launcher), launcher}
}

// Readdress has later runs reach the API server at another address, or at its own if that is empty.
func (a *Agent) Readdress(server string, ca []byte) { a.launcher.server, a.launcher.ca = server, ca }

// NewToken has the next run ask for a token, as is needed once its ServiceAccount has been made anew.
func (a *Agent) NewToken() { a.launcher.token = "" }

type agentLauncher struct {
	localLauncher
	spoke         Cluster
	server, token string
	ca            []byte
}

func (a *agentLauncher) Launch(ctx context.Context, flags []string) (Process, error) {
	config := a.spoke.Config()
	if a.token == "" {
		core, err := typedcorev1.NewForConfig(config)
		if err != nil {
			return nil, err
		}
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(365 * 24 * 3600))}}
		if request, err = core.ServiceAccounts(Namespace).CreateToken(ctx, agentAccount, request, metav1.CreateOptions{}); err != nil {
			return nil, fmt.Errorf("get a token for the agent: %w", err)
		}
		a.token = request.Status.Token
	}
	cluster := &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
	if a.server != "" {
		cluster.Server, cluster.CertificateAuthorityData = a.server, a.ca
	}
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"spoke": cluster},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"spoke": {Token: a.token}},
		Contexts:  map[string]*clientcmdapi.Context{"spoke": {Cluster: "spoke", AuthInfo: "spoke"}}, CurrentContext: "spoke",
	}, a.kubeconfig)
	if err != nil {
		return nil, err
	}
	flags = slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return strings.HasPrefix(flag, "--webhook-") })
	return a.launch("agent", flags)
}
