package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestDiffFetchesNoChartThatAChangedSyncNamesWithoutTheFlag(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer server.Close()
	newCheckout(t, texts{
		"hub/clusters.yaml": clustersText(1), "hub/shop.yaml": syncText("shop", everywhere), "shop/a.yaml": mapText("a", "1"),
	})
	chart := fmt.Sprintf(", helm: {chart: {url: %q, name: shop, version: 1.0.0}}", server.URL)
	draft(t, texts{"hub/shop.yaml": syncText("shop", everywhere+chart)})

	offline(t).prints(2, "--allow-remote-host")
	if n := requests.Load(); n > 0 {
		t.Errorf("the server had %d requests, want none", n)
	}
	offline(t, "--allow-remote-host=127.0.0.1").prints(2, "404")
}
