package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/nave-gitops/nave/e2e/local"
)

var uiAddress = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+/`)

// startUI runs `nave ui` on a free port, and returns its URL. Only this user can read
// the file that the URL, with its token, is printed to.
func (d *demo) startUI(ctx context.Context) (*local.Process, string, error) {
	log := d.path("ui.log")
	ui, err := local.StartProcess(d.path("bin", "nave"), []string{"ui", "--address", "127.0.0.1:0"}, d.kubeEnv(), log)
	if err != nil {
		return nil, "", err
	}
	for tick := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			ui.Kill()
			return nil, "", ctx.Err()
		case <-ui.Done():
			return nil, "", fmt.Errorf("nave ui has ended: %s", ui.Tail())
		case <-tick:
		}
		if text, err := os.ReadFile(log); err == nil && uiAddress.Match(text) {
			return ui, string(uiAddress.Find(text)), nil
		}
	}
}
