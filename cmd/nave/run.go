package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nave-gitops/nave/controllers"
)

func newRunCommand() *cobra.Command {
	var opts controllers.Options
	var protocol *choice
	var settleExtension func() error
	loader := clientcmd.NewDefaultClientConfigLoadingRules()
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller",
		Long: `Run the controller against a hub: the cluster that it runs in, or the one that
--kubeconfig or KUBECONFIG names. It logs JSON lines to standard error.`,
		Example: "  nave run --kubeconfig hub.yaml",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			settleMetrics(cmd.Flags(), &opts)
			if err := cmp.Or(checkRunOptions(opts), settleExtension()); err != nil {
				return err
			}
			hub, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loader, nil).ClientConfig()
			if err != nil {
				return fmt.Errorf("cannot find the hub; name its kubeconfig with --kubeconfig: %w", err)
			}
			prepareProcess(cmd, &opts)
			opts.OTLPProtocol = protocol.value
			return controllers.Run(cmd.Context(), hub, opts)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&loader.ExplicitPath, "kubeconfig", "", "the hub's kubeconfig")
	flags.StringVar(&opts.Namespace, "namespace", "nave-system", "Nave's own namespace, whose Syncs use the clusters' credentials")
	flags.StringVar(&opts.HubName, "hub-name", "default", "this hub's name in the marks on objects; hubs that share a spoke need different ones")
	flags.StringVar(&opts.WebhookAddress, "webhook-bind-address", ":8082", "where to receive push webhooks; 0 turns it off")
	protocol = addChoice(cmd, "otlp-protocol", "", "how to send traces", "grpc", "http/protobuf")
	flags.Var(&opts.RemoteHosts, "allow-remote-host", "a `HOST` that repositories may name for bases, files, charts and submodules, such as github.com or *.example.com (repeatable)")
	flags.Var((*nonEmpty)(&opts.Shard), "shard", "plan nothing, and deliver only to the clusters labelled nave.dev/shard=`NAME`")
	flags.Var((*webURL)(&opts.ConsoleURL), "console-url", "the `URL` of the shared console, for the links in Notifiers' messages")
	flags.StringVar(&opts.OTLPEndpoint, "otlp-endpoint", "", "the `URL` of a collector to send traces to")
	addReplicaFlags(flags, &opts)
	addBindFlags(flags, &opts)
	addDeliveryFlags(flags, &opts)
	addGatewayFlags(flags, &opts.Gateway)
	addKubeconfigFlags(flags, &opts)
	addLimitFlags(flags, &opts)
	settleExtension = addExtensionFlags(cmd, &opts)
	return cmd
}

func addGatewayFlags(flags *pflag.FlagSet, opts *controllers.GatewayOptions) {
	flags.StringVar(&opts.Address, "gateway-bind-address", "0", "where to serve agents, over TLS; the shipped Service expects :8443, and 0 turns it off")
	flags.StringVar(&opts.CertDir, "gateway-cert-dir", "", "a folder with tls.crt and tls.key for the gateway (default: a certificate of its own, which nave join hands to agents)")
	flags.StringVar(&opts.Advertise, "gateway-advertise-host", "", "the `HOST` at which other replicas reach this one's gateway (default: that of --gateway-bind-address, or $POD_IP)")
}

func addKubeconfigFlags(flags *pflag.FlagSet, opts *controllers.Options) {
	flags.StringArrayVar(&opts.Kubeconfigs.ExecPlugins, "allow-exec-plugin", nil, "a command that kubeconfigs may run for credentials (repeatable)")
	flags.BoolVar(&opts.Kubeconfigs.Insecure, "allow-insecure-kubeconfig", false, "let kubeconfigs skip TLS or its verification")
	flags.BoolVar(&opts.Kubeconfigs.Proxy, "allow-kubeconfig-proxy", false, "let kubeconfigs set proxy-url")
}

func addLimitFlags(flags *pflag.FlagSet, opts *controllers.Options) {
	opts.FetchTimeout, opts.Fetch.FetchBytes = 2*time.Minute, 1<<30
	opts.TenantBundleBytes, opts.WebhookBytes = 256<<20, 25<<20
	flags.Var((*period)(&opts.FetchTimeout), "fetch-timeout", "the longest that a fetch may take")
	flags.Var((*size)(&opts.Fetch.FetchBytes), "max-fetch-size", "the most that a fetch may download")
	flags.Var((*size)(&opts.TenantBundleBytes), "max-tenant-bundle-size", "the most that one tenant's Bundles may take, compressed")
	flags.Var((*size)(&opts.WebhookBytes), "max-webhook-size", "the largest payload that a webhook may have")
}

// addExtensionFlags returns a function that completes and checks the options, once the flags are parsed.
func addExtensionFlags(cmd *cobra.Command, opts *controllers.Options) (settle func() error) {
	flags, ext := cmd.Flags(), &opts.Extension
	ext.Timeout = 10 * time.Second
	flags.Var((*nonEmpty)(&ext.URL), "extension-url", "the `URL` of a gRPC server to ask about releases and waves; http:// turns TLS off")
	flags.Var((*nonEmpty)(&ext.CAFile), "extension-ca-file", "a `FILE` with the CAs that may sign the extension's certificate (default: the system's)")
	flags.Var((*nonEmpty)(&ext.CertFile), "extension-cert-file", "a `FILE` with a client certificate to show to the extension")
	flags.Var((*nonEmpty)(&ext.KeyFile), "extension-key-file", "a `FILE` with that certificate's key")
	flags.Var((*period)(&ext.Timeout), "extension-timeout", "the longest that a call to the extension may take")
	afterRender := addChoice(cmd, "extension-after-render", "", "whether a release waits or goes on if AfterRender fails; off makes no call", "closed", "open", "off")
	beforeWave := addChoice(cmd, "extension-before-wave", "", "whether a wave waits or goes on if BeforeWave fails; off makes no call", "closed", "open", "off")
	return func() (err error) {
		ext.AfterRender, ext.BeforeWave = controllers.ExtensionPolicy(afterRender.value), controllers.ExtensionPolicy(beforeWave.value)
		if ext.URL != "" {
			return ext.Check()
		}
		flags.Visit(func(set *pflag.Flag) {
			if strings.HasPrefix(set.Name, "extension-") {
				err = fmt.Errorf("--%s needs --extension-url", set.Name)
			}
		})
		return err
	}
}

func checkRunOptions(opts controllers.Options) error {
	for flag, name := range map[string]string{"--hub-name": opts.HubName, "--namespace": opts.Namespace, "--shard": cmp.Or(opts.Shard, "none")} {
		if faults := validation.IsDNS1123Label(name); len(faults) > 0 {
			return fmt.Errorf("%s: %s", flag, strings.Join(faults, "; "))
		}
	}
	collector, err := url.Parse(opts.OTLPEndpoint)
	switch {
	case opts.OTLPEndpoint != "" && (err != nil || collector.Host == "" || collector.Scheme != "http" && collector.Scheme != "https"):
		return errors.New("--otlp-endpoint must be an http:// or https:// URL, such as http://collector:4317")
	case opts.Gateway.CertDir != "" && !opts.Gateway.Enabled():
		return errors.New("--gateway-cert-dir needs --gateway-bind-address")
	}
	return checkReplicaOptions(opts)
}

// size is a flag for a number of bytes above zero, written as Kubernetes does.
type size int64

func (s *size) Type() string   { return "size" }
func (s *size) String() string { return resource.NewQuantity(int64(*s), resource.BinarySI).String() }

func (s *size) Set(value string) error {
	q, err := resource.ParseQuantity(value)
	if err != nil || q.Sign() <= 0 {
		return errors.New("must be a size above zero, such as 64Mi or 1Gi")
	}
	*s = size(q.Value())
	return nil
}
