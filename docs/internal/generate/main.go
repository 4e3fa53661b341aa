// Command generate writes the parts of the manual that come from the code. It runs in the repository's root.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
)

// A page keeps the text that stands before this line. All after it is generated.
const marker = "<!-- What follows is written by \"make generate\". Edit the code that it comes from. -->\n"

var pages = map[string]func() ([]byte, error){
	"docs/reference/annotations.md": annotationReference,
	"docs/reference/api.md":         apiReference,
	"docs/reference/commands.md":    commandReference,
	"docs/reference/metrics.md":     metricReference,
	"docs/troubleshooting.md":       reasonReference,
}

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a page is out of date")
	flag.Parse()
	var failures error
	for path, generate := range pages {
		text, err := generate()
		if err == nil {
			err = update(path, text, *check)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", path, err))
		}
	}
	if failures != nil {
		fmt.Fprintln(os.Stderr, failures)
		os.Exit(1)
	}
}

func update(path string, generated []byte, check bool) error {
	was, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	written, _, found := bytes.Cut(was, []byte(marker))
	now := slices.Concat(written, []byte(marker+"\n"), bytes.TrimSpace(generated), []byte("\n"))
	switch {
	case !found:
		return fmt.Errorf("it lacks the line %s", marker)
	case bytes.Equal(was, now):
		return nil
	case check:
		return errors.New("it is out of date: run make generate")
	}
	return os.WriteFile(path, now, 0o644)
}
