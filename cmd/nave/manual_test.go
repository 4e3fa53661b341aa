package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// shownCommand matches a command at the start of a line of a script, or in backquotes, up to where the shell takes over.
var shownCommand = regexp.MustCompile("(?m)(?:^ *(?:\\$ )?|&& |`)nave ([a-z]+)([^`#|>\n]*)")

// shownFlag matches a flag that stands alone in backquotes.
var shownFlag = regexp.MustCompile("`--([a-z-]+)[^`]*`")

func TestTheManualShowsOnlyCommandsAndFlagsThatExist(t *testing.T) {
	var pages []string
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../../docs/*/*.md"} {
		matches, _ := filepath.Glob(pattern)
		pages = append(pages, matches...)
	}
	root, checked := newRootCommand(), 0
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, shown := range shownFlag.FindAllStringSubmatch(string(text), -1) {
			takes := func(cmd *cobra.Command) bool { return cmd.Flags().Lookup(shown[1]) != nil }
			// The example of an extension has flags of its own.
			if !slices.ContainsFunc(root.Commands(), takes) && filepath.Base(page) != "extensions.md" {
				t.Errorf("%s shows --%s, which no command takes", page, shown[1])
			}
		}
		for _, shown := range shownCommand.FindAllStringSubmatch(string(text), -1) {
			checked++
			cmd, _, err := root.Find(shown[1:2])
			if err != nil {
				t.Errorf("%s shows nave %s, which is no command", page, shown[1])
				continue
			}
			for word := range strings.FieldsSeq(shown[2]) {
				name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
				known := cmd.Flags().Lookup(name) != nil || len(name) == 1 && cmd.Flags().ShorthandLookup(name) != nil
				if strings.HasPrefix(word, "-") && name != "" && !known {
					t.Errorf("%s shows nave %s with %s, which it does not take", page, shown[1], word)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("found no command in the manual")
	}
}
