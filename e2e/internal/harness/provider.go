package harness

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/kind"
	"github.com/nave-gitops/nave/e2e/local"
)

const providerVariable = "NAVE_E2E_PROVIDER"

func onKind() bool { return os.Getenv(providerVariable) == "kind" }

// isSmall says that the suite must keep to a hub and two spokes, which fit a hosted runner as kind clusters.
func isSmall() bool { return os.Getenv("NAVE_E2E_SMALL") != "" }

func sharedSpokes() int {
	if isSmall() {
		return 2
	}
	return 3
}

func skipIfSmall(t *testing.T) {
	t.Helper()
	if isSmall() {
		t.Skip("is not part of the small form")
	}
}

// LocalOnly leaves the test out under kind, for a reason that names what only
// the local provider has. It comes first in the test.
func LocalOnly(t *testing.T, reason string) {
	t.Helper()
	skipIfSmall(t)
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

// DefaultProvider starts local clusters, or kind if NAVE_E2E_PROVIDER says so.
func DefaultProvider(ctx context.Context, dir, nave string) (provider.Provider, error) {
	if !onKind() {
		return provider.StartLocal(ctx, dir, nave)
	}
	p, err := kind.Start(ctx, Root, dir, nave)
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
	if !opts.PublicCharts && opts.TokenCap == 0 && opts.trusts == nil {
		return suite.provider.NewCluster(ctx, name, opts.Workloads)
	}
	p, ok := suite.provider.(*provider.Local)
	if !ok {
		return nil, fmt.Errorf("%s: its options need the local provider", name)
	}
	return p.NewClusterWith(ctx, name, local.Options{
		Workloads: opts.Workloads, Large: opts.PublicCharts, NoWebhooks: opts.PublicCharts, TokenCap: opts.TokenCap, Trusts: opts.trusts, Audience: opts.audience,
	})
}
