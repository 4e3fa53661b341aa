package harness

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/kind"
	"github.com/nave-gitops/nave/e2e/local"
)

const providerVariable = "NAVE_E2E_PROVIDER"

func onKind() bool { return os.Getenv(providerVariable) == "kind" }

// LocalOnly leaves the test out under kind, for a reason that names what only
// the local provider has. It comes first in the test.
func LocalOnly(t *testing.T, reason string) {
	t.Helper()
	if onKind() {
		t.Skip("needs the local provider: " + reason)
	}
}

// Expose lets the controller and the API servers reach a server of the test, by
// its URL or its address on loopback. Clusters and NewRepo's servers need none.
func (f *Fleet) Expose(address string) {
	f.t.Helper()
	if strings.Contains(address, "://") {
		parsed, err := url.Parse(address)
		f.must(err)
		address = parsed.Host
	}
	withdraw, err := suite.provider.Expose(address)
	f.must(err)
	f.t.Cleanup(withdraw)
}

// checkProvider fails before anything is built, if the chosen provider cannot serve.
func checkProvider(ctx context.Context) error {
	switch name := os.Getenv(providerVariable); name {
	case "", "local":
		return nil
	case "kind":
		return kind.Check(ctx)
	default:
		return fmt.Errorf("%s is %q, but must be local or kind", providerVariable, name)
	}
}

func startProvider(ctx context.Context) (provider.Provider, error) {
	dir := filepath.Join(suite.dir, "clusters")
	if !onKind() {
		return provider.StartLocal(ctx, dir, binary())
	}
	p, err := kind.Start(ctx, Root, dir, binary())
	if err != nil {
		return nil, err
	}
	// Unlike child processes, containers would outlive an interrupted run.
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(interrupted, func() {
		stop()
		p.Close()
		os.Exit(1)
	})
	return p, nil
}

func provideCluster(ctx context.Context, name string, opts Options) (provider.Cluster, error) {
	if !opts.PublicCharts {
		return suite.provider.NewCluster(ctx, name, opts.Workloads)
	}
	p, ok := suite.provider.(*provider.Local)
	if !ok {
		return nil, fmt.Errorf("%s: PublicCharts needs the local provider", name)
	}
	return p.NewClusterWith(ctx, name, local.Options{Workloads: opts.Workloads, Large: true, NoWebhooks: true})
}
