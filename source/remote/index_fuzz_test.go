package remote

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"testing"

	"go.yaml.in/yaml/v3"
)

// A decodedIndex is what a library makes of a whole index, without any limit.
type decodedIndex[URL any] struct {
	APIVersion string `json:"apiVersion" yaml:"apiVersion"`
	Entries    map[string][]struct {
		Version string `json:"version" yaml:"version"`
		URLs    []URL  `json:"urls"    yaml:"urls"`
		Digest  string `json:"digest"  yaml:"digest"`
	} `json:"entries" yaml:"entries"`
}

func (d decodedIndex[URL]) reduce(text func(URL) *string) index {
	i := index{}
	for name, listed := range d.Entries {
		for _, l := range listed {
			if l.Version != "" && len(l.URLs) > 0 && text(l.URLs[0]) != nil {
				i[name] = append(i[name], release{version: l.Version, url: *text(l.URLs[0]), digest: l.Digest})
			}
		}
	}
	return i
}

// maxComparedBytes keeps the libraries, whose cost has no bound, from stalling the fuzzer.
const maxComparedBytes = 4 << 10

// parseWithinBounds reports false if the index was refused for its cost, or is too long to compare.
func parseWithinBounds(t *testing.T, data []byte) (got index, compare bool) {
	t.Helper()
	var err error
	if allocated := allocatedBy(func() { got, err = parseIndex(data) }); allocated > 1<<20+4000*len(data) {
		t.Errorf("allocated %d bytes for a text of %d", allocated, len(data))
	}
	if err != nil && !errors.Is(err, errNoIndex) && !errors.Is(err, errIndexCostly) {
		t.Errorf("the error may quote the page: %v", err)
	}
	return got, !errors.Is(err, errIndexCostly) && len(data) <= maxComparedBytes
}

// FuzzYAMLIndex compares with the library's decoder, wherever the text is cut.
func FuzzYAMLIndex(f *testing.F) {
	const shop = "  shop:\n  - urls: [a.tgz]\n    version: 1.0.0\n  - urls:\n    - b.tgz\n    version: 1.10\n"
	for _, text := range []string{
		"apiVersion: v1\nentries:\n" + shop + "  db: []\ngenerated: now\n",
		"---\nentries:\n" + shop + "    digest: |\n      a\n\n      # b\napiVersion: v1\n",
		"apiVersion: v1\nentries:\n  a: &c\n  - &r {version: !!str 1, urls: [~, a]}\n  - {<<: [*r], digest: d}\n  b: *c\n",
		"apiVersion: v1\nentries:\n  <<: {shop: [{version: 2, urls: [c]}]}\n" + shop,
		"apiVersion: v1\nnote: '\nentries:\n" + shop + "'\n",
		"apiVersion: v1\n---\nentries:\n" + shop,
		"{apiVersion: v1, entries: {shop: [{version: 1, urls: [a]}]}}",
	} {
		f.Add([]byte(text))
	}
	// A document that ends inside a line is not noticed, and its next pieces are read too.
	hiddenEnd := regexp.MustCompile(`[\r\x{85}\x{2028}\x{2029}](---|\.\.\.|%)`)
	f.Fuzz(func(t *testing.T, data []byte) {
		got, compare := parseWithinBounds(t, data)
		var whole decodedIndex[string]
		if !compare || json.Valid(data) || yaml.Unmarshal(data, &whole) != nil || whole.APIVersion == "" {
			return
		}
		want := whole.reduce(func(url string) *string { return &url })
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
		if got, err := parseInPieces(data, 0); err == nil && !hiddenEnd.Match(data) && !reflect.DeepEqual(got, want) {
			t.Fatalf("in the smallest pieces, got %#v, want %#v", got, want)
		}
	})
}

// FuzzJSONIndex compares with encoding/json's decoding of the whole.
func FuzzJSONIndex(f *testing.F) {
	f.Add([]byte(`{"apiVersion": "v1", "entries": {"a": [{"version": "1", "urls": ["a", "b"], "digest": "d"}, null]}}`))
	f.Add([]byte(`{"x": [1, {}], "Entries": {"a": null, "\u0062": [{"VERSION": "1", "urls": [""]}]}, "apiversion": "v1"}`))
	f.Add([]byte(`{"apiVersion": "v1", "entries": {"a": [{"version": "1", "urls": ["a"]}], "a": [{"urls": [null]}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, compare := parseWithinBounds(t, data)
		var whole decodedIndex[*string]
		if !compare || json.Unmarshal(data, &whole) != nil || whole.APIVersion == "" {
			return
		}
		// A second "entries" that is null makes the library forget the first, which means nothing.
		if bytes.Count(bytes.ToLower(data), []byte("entries")) > 1 {
			return
		}
		if want := whole.reduce(func(url *string) *string { return url }); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
	})
}
