package main

import (
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/pacer"
	"github.com/nave-gitops/nave/controllers"
)

// gcPercent is below Go's 100, since a burst of deliveries sets the memory that the controller needs.
const gcPercent = 70

// prepareProcess sets up what `nave run` and `nave agent` have in common.
func prepareProcess(cmd *cobra.Command, opts *controllers.Options) {
	// Not adjustable: at high verbosity client-go logs bodies, Secrets among them.
	logger := logr.FromSlogHandler(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	ctrllog.SetLogger(logger)
	klog.SetLogger(logger)
	opts.Render.FileBytes, opts.Version = opts.Fetch.FileBytes, currentBuild().Version
	if os.Getenv("GOGC") == "" {
		pacer.Start(gcPercent)
	}
}

func addReplicaFlags(flags *pflag.FlagSet, opts *controllers.Options) {
	opts.LeaseDuration, opts.ShutdownTimeout = 15*time.Second, 15*time.Second
	flags.BoolVar(&opts.LeaderElect, "leader-elect", true, "let only the holder of a Lease work")
	flags.Var((*period)(&opts.LeaseDuration), "leader-elect-lease-duration", "how long a standby waits for a leader that has died")
	flags.Var((*period)(&opts.ShutdownTimeout), "shutdown-timeout", "how long work that is under way may go on after SIGTERM")
}

func addBindFlags(flags *pflag.FlagSet, opts *controllers.Options) {
	flags.StringVar(&opts.MetricsAddress, "metrics-bind-address", ":8080", "where to serve /metrics; 0 turns it off")
	flags.BoolVar(&opts.SecureMetrics, "metrics-secure", true,
		"serve /metrics over TLS, to those whom the cluster's RBAC allows; on loopback, only if this flag is given")
	flags.StringVar(&opts.MetricsCertDir, "metrics-cert-dir", "", "a folder with tls.crt and tls.key for --metrics-secure (default: self-signed)")
	flags.StringVar(&opts.ProbeAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz; 0 turns it off")
	flags.StringVar(&opts.PprofAddress, "pprof-bind-address", "0", "where to serve /debug/pprof, without authentication; 0 turns it off")
}

func addDeliveryFlags(flags *pflag.FlagSet, opts *controllers.Options) {
	opts.ProbeInterval, opts.Render.Timeout = 10*time.Second, time.Minute
	opts.Fetch.FileBytes, opts.Render.MemoryBytes = 32<<20, 1<<30
	flags.Var((*period)(&opts.ProbeInterval), "probe-interval", "how long a cluster may be silent before it is probed; a busy one is probed after twice that")
	flags.Float32Var(&opts.ClusterQPS, "cluster-qps", 500, "requests a second to each cluster")
	flags.Var((*size)(&opts.Fetch.FileBytes), "max-file-size", "the largest file that a render may read")
	flags.Var((*period)(&opts.Render.Timeout), "render-timeout", "the longest that a render may take")
	flags.Var((*size)(&opts.Render.MemoryBytes), "max-render-memory", "the most memory that a render may use")
	flags.IntVar(&opts.Render.Objects, "max-render-objects", 10000, "the most objects that a render may give")
}

func checkReplicaOptions(opts controllers.Options) error {
	switch {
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
