package manifest

import (
	"bytes"
	"regexp"
	"sort"
	"strings"
)

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError places a parser's error. The parser names the start of the
// enclosing block, if anything, so this looks for the line that brings the error.
func syntaxError(text []byte, cause error) error {
	lines := bytes.SplitAfter(text, newline)
	last := sort.Search(len(lines)-1, func(i int) bool {
		_, err := parseYAML(bytes.Join(lines[:i+1], nil))
		return err != nil && err.Error() == cause.Error()
	})
	reason := parserPrefix.ReplaceAllString(cause.Error(), "")
	if strings.HasPrefix(reason, "unknown anchor") {
		// Its name may be a password that starts with a star.
		reason = "an alias has no anchor; quote a value that starts with *"
	}
	// The parser often stumbles a line or two after the cause.
	for i := max(0, last-2); i <= last; i++ {
		if slip := commonSlip(string(lines[i])); slip != "" {
			return errorAt(i+1, "invalid YAML: %s", slip)
		}
	}
	return errorAt(last+1, "invalid YAML: %s", reason)
}

// commonSlip names what editors, web pages and templates leave in a line.
func commonSlip(line string) string {
	switch content := strings.TrimLeft(line, " "); {
	case strings.HasPrefix(content, "\t"):
		return "a tab indents the line; use spaces"
	case strings.HasPrefix(content, "\u00A0"), strings.Contains(content, ":\u00A0"):
		return "a no-break space (U+00A0) stands for a space"
	case strings.HasPrefix(content, "```"):
		return "a Markdown code fence"
	case strings.HasPrefix(content, "//"):
		return "JSON has no comments, and those of YAML start with #"
	case strings.HasPrefix(content, "<<<<<<<"):
		return "a merge conflict marker"
	case strings.HasPrefix(content, "{{"):
		return "a template; render it before committing it"
	}
	return ""
}
