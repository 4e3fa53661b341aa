package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/local"
)

func TestGetStartedWorksOnTheDemo(t *testing.T) {
	harness.LocalOnly(t, "the demo starts local clusters of its own")
	t.Parallel()
	scratch := t.TempDir()
	binary, dir, output := filepath.Join(scratch, "demo"), filepath.Join(scratch, "the demo's files"), filepath.Join(scratch, "output")
	if err := harness.Build(t.Context(), "./e2e/demo", binary); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--dir", dir, "--nave", harness.Binary(t),
		"--config", filepath.Join(harness.Root, "config"), "--example", filepath.Join(harness.Root, "examples", "fleet"),
	}

	// A folder is emptied only if an earlier demo left it.
	if err := os.MkdirAll(filepath.Join(dir, "fleet", "stale"), 0o700); err != nil {
		t.Fatal(err)
	}
	harness.Run(t, binary, args...).Exits(1, "holds files that no demo made")
	if err := os.WriteFile(filepath.Join(dir, "demo.lock"), nil, 0o600); err != nil {
		t.Fatal(err)
	}

	demo, err := local.StartProcess(binary, args, nil, output)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(demo.Kill)
	guide := demoGuide(t, demo, output)
	harness.Run(t, binary, args...).Exits(1, "another demo is running")
	harness.Eventually(t, func() error { return demoShows(t.Context(), guide, "/syncs/nave-system/shop/clusters/us-1") })
	followTheChat(t, guide)
	followGetStarted(t, dir, guide)

	// Each server, and the controller, names the demo's folder in its arguments.
	if processes := harness.Run(t, "ps", "-A", "-ww", "-o", "args").OK().Stdout; strings.Count(processes, dir) < 10 {
		t.Fatalf("ps does not show the demo's processes:\n%s", processes)
	}
	if err := demo.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	<-demo.Done()
	if err := demo.Err(); err != nil {
		t.Error(err)
	}
	for process := range strings.Lines(harness.Run(t, "ps", "-A", "-ww", "-o", "args").OK().Stdout) {
		if strings.Contains(process, dir) {
			t.Errorf("still running: %s", process)
		}
	}
}

func followGetStarted(t *testing.T, dir, guide string) {
	t.Helper()
	page := readShipped(t, filepath.Join(harness.Root, "docs", "get-started.md"))
	onDemo, onOwnClusters, _ := strings.Cut(string(page), "## On your own clusters")
	steps := tutorialSteps(onDemo)
	user := learner{t: t, home: t.TempDir(), profile: steps[0].command}
	if err := os.Symlink(dir, filepath.Join(user.home, ".demo")); err != nil {
		t.Fatal(err)
	}
	printed := strings.Join(regexp.MustCompile(`(?m)^    .*$`).FindAllString(guide, -1), " &&")
	learner{t: t, home: user.home, profile: "true"}.follow(tutorialStep{printed, "... 3/3 ready"})
	user.follow(steps[1:]...)

	t.Log("Unlike nave wait, kubectl asks for no fetch, so only the webhook can bring this push.")
	user.follow(
		tutorialStep{"git rm -q platform/batch.yaml && git commit -qm Drop && git push -q", ""},
		tutorialStep{"kubectl --context eu-1 get priorityclass batch --ignore-not-found", ""},
	)

	t.Log("Without its Syncs and clusters, the demo's hub stands in for a new one.")
	user.follow(tutorialStep{`(set -e
		for sync in hub checkout shop platform; do nave delete $sync --orphan --yes; done
		kubectl delete gitsource fleet checkout
		for cluster in hub dev-1 eu-1 us-1; do nave leave $cluster --yes; done)`, "..."})
	user.follow(tutorialSteps(onOwnClusters)...)
}

// demoGuide waits until the demo has started, and returns what it printed.
func demoGuide(t *testing.T, demo *local.Process, output string) string {
	t.Helper()
	for tick, limit := time.Tick(200*time.Millisecond), time.After(10*time.Minute); ; {
		text, err := os.ReadFile(output)
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(string(text), "Press Ctrl-C to stop.\n") {
			return string(text)
		}
		select {
		case <-demo.Done():
			t.Fatalf("the demo ended: %s", demo.Tail())
		case <-limit:
			t.Fatalf("the demo printed no guide: %s", demo.Tail())
		case <-tick:
		}
	}
}

// demoShows fails unless the web view that the guide names holds a text.
func demoShows(ctx context.Context, guide, text string) error {
	_, rest, _ := strings.Cut(guide, "\nOpen ")
	url, _, _ := strings.Cut(rest, " ")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && !strings.Contains(string(page), text) {
		err = fmt.Errorf("%s lacks %q:\n%s", url, text, page)
	}
	return err
}
