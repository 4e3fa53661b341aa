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

// shown returns the matches of a pattern in the manual, by page.
func shown(t *testing.T, pattern *regexp.Regexp) map[string][][]string {
	t.Helper()
	found := map[string][][]string{}
	for _, glob := range []string{"../../*.md", "../../docs/*.md", "../../docs/*/*.md"} {
		pages, _ := filepath.Glob(glob)
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			if matches := pattern.FindAllStringSubmatch(string(text), -1); matches != nil {
				found[page] = matches
			}
		}
	}
	if len(found) == 0 {
		t.Fatalf("nothing in the manual matches %s", pattern)
	}
	return found
}

func TestTheManualShowsOnlyFlagsThatExist(t *testing.T) {
	commands := newRootCommand().Commands()
	for page, flags := range shown(t, shownFlag) {
		for _, flag := range flags {
			takes := func(cmd *cobra.Command) bool { return cmd.Flags().Lookup(flag[1]) != nil }
			// The example of an extension has flags of its own.
			if !slices.ContainsFunc(commands, takes) && filepath.Base(page) != "extensions.md" {
				t.Errorf("%s shows --%s, which no command takes", page, flag[1])
			}
		}
	}
}

func TestTheManualShowsOnlyCommandsThatExistWithTheirOwnFlags(t *testing.T) {
	root := newRootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for page, lines := range shown(t, shownCommand) {
		for _, line := range lines {
			cmd, _, err := root.Find(strings.Fields(line[1] + line[2]))
			if err != nil {
				t.Errorf("%s shows nave %s, which is no command", page, line[1])
				continue
			}
			for word := range strings.FieldsSeq(line[2]) {
				if word == "--" && cmd.Name() == "install" {
					cmd = newRunCommand() // The rest are the controller's.
				}
				name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
				known := cmd.Flags().Lookup(name) != nil || len(name) == 1 && cmd.Flags().ShorthandLookup(name) != nil
				if strings.HasPrefix(word, "-") && name != "" && !known {
					t.Errorf("%s shows nave %s with %s, which it does not take", page, line[1], word)
				}
			}
		}
	}
}
