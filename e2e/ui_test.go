//go:build browser

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/browser"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// cellLink selects a cell of the fleet's table.
func cellLink(app *harness.App, spoke *harness.Cluster) string {
	return fmt.Sprintf(`#grid a[href$='%s/clusters/%s']`, syncPath(app), spoke.Name)
}

// openLive loads a page, and returns a check that it has not been loaded again.
func openLive(tab *browser.Tab, url string) (wantSamePage func()) {
	tab.Open(url)
	tab.WaitText("#live", "Live")
	tab.Run("window.loadedOnce = true")
	return func() { tab.WaitTrue("window.loadedOnce") }
}

func TestUIFollowsAPushAndADrift(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"), throughCanary(f))
	first := app.WaitReady().Status.Revision
	app.EditWave(1, needsApproval)
	v := newViewer(t, f)
	v.grant("nave-view", "")
	url, _ := v.serve()
	tab := browser.Start(t)

	wantSamePage := openLive(tab, url+syncPath(app))
	tab.WaitText("#releases", "#1 "+first[:7])
	tab.Run(`getSelection().selectAllChildren(document.querySelector("#releases tbody code"))`)
	const markup = `<img src=x onerror="window.ran=1"><b>Go blue</b>`
	revision, err := app.Source.Repo.Push(t.Context(), markup+"\u202e", colour("blue"))
	if err != nil {
		t.Fatal(err)
	}
	app.Source.Revision = revision
	app.Source.Fetch()
	tab.WaitText("#releases", "#2 "+revision[:7]+" "+markup+"\ufffd") // The controller has replaced the override.
	tab.WaitText("#waves", "canary Passed", "production AwaitingApproval")
	tab.WaitTrue(fmt.Sprintf(`getSelection().toString() === %q && !window.ran && !document.querySelector("main img")`, first[:7]))

	command := "nave approve " + app.Name + " -n nave-system --release 2 --wave production"
	tab.WaitText("#tasks code", command)
	tab.Run(`document.querySelector("#tasks button").focus()`)
	tab.Press(kb.Enter)
	tab.WaitText("#said", "Copied")
	f.Nave(strings.Fields(command)[1:]...).OK()
	tab.WaitText("#waves", "production Passed")
	tab.WaitTrue(`!document.querySelector("#tasks")`)
	wantSamePage()

	app.WaitReady()
	wantSamePage = openLive(tab, url+syncPath(app)+"/clusters/"+f.Spokes[1].Name)
	tab.WaitText("#clean", "No errors")
	app.Object(f.Spokes[1], "ConfigMap", "settings").Patch("kubectl-edit", `{"data":{"colour":"green"}}`)
	tab.WaitText("#drift", "ConfigMap "+app.Namespace+"/settings", ".data.colour by kubectl-edit", "Repaired")
	wantSamePage()

	requests := f.Hub.RequestsBy(v.user())
	requests.Writes().WantNone(t)
	requests.Where(func(r harness.Request) bool { return r.Code == http.StatusForbidden }).WantNone(t)
	if lists := requests.Verb("list"); len(lists) != 8 {
		t.Errorf("want one list of each of eight kinds, whatever pages are opened, got:%s", lists)
	}
}

func TestUIFollowsAFailedWaveUnderTheKeyboard(t *testing.T) {
	f := harness.Shared(t)
	canary := f.Spokes[2] // It is last by name, so its failure reorders the rows.
	app := f.NewApp(harness.Files{"web.yaml": manifest.Deployment("web", "web:1")},
		harness.Rollout(v1alpha1.FailureHalt, harness.Wave("canary", canary), harness.Wave("production", f.Spokes[:2]...)))
	app.WaitReady()
	v := newViewer(t, f)
	v.grant("nave-view", "")
	url, _ := v.serve()
	tab := browser.Start(t)
	waitRows := func(names string) {
		tab.WaitTrue(fmt.Sprintf(`[...document.querySelectorAll("#grid tbody b")].map(b => b.textContent).join(" ") === %q`, names))
	}
	waitFocus := func(selector string) {
		tab.WaitTrue(fmt.Sprintf(`document.activeElement.matches(%q) && getComputedStyle(document.activeElement).outlineStyle === "solid"`, selector))
	}

	wantSamePage := openLive(tab, url+"/?sync="+app.Name)
	waitRows("spoke-1 spoke-2 spoke-3")
	tab.Press("/")
	waitFocus("#by-cluster")
	// Unlike a keyboard, the driver types a key even if the page has consumed it.
	tab.Press(kb.Backspace + "spoke" + kb.Tab + "env in (")
	tab.WaitText("#bad-filter", "The label selector is not valid")
	tab.Press("prod)")
	waitRows("spoke-2 spoke-3")
	tab.WaitTrue(`new URLSearchParams(location.search).get("labels") === "env in (prod)"`)
	waitFocus("#by-labels")

	// With so few rows, only a low table scrolls.
	tab.Run(`{ const low = new CSSStyleSheet(); low.replaceSync("#grid { max-height: 130px }"); document.adoptedStyleSheets = [low] }`)
	tab.Run(`document.querySelector("#grid thead a").focus()`)
	tab.Press(kb.ArrowDown + kb.ArrowDown)
	waitFocus(cellLink(app, canary))
	tab.Run(`document.querySelector("#grid").scrollTop = 10`)
	// A notice comes and goes above the table.
	idle := f.NewSource(colour("red"), func(s *v1alpha1.GitSource) { s.Spec.Suspend = true })
	tab.WaitText("#sources", idle.Name)
	f.Hub.Object("GitSource", idle.Namespace, idle.Name).Delete()
	tab.WaitTrue(fmt.Sprintf(`!document.body.textContent.includes(%q)`, idle.Name))
	app.Push(harness.Files{"web.yaml": manifest.Deployment("web", "broken:2") + "  progressDeadlineSeconds: 1\n"})
	tab.WaitText(cellLink(app, canary), "Stalled #2")
	tab.WaitText(cellLink(app, f.Spokes[1]), "Waiting #1")
	waitRows("spoke-3 spoke-2")
	tab.WaitTrue(`document.querySelector("#grid").scrollTop === 10`)
	waitFocus(cellLink(app, canary))
	wantSamePage()

	tab.Press(kb.Enter)
	tab.WaitText("#unhealthy", "Deployment "+app.Namespace+"/web")
	tab.Open(url + syncPath(app))
	tab.WaitText("#waves", "canary Failed 1 failed", "production Pending 2 waiting")
	tab.Run(`document.querySelector("#tallies .Stalled").click()`)
	tab.WaitTrue(`[...document.querySelectorAll("#cells tbody th")].map(th => th.textContent).join() === "spoke-3"`)
}

func TestUIShowsAPassedWaveThatFailsNowAndCommandsForItsContext(t *testing.T) {
	f := harness.Shared(t)
	canary := f.Spokes[0]
	app := newStaged(t, f, colour("red"), throughCanary(f))
	app.EditWave(1, needsApproval)
	v := newViewer(t, f)
	v.grant("nave-view", "")
	url, _ := v.serve("--context", "hub")
	tab := browser.Start(t)
	openLive(tab, url+syncPath(app.App))

	app.Push(onTrial("blue"))
	app.pass("blue", canary)
	tab.WaitText("#waves", "canary Passed", "production AwaitingApproval")
	tab.WaitText("#cells", "run: nave approve --context hub "+app.Name)
	f.Nave("approve", app.Name, "--yes").OK()
	app.pass("blue", f.Spokes[1:]...)
	tab.WaitText("#waves", "production Passed")

	app.fail("blue", canary)
	tab.WaitText("#waves", "canary Failing", "is failing now on "+canary.Name)
}

func TestUISaysWhatItCannotShowAndRecovers(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	app := team.newApp(colour("red"))
	app.WaitReady()
	v := newViewer(t, f)
	pointAt := newFront(t)
	url, process := v.serve("-n", team.name)
	front := pointAt(url)
	tab := browser.Start(t)
	tab.ExpectFailedLoads()
	cell := cellLink(app, team.spoke)

	wantSamePage := openLive(tab, front)
	tab.WaitText("main", "You may not read Syncs", v.user())
	v.grant("nave-tenant", team.name)
	tab.WaitText(cell, "Ready #1")
	tab.WaitText("#left-out", "SpokeClusters")

	v.proxy.Cut()
	tab.WaitText("#outage", "Lost the hub")
	app.Push(colour("blue"))
	app.WaitReady()
	tab.WaitText(cell, "Ready #1")
	v.proxy.Mend()
	tab.WaitText(cell, "Ready #2")
	tab.WaitText("#live", "Live")

	// A hub that hangs closes no connection.
	_, release := v.proxy.Hold(func(*http.Request) bool { return true })
	tab.WaitText("#outage", "the hub does not answer, and has not since")
	tab.WaitTrue(`!document.querySelector("#live") && !document.body.textContent.includes("context deadline")`)
	release()
	tab.WaitText("#live", "Live")

	// Another run has another token, and so refuses the page for as long as it has the port.
	second, _ := v.serve("-n", team.name)
	pointAt(second)
	tab.WaitText("#gone", "Disconnected from nave ui")
	app.Push(colour("green"))
	pointAt(url)
	tab.WaitText(cell, "Ready #3")
	tab.WaitTrue(`document.querySelector("#gone").hidden`)

	if err := process.Stop(); err != nil {
		t.Fatal(err)
	}
	tab.WaitText("#gone", "Disconnected from nave ui", "new URL")
	wantSamePage()
	openLive(tab, pointAt(second))
	tab.WaitText(cell, "Ready #3")
}
