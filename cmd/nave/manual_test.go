package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// shownCommand matches a command at the start of a line of a script, or in backquotes, up to where the shell takes over.
var shownCommand = regexp.MustCompile("(?m)(?:^ *(?:\\$ )?|&& |`)nave ([a-z]+)([^`#|>\n]*)")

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
