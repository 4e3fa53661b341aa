package chart

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/discovery"

	"github.com/nave-gitops/nave/e2e/local"
)

func TestCapabilitiesAreWhatAClusterOfThatVersionServes(t *testing.T) {
	plane, err := local.Start(t.Context(), t.TempDir())
	must(t, err)
	defer plane.Close()
	cluster, err := plane.NewCluster(t.Context(), "spoke", local.Options{})
	must(t, err)
	client, err := discovery.NewDiscoveryClientForConfig(cluster.Config())
	must(t, err)
	version, err := client.ServerVersion()
	must(t, err)
	_, lists, err := client.ServerGroupsAndResources()
	must(t, err)

	var served []string
	for _, list := range lists {
		served = append(served, list.GroupVersion)
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				served = append(served, list.GroupVersion+"/"+resource.Kind)
			}
		}
	}
	slices.Sort(served)
	caps, err := capabilitiesOf(Release{KubeVersion: version.GitVersion}, Environment{})
	must(t, err)
	if diff := cmp.Diff(served, []string(caps.APIVersions)); diff != "" {
		t.Errorf("the APIs of %s (-cluster +chart):\n%s", version, diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
