package remote

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestIndexIsReadInAnyStyle(t *testing.T) {
	const asHelmWrites = `apiVersion: v1
entries:
  db:
  - annotations:
      changes: |
        - version: 9.9.9

        entries:
    dependencies:
    - name: common
      version: 2.x
    description: A description that is
      folded
    digest: abc
    urls:
    - db-1.10.tgz
    - mirror.tgz
    version: 1.10
# A comment.
  - urls: []
    version: 0.1.0
  - null
  empty: []
  "shop":
  - urls:
    - shop.tgz
    version: 2.0.0
  -
    urls: [shop.tgz]
    version: 1.0.0
generated: "2026-01-01T00:00:00Z"
`
	want := index{"db": {{"1.10", "db-1.10.tgz", "abc"}}, "shop": {{"2.0.0", "shop.tgz", ""}, {"1.0.0", "shop.tgz", ""}}}
	for style, c := range map[string]struct {
		text     string
		inPieces bool
	}{
		"Helm's":   {asHelmWrites, true},
		"CRLF":     {strings.ReplaceAll(asHelmWrites, "\n", "\r\n"), true},
		"indented": {"---\nentries:\n    db:\n        - {version: '1.10', urls: [db-1.10.tgz], digest: abc}\n    shop:\n        - {version: 2.0.0, urls: [shop.tgz]}\n        - {version: 1.0.0, urls: [shop.tgz]}\napiVersion: v1", true},
		"aliases":  {strings.NewReplacer("- urls:\n", "- urls: &u\n", "[shop.tgz]", "*u").Replace(asHelmWrites), false},
		"JSON": {`{"apiVersion": "v1", "entries": {"db": [{"version": "1.10", "urls": ["db-1.10.tgz"], "digest": "abc"}],
			"shop": [{"version": "2.0.0", "urls": ["shop.tgz"]}, {"version": "1.0.0", "urls": ["shop.tgz"]}]}}`, false},
	} {
		if got, err := parseIndex([]byte(c.text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", style, got, err)
		}
		got, err := parseInPieces([]byte(c.text), 0)
		if (err == nil) != c.inPieces || c.inPieces && !reflect.DeepEqual(got, want) {
			t.Errorf("%s: in pieces, got %v, %v", style, got, err)
		}
	}
}

func TestLargeIndexIsReducedToItsReleases(t *testing.T) {
	const releases = 5000
	text := []byte("apiVersion: v1\nentries:\n  shop:\n")
	for i := range releases {
		text = fmt.Appendf(text, "  - description: %s\n    urls:\n    - shop.tgz\n    version: 1.0.%d\n", strings.Repeat("x", maxParsedBytes/releases), i)
	}
	got, err := parseIndex(text)
	if err != nil {
		t.Fatal(err)
	}
	wantCount(t, "releases", len(got["shop"]), releases)
	if got.size() > int64(len(text)/10) {
		t.Errorf("%d bytes are kept of %d", got.size(), len(text))
	}
}

func TestPageThatIsNoIndexIsRefused(t *testing.T) {
	for _, text := range []string{"", "<html>Sign in</html>", `{"error": "no"}`, "apiVersion: v1\nentries:\n  shop: [\n", "apiVersion: v1\nentries:\n- a\n"} {
		if _, err := parseIndex([]byte(text)); !errors.Is(err, errNoIndex) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
