package e2e

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// followTheChat plays the demo's story for teams, with nothing but its pages.
func followTheChat(t *testing.T, guide string) {
	t.Helper()
	chat := harness.Console{URL: regexp.MustCompile(`chat is at (\S+)/`).FindStringSubmatch(guide)[1], Client: http.DefaultClient, T: t}
	push := func(version string) {
		chat.Do(http.MethodPost, "/push", url.Values{"version": {version}}, nil).Want(http.StatusOK)
	}
	const failed = "checkout: release 2 has failed in the wave canary, and is rolled back"

	push("faulty")
	message := chat.Wait("/", failed, "Read orders from their new table", "measured HTTP 500")
	message.Follow("Open in Nave", "dev-1", "RolledBack", "rollback of #2").Follow("Logs from before", `500 relation "orders" does not exist`)

	push("fixed")
	message = chat.Wait("/", "checkout: release 3 waits for approval")
	message.Follow("Open in Nave", "Approve release 3").Follow("Approve", "Let release 3").Confirm().Want(http.StatusOK)
	if text := chat.Wait("/", "checkout: recovered, with release 3 on 3 clusters").Text(); strings.Count(text, "nave-system/checkout:") != 3 {
		t.Errorf("want one message each for the rollback, the approval and the recovery:\n%s", text)
	}
}
