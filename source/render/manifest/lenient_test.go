package manifest_test

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/source/render/manifest"
)

func TestParseLenientReadsUpToTheFirstSyntaxError(t *testing.T) {
	const a, b = "kind: A\n", "kind: B\n"
	wide := func(ascii string) string { return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }
	for name, c := range map[string]struct{ text, want string }{
		"UTF-16":             {wide(a + "---\r\n" + b), "AB"},
		"joined files":       {"\uFEFF" + a + "\uFEFF---\n" + b, "AB"},
		"CR":                 {"kind: A\r---\rkind: B", "AB"},
		"a directive":        {"%YAML 1.2\n---\n" + a, "A"},
		"JSON lines":         {`{"kind": "A"}` + "\n" + `{"kind": "B"}`, "AB"},
		"a List":             {"kind: List\nitems: [&a {kind: A}, {<<: *a, kind: B}]", "AB"},
		"a blank first line": {a + "args:\n- |\n\n  x\n", "A"},
		"no mappings":        {"---\n---\n- op: add\n---\n" + b, "B"},
		"a repeated key":     {a + "x: 1\nx: 2\n---\n" + b, "AB"},
		"an endless loop":    {a + "x: &x [*x]\n---\n" + b, "B"},
		"a syntax error":     {a + "---\n@\n---\n" + b, "A"},
		"Latin-1":            {a + "---\n" + b + "x: \xe9\n", "A"},
		"no mark":            {wide(a)[2:], ""},
	} {
		var got strings.Builder
		for _, object := range manifest.ParseLenient([]byte(c.text)) {
			got.WriteString(object.GetKind())
		}
		if got.String() != c.want {
			t.Errorf("%s: got the kinds %q, want %q", name, &got, c.want)
		}
	}
}
