package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/nave-gitops/nave/e2e/bench/internal/sim"
	"github.com/nave-gitops/nave/e2e/local"
)

const (
	pageSyncs, openPages = 200, 50
	pageTarget           = 2 * time.Second
)

var uiAddress = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+/`)

// page measures the fleet's page in Chromium, with the real `nave ui` on a simulated hub.
func (b *bench) page(ctx context.Context) (*table, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	hub := &sim.Hub{Clusters: b.clusters, Syncs: pageSyncs, Failures: make(chan int)}
	server := httptest.NewServer(hub)
	defer server.Close()
	began := time.Now()
	ui, url, err := b.startUI(ctx, server.URL)
	if err != nil {
		return nil, err
	}
	defer ui.Kill()
	// The watch of Interventions is the last. No page is asked for before, so that the first finds nothing worked out.
	if err := await(ctx, "the watches of nave ui", func(context.Context) (bool, error) { return hub.Watches.Load() == 8, ui.Err() }); err != nil {
		return nil, err
	}
	t := newTable(fmt.Sprintf("The fleet's page, with %d Syncs on each of %d clusters (simulated hub)", pageSyncs, b.clusters), "Nave")
	t.show("From the start of nave ui until it has read the hub", span(time.Since(began)))
	return t, measurePage(ctx, t, hub, url)
}

func (b *bench) startUI(ctx context.Context, hub string) (_ *local.Process, url string, _ error) {
	log := filepath.Join(b.dir, "ui.log")
	ui, err := local.StartProcess(b.nave, []string{"ui", "-A", "--address", "127.0.0.1:0", "--server", hub}, []string{"KUBECONFIG=" + os.DevNull}, log)
	if err != nil {
		return nil, "", err
	}
	err = await(ctx, "the address of nave ui", func(context.Context) (bool, error) {
		text, err := os.ReadFile(log)
		url = string(uiAddress.Find(text))
		return url != "", errors.Join(err, ui.Err())
	})
	if err != nil {
		ui.Kill()
	}
	return ui, url, err
}

func measurePage(ctx context.Context, t *table, hub *sim.Hub, url string) error {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")),
		chromedp.WindowSize(1366, 768), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, free := chromedp.NewExecAllocator(ctx, options...)
	defer free()
	tab, closeTab := chromedp.NewContext(allocator)
	defer closeTab()
	if err := chromedp.Do(tab); err != nil {
		return fmt.Errorf("start Chromium: %w", err)
	}
	// drawn times a step until the table has been laid out with a cluster in its first row.
	drawn := func(measure, first string, step func() error) error {
		began := time.Now()
		shows := fmt.Sprintf(`(row => row?.dataset.key === %q && row.offsetHeight > 0)(document.querySelector("#grid tbody tr"))`, first)
		err := cmp.Or(step(), await(tab, "the table", func(ctx context.Context) (bool, error) { return chromedp.Run(ctx, chromedp.Evaluate[bool](shows)) }))
		took := time.Since(began)
		t.show(measure, span(took))
		t.want(took < pageTarget, "under %s", pageTarget)
		return err
	}
	open := func(query string) func() error {
		return func() error { return chromedp.Do(tab, chromedp.Navigate(url+query)) }
	}
	last := sim.ClusterName(hub.Clusters - 1)
	if err := errors.Join(
		drawn("The first page that anybody opens", sim.ClusterName(0), open("")),
		drawn("A filtered page", last, open("?cluster="+last)),
		drawn("The whole page again", sim.ClusterName(0), open("")),
	); err != nil {
		return err
	}
	hub.Failures <- hub.Clusters - 1
	began, watches := time.Now(), hub.Watches.Load()
	if err := await(tab, "the failure", func(ctx context.Context) (bool, error) {
		return chromedp.Run(ctx, chromedp.Evaluate[bool](`document.querySelector("#grid td.Failed") !== null`))
	}); err != nil {
		return err
	}
	t.show("From a cluster's failure until the open page shows it", span(time.Since(began)))
	if err := openStreams(ctx, url); err != nil {
		return err
	}
	t.show(fmt.Sprintf("Watches that %d open pages add", openPages), fmt.Sprint(hub.Watches.Load()-watches))
	t.want(hub.Watches.Load() == watches, "none")
	return nil
}

// openStreams returns once that many pages are live at the same time.
func openStreams(ctx context.Context, url string) error {
	for range openPages {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		request.Header.Set("Accept", "text/event-stream")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if start, err := io.ReadAll(io.LimitReader(response.Body, 6)); err != nil || !strings.HasPrefix(string(start), "data:") {
			return errors.Join(err, fmt.Errorf("a page's stream begins with %q", start))
		}
	}
	return nil
}
