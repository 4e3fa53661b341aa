//go:build browser

// Package browser drives headless Chromium for a test. As in the harness, every
// method fails the test rather than return an error. So does anything that a page
// writes to the console, which is where violations of its content policy go.
package browser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// patience ends an action that will never finish. It asserts nothing about speed.
const patience = 3 * time.Minute

// Tab is the one tab of a browser that ends with the test.
type Tab struct {
	t            *testing.T
	ctx          context.Context
	loadsMayFail atomic.Bool
}

// Start runs the browser that $CHROMIUM names, or else chromium, at laptop size. The pages of
// foreign origins may write to the console.
func Start(t *testing.T, foreign ...string) *Tab {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("install Chromium, or set CHROMIUM: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1366, 768), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // As root it does not start with one.
		chromedp.IgnoreCertErrors,                      // The servers of a test make their own.
		// These keep its own business on this machine.
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	allocator, free := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(free)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start %s: %v", path, err)
	}

	tab := &Tab{t: t, ctx: ctx}
	console, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range console {
			if err != nil {
				return
			}
			own := !slices.ContainsFunc(foreign, func(origin string) bool { return strings.HasPrefix(message.URL, origin+"/") })
			if own && (message.Source != "network" || !tab.loadsMayFail.Load()) {
				t.Errorf("the console says: %s: %s (%s)", message.Type, message.Text, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-done
	})
	return tab
}

// ExpectFailedLoads lets the console report requests that fail, from now on.
func (tab *Tab) ExpectFailedLoads() { tab.loadsMayFail.Store(true) }

func run[T any](tab *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (tab *Tab) do(action chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	if _, err := run(tab, action); err != nil {
		tab.t.Fatal(err)
	}
}

// Open loads a page.
func (tab *Tab) Open(url string) {
	tab.t.Helper()
	tab.do(chromedp.Navigate(url))
}

// Press types keys into whatever has the focus.
func (tab *Tab) Press(keys string) {
	tab.t.Helper()
	tab.do(chromedp.KeyEvent(keys))
}

// Click waits for an element, and activates it.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.WaitTrue(fmt.Sprintf("document.readyState === 'complete' && document.querySelector(%q)", selector))
	tab.Run(fmt.Sprintf("document.querySelector(%q).click()", selector))
}

// Resize gives the page a window of another size.
func (tab *Tab) Resize(width, height int64) {
	tab.t.Helper()
	tab.do(chromedp.EmulateViewport(width, height))
}

// Cookie returns the value of one that the page's site has set, also if scripts may not read it.
func (tab *Tab) Cookie(name string) string {
	tab.t.Helper()
	all, err := chromedp.Call(tab.ctx, network.GetCookies, network.GetCookiesParams{})
	if err != nil {
		tab.t.Fatal(err)
	}
	for _, cookie := range all.Cookies {
		if cookie.Name == name {
			return cookie.Value
		}
	}
	tab.t.Fatalf("there is no cookie %s", name)
	return ""
}

// Run runs JavaScript in the page.
func (tab *Tab) Run(script string) {
	tab.t.Helper()
	if _, err := run(tab, chromedp.Evaluate[bool](script+"; true")); err != nil {
		tab.t.Fatalf("%s: %v", script, err)
	}
}

// WaitTrue waits until a JavaScript expression is true.
func (tab *Tab) WaitTrue(expression string) {
	tab.t.Helper()
	harness.Eventually(tab.t, func() error {
		ok, err := run(tab, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if err == nil && !ok {
			err = fmt.Errorf("%s is false on a page that says:\n%s", expression, tab.text("body"))
		}
		return err
	})
}

// WaitText waits until the visible elements that a selector finds say all of the words.
func (tab *Tab) WaitText(selector string, words ...string) {
	tab.t.Helper()
	harness.Eventually(tab.t, func() error {
		text := tab.text(selector)
		for _, word := range words {
			if !strings.Contains(text, word) {
				return fmt.Errorf("%s lacks %q on a page that says:\n%s", selector, word, tab.text("body"))
			}
		}
		return nil
	})
}

// text is empty between two pages.
func (tab *Tab) text(selector string) string {
	text, _ := run(tab, chromedp.Evaluate[string](fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join(" ").replace(/\s+/g, " ")`, selector)))
	return text
}
