package main

import "testing"

func TestDiffOfOneSyncTellsOfAConflictThatTheBaseHadToo(t *testing.T) {
	newCheckout(t, texts{
		"hub/clusters.yaml": clustersText(1), "hub/syncs.yaml": syncText("base", everywhere) + syncText("shop", everywhere),
		"base/a.yaml": mapText("a", "1"), "shop/a.yaml": mapText("a", "1"),
	})
	draft(t, texts{"shop/a.yaml": mapText("a", "2")})
	offline(t, "shop").prints(2, "belongs to Sync nave-system/base")
}
