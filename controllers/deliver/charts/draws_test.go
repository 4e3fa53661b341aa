package charts

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nave-gitops/nave/source/render/answers"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestDrawsAreReadFromWhatAFieldHeld(t *testing.T) {
	const key = "-----BEGIN KEY-----\nnew\n-----END KEY-----\n"
	draws := answers.Draws{"a": {Values: []string{"Aaaa1111"}}, "b": {Values: []string{"Bbbb2222"}}, "n": {Values: []string{"7"}}, "key": {Values: []string{key}}}
	// In a template, <site> stands for its draw.
	fill := func(template string, change func(string) string) string {
		for site, draw := range draws {
			template = strings.ReplaceAll(template, "<"+site+">", change(draw.Values[0]))
		}
		return template
	}
	for name, c := range map[string]struct {
		template, earlier string
		encodings         int
		want              map[string]string
	}{
		"whole":                {"<a>", "old", 0, map[string]string{"a": "old"}},
		"encoded twice":        {"<a>", "old", 2, map[string]string{"a": "old"}},
		"two in a line":        {"db://<a>:<b>@host", "db://one:two@host", 1, map[string]string{"a": "one", "b": "two"}},
		"side by side":         {"<a><b>", "12345678rest", 0, map[string]string{"a": "12345678", "b": "rest"}},
		"another line changes": {"level=2\npassword=<a>\n", "level=1\nmore=1\npassword=old\n", 1, map[string]string{"a": "old"}},
		"its line changes":     {"url=new/?password=<a>&x=2", "url=before/?password=old&x=1", 0, map[string]string{"a": "old"}},
		"a digit by chance":    {"port=7 id=<n>", "port=7 id=3", 0, map[string]string{"n": "3"}},
		"a key":                {"<key>", strings.Replace(key, "new", "old", 1), 1, map[string]string{"key": strings.Replace(key, "new", "old", 1)}},
		"a new line":           {"level=1\npassword=<a>", "level=1\n", 0, map[string]string{}},
		"two places fit":       {"x: 1\npassword=<a>", "password=one\npassword=two", 0, map[string]string{}},
		"empty before":         {"<a>", "", 0, map[string]string{}},
	} {
		text, altered, earlier := fill(c.template, func(s string) string { return s }), fill(c.template, answers.Altered), c.earlier
		for range c.encodings {
			text, altered, earlier = encoded(text), encoded(altered), encoded(earlier)
		}
		found := map[string]string{}
		readDraws(difference{value: text, other: altered}, []string{earlier}, draws, found)
		if diff := cmp.Diff(c.want, found); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestATemplateThatGainsOrLosesADrawIsInDoubt(t *testing.T) {
	site := func(template string, n int) string { return answers.Site("release", template, "randAlpha", n) }
	before := []string{site("same", 1), site("gains", 1), site("loses", 1), site("loses", 2)}
	used := []string{site("same", 1), site("gains", 1), site("gains", 2), site("loses", 1), site("new", 1)}
	want := slices.Clone(used[1:])
	if diff := cmp.Diff(want, uncertainSites(used, before)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
