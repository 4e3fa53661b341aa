package e2e

import (
	"testing"

	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/provider"
)

// restorableCluster has an etcd of its own, since the suite's holds every other cluster.
func restorableCluster(t *testing.T, name string) (*provider.Local, provider.Cluster) {
	t.Helper()
	plane, err := provider.StartLocal(t.Context(), t.TempDir(), harness.Binary(t))
	must(t, err)
	t.Cleanup(plane.Close)
	cluster, err := plane.NewCluster(t.Context(), name, false)
	must(t, err)
	return plane, cluster
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
