package main

import (
	"fmt"
	"testing"

	"github.com/nave-gitops/nave/e2e/local/chartserver"
)

func TestDiffOfOneSyncRendersTheOthersOnlyIfTheyMatter(t *testing.T) {
	server := chartserver.StartRepository(chartserver.Options{})
	defer server.Close()
	_, err := server.Publish(map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: base, version: 1.0.0}", "templates/all.yaml": mapText("taken", "1"),
	})
	must(t, err)
	shop := texts{"shop/all.yaml": mapText("a", "1") + mapText("b", "1") + mapText("c", "1")}
	newCheckout(t, texts{
		"hub/clusters.yaml": clustersText(1), "base/.keep": "#", "other/all.yaml": mapText("other", "1"), "shop/all.yaml": shop["shop/all.yaml"],
		"hub/syncs.yaml": syncText("shop", everywhere) + syncText("other", everywhere) +
			syncText("base", everywhere+fmt.Sprintf(", helm: {chart: {url: %q, name: base, version: 1.0.0}}", server.URL())),
	})
	for _, c := range []struct {
		change          texts
		code, downloads int
		want            string
	}{
		{texts{"shop/all.yaml": mapText("a", "2") + mapText("b", "1") + mapText("c", "1")}, 1, 0, "data.key 1 to 2"},
		{texts{"shop/all.yaml": shop["shop/all.yaml"] + mapText("taken", "2")}, 2, 1, "belongs to Sync nave-system/base"},
		{texts{"shop/all.yaml": mapText("a", "1") + mapText("b", "1"), "other/c.yaml": mapText("c", "1")}, 1, 1, "moved from Sync shop"},
	} {
		draft(t, c.change)
		before := server.Downloads()
		offline(t, "shop", "--allow-remote-host=127.0.0.1").prints(c.code, c.want)
		if got := server.Downloads() - before; got != c.downloads {
			t.Errorf("for %q, got %d downloads, want %d", c.want, got, c.downloads)
		}
	}
}
