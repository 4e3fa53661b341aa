//go:build browser

package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/nave-gitops/nave/e2e/internal/browser"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestUIKeepsAFilterOverBack(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"))
	app.WaitReady()
	page, tab := f.StartConsole(t).URL+"/?sync="+app.Name, browser.Start(t)
	waitShows := func(typed, rows string) {
		t.Helper()
		tab.WaitTrue(fmt.Sprintf(`document.querySelector("#by-cluster")?.value === %q &&
			[...document.querySelectorAll("#grid tbody b")].map(b => b.textContent).join(" ") === %q`, typed, rows))
	}
	const all = "spoke-1 spoke-2 spoke-3"

	openLive(tab, page)
	waitShows("", all)
	t.Log("The link is followed before the filter has been applied.")
	tab.Run(fmt.Sprintf(`{ const input = document.querySelector("#by-cluster"); input.value = "e-2";
		input.dispatchEvent(new Event("input", {bubbles: true})); document.querySelector(%q).click() }`, cellLink(app, f.Spokes[1])))
	tab.WaitText("h1", "spoke-2")
	tab.Run("history.back()")
	waitShows("e-2", "spoke-2")

	t.Log("The skip link is no step in the history, and Back leaves address, form and table in agreement.")
	openLive(tab, page+"&page=1")
	tab.Press(kb.Tab + kb.Enter)
	tab.WaitTrue(`document.activeElement.id === "main" && location.hash === ""`)
	tab.Run(`document.querySelector("#by-cluster").focus()`)
	tab.Press("e-3")
	waitShows("e-3", "spoke-3")
	tab.Run("history.back()")
	waitShows("", all)
	tab.Run("history.forward()")
	waitShows("e-3", "spoke-3")
}

func TestUIFitsAPhoneAndShowsRepairedDrift(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(harness.Files{"a.yaml": manifest.ConfigMap("a", "kept", "1", "lost", "1"), "web.yaml": manifest.Deployment("web", "web:1")}, throughCanary(f))
	app.WaitReady()
	app.EditWave(1, needsApproval)
	app.Push(colour("blue"))
	app.Object(f.Spokes[1], "ConfigMap", "a").Patch("kubectl-edit", `{"data": {"lost": null}}`)
	url, tab := f.StartConsole(t).URL, browser.Start(t)
	tab.Resize(360, 740)

	openLive(tab, url+"/?sync="+app.Name)
	tab.WaitText(cellLink(app, f.Spokes[1]), "drift repaired")
	tab.WaitText("#tasks", "(2 clusters: spoke-2, spoke-3)")
	cell := cellPath(app, f.Spokes[1])
	for path, words := range map[string]string{
		"/?sync=" + app.Name:               "Drift repaired",
		syncPath(app):                      "Last events",
		syncPath(app) + "/releases/2":      "Not reached",
		syncPath(app) + "/difference":      "Create ConfigMap",
		syncPath(app) + "/actions/approve": "What will happen",
		syncPath(app) + "/actions/pause":   "What will happen",
		cell:                               ".data.lost by somebody unknown: Kubernetes records no manager",
		cell + "/objects":                  "Pod " + app.Namespace,
		cell + "/object?group=apps&kind=Deployment&name=web&namespace=" + app.Namespace: "Live manifest",
	} {
		tab.Open(url + path)
		tab.WaitText("main", words)
		// Nothing sticks out sideways, and no part of the page is squeezed out of sight.
		tab.WaitTrue(`document.documentElement.scrollWidth <= 360 && [...document.querySelectorAll("#grid, #tasks p")].every(e => e.offsetWidth > 200 && e.offsetHeight > 10)`)
	}
}
