package hub

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// DefaultNamespace is where Nave is installed unless told otherwise.
const DefaultNamespace = "nave-system"

var errNoKubeconfig = errors.New("no hub is configured: pass --kubeconfig, set KUBECONFIG, or choose a context with --context")

// Flags are kubectl's connection flags.
type Flags struct {
	config *genericclioptions.ConfigFlags
}

// NewFlags returns the flags at their defaults.
func NewFlags() *Flags {
	config := genericclioptions.NewConfigFlags(true)
	config.ClusterName = nil // --cluster names a SpokeCluster.
	config.CacheDir = nil    // Nothing is cached.
	config.Namespace = new(DefaultNamespace)
	return &Flags{config: config}
}

func (f *Flags) flagSet() *pflag.FlagSet {
	set := pflag.NewFlagSet("connection", pflag.ContinueOnError)
	f.config.AddFlags(set)
	set.Lookup("kubeconfig").Usage = "Path of the hub's kubeconfig"
	set.Lookup("context").Usage = "Kubeconfig context of the hub"
	set.Lookup("namespace").Usage = "Namespace on the hub"
	return set
}

// AddTo declares the flags. The rarer ones are hidden, or they would bury a
// command's own in its help.
func (f *Flags) AddTo(set *pflag.FlagSet) {
	f.flagSet().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = flag.Name != "kubeconfig" && flag.Name != "context" && flag.Name != "namespace"
		set.AddFlag(flag)
	})
}

// FlagUsages describes all the flags.
func FlagUsages() string {
	return NewFlags().flagSet().FlagUsagesWrapped(100)
}

// Kubeconfig is the value of --kubeconfig.
func (f *Flags) Kubeconfig() string { return *f.config.KubeConfig }

// Context is the value of --context or else the kubeconfig's current one, if any.
func (f *Flags) Context() string {
	raw, _ := f.config.ToRawKubeConfigLoader().RawConfig() // Config reports the error.
	return cmp.Or(*f.config.Context, raw.CurrentContext)
}

// InContext returns flags for another context of the same kubeconfig.
func (f *Flags) InContext(name string) *Flags {
	other := NewFlags()
	other.config.KubeConfig, other.config.Context = f.config.KubeConfig, &name
	return other
}

// Namespace is the value of -n.
func (f *Flags) Namespace() string { return cmp.Or(*f.config.Namespace, DefaultNamespace) }

// Config addresses the hub, without asking it anything. Its warnings go to warn.
func (f *Flags) Config(warn func(string)) (*rest.Config, error) {
	config, err := f.restConfig()
	if err == nil {
		Tune(config, warn)
	}
	return config, err
}

func (f *Flags) restConfig() (*rest.Config, error) {
	config, err := f.config.ToRESTConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errNoKubeconfig
	case err != nil:
		return nil, fmt.Errorf("load the hub's kubeconfig: %w", err)
	case config.Host == clientcmd.ClusterDefaults.Server && !f.namesServer():
		// client-go's last resort, localhost:8080, is nobody's hub.
		return nil, errNoKubeconfig
	}
	return config, nil
}

// namesServer says whether a flag or the chosen context gives an address.
func (f *Flags) namesServer() bool {
	if *f.config.APIServer != "" {
		return true
	}
	raw, err := f.config.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return false
	}
	context := raw.Contexts[cmp.Or(*f.config.Context, raw.CurrentContext)]
	return context != nil && raw.Clusters[context.Cluster] != nil
}
