package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAStalePageFailsTheCheckUntilItIsWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte("# Title\n\n"+marker+"\nold\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if update(path, []byte("new"), true) == nil {
		t.Error("a stale page passes the check")
	}
	for _, check := range []bool{false, true} {
		if err := update(path, []byte("new"), check); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != "# Title\n\n"+marker+"\nnew\n" {
		t.Errorf("the page is now %q", got)
	}
}
