package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/controllers"
)

// gcPercent is below Go's 100, since a burst of deliveries sets the memory that the controller needs.
const gcPercent = 70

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
			// Not adjustable: at high verbosity client-go logs bodies, Secrets among them.
			logger := logr.FromSlogHandler(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			ctrllog.SetLogger(logger)
			klog.SetLogger(logger)
			opts.Render.FileBytes, opts.OTLPProtocol, opts.Version = opts.Fetch.FileBytes, protocol.value, currentBuild().Version
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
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
	addReplicaFlags(flags, &opts)
	addTelemetryFlags(flags, &opts)
	addClusterFlags(flags, &opts)
	addLimitFlags(flags, &opts)
	settleExtension = addExtensionFlags(cmd, &opts)
	return cmd
}

func addReplicaFlags(flags *pflag.FlagSet, opts *controllers.Options) {
	opts.LeaseDuration, opts.ShutdownTimeout = 15*time.Second, 15*time.Second
	flags.Var((*nonEmpty)(&opts.Shard), "shard", "plan nothing, and deliver only to the clusters labelled nave.dev/shard=`NAME`")
	flags.BoolVar(&opts.LeaderElect, "leader-elect", true, "let only the holder of a Lease work")
	flags.Var((*period)(&opts.LeaseDuration), "leader-elect-lease-duration", "how long a standby waits for a leader that has died")
	flags.Var((*period)(&opts.ShutdownTimeout), "shutdown-timeout", "how long work that is under way may go on after SIGTERM")
}

func addTelemetryFlags(flags *pflag.FlagSet, opts *controllers.Options) {
	flags.StringVar(&opts.MetricsAddress, "metrics-bind-address", ":8080", "where to serve /metrics; 0 turns it off")
	flags.BoolVar(&opts.SecureMetrics, "metrics-secure", true,
		"serve /metrics over TLS, to those whom the hub's RBAC allows; on loopback, only if this flag is given")
	flags.StringVar(&opts.MetricsCertDir, "metrics-cert-dir", "", "a folder with tls.crt and tls.key for --metrics-secure (default: self-signed)")
	flags.StringVar(&opts.ProbeAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz; 0 turns it off")
	flags.StringVar(&opts.PprofAddress, "pprof-bind-address", "0", "where to serve /debug/pprof, without authentication; 0 turns it off")
	flags.StringVar(&opts.OTLPEndpoint, "otlp-endpoint", "", "the `URL` of a collector to send traces to")
}

func addClusterFlags(flags *pflag.FlagSet, opts *controllers.Options) {
	opts.ProbeInterval = 10 * time.Second
	flags.Var((*period)(&opts.ProbeInterval), "probe-interval", "the time between probes of each cluster")
	flags.Float32Var(&opts.ClusterQPS, "cluster-qps", 500, "requests a second to each cluster")
	flags.StringArrayVar(&opts.Kubeconfigs.ExecPlugins, "allow-exec-plugin", nil, "a command that kubeconfigs may run for credentials (repeatable)")
	flags.BoolVar(&opts.Kubeconfigs.Insecure, "allow-insecure-kubeconfig", false, "let kubeconfigs skip TLS or its verification")
	flags.BoolVar(&opts.Kubeconfigs.Proxy, "allow-kubeconfig-proxy", false, "let kubeconfigs set proxy-url")
}

func addLimitFlags(flags *pflag.FlagSet, opts *controllers.Options) {
	opts.FetchTimeout, opts.Render.Timeout = 2*time.Minute, time.Minute
	opts.Fetch.FetchBytes, opts.Fetch.FileBytes, opts.Render.MemoryBytes, opts.TenantBundleBytes = 1<<30, 32<<20, 1<<30, 256<<20
	opts.WebhookBytes = 25 << 20
	flags.Var((*period)(&opts.FetchTimeout), "fetch-timeout", "the longest that a fetch may take")
	flags.Var((*size)(&opts.Fetch.FetchBytes), "max-fetch-size", "the most that a fetch may download")
	flags.Var((*size)(&opts.Fetch.FileBytes), "max-file-size", "the largest file that a render may read")
	flags.Var((*period)(&opts.Render.Timeout), "render-timeout", "the longest that a render may take")
	flags.Var((*size)(&opts.Render.MemoryBytes), "max-render-memory", "the most memory that a render may use")
	flags.IntVar(&opts.Render.Objects, "max-render-objects", 10000, "the most objects that a render may give")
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
	case opts.MetricsCertDir != "" && !opts.SecureMetrics:
		return errors.New("--metrics-cert-dir needs --metrics-secure")
	case opts.LeaseDuration < 5*time.Second || opts.LeaseDuration%time.Second != 0:
		return errors.New("--leader-elect-lease-duration must be whole seconds, and at least 5s")
	case opts.ClusterQPS < 1:
		return errors.New("--cluster-qps must be at least 1")
	case opts.Render.Objects < 1:
		return errors.New("--max-render-objects must be at least 1")
	}
	return nil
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
