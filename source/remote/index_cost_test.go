package remote

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// allocatedBy counts for the whole process, so its callers do not run in parallel.
func allocatedBy(run func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestIndexTakesMemoryInProportionToItsSize(t *testing.T) {
	const (
		top     = "apiVersion: v1\nentries:\n"
		shop    = top + "  shop:\n"
		jsonTop = `{"apiVersion": "v1", "entries": {"shop": [`
		one     = "  - {version: 1.0.0, urls: [shop.tgz]}\n"
	)
	repeat := strings.Repeat
	for name, c := range map[string]struct {
		text      string
		mebibytes int // that parsing may allocate, garbage included
		releases  int
		refusal   string
	}{
		"one key, repeated": {text: shop + one + "  - {" + repeat("a,", 2000) + "}\n", mebibytes: 4, releases: 1},
		"many keys":         {text: shop + one + "  - {" + numbered("k%d,", 30_000) + "}\n", mebibytes: 32, releases: 1},
		"a long line for the chart": {
			text: top + "  shop: #" + repeat("x", 100_000) + "\n" + repeat(one, 1000), mebibytes: 16, releases: 1000,
		},
		"merges between releases": {
			text: shop + "  - &a {urls: [" + repeat("x", 100) + "], digest: " + repeat("0", 64) + "}\n" +
				numbered("  - {<<: *a, version: 1.0.%d}\n", 2000),
			mebibytes: 16, releases: 2000,
		},
		"many empty releases": {text: shop + one + repeat("  -\n", 50_000), mebibytes: 32, releases: 1},
		"many URLs in JSON": {
			text: jsonTop + `{"version": "1", "urls": ["a"` + repeat(`,""`, 1<<20) + "]}]}}", mebibytes: 24, releases: 1,
		},
		"aliases that nobody reads": {
			text:      shop + one + "a: &a [x, x]\nb: &b [" + repeat("*a,", 1000) + "]\nc: [" + repeat("*b,", 1000) + "]",
			mebibytes: 4, releases: 1,
		},

		"too many releases in JSON": {
			text:      jsonTop + repeat("{},", 2<<20) + "{}]}}",
			mebibytes: 64, refusal: "more than 500000 charts and releases",
		},
		"too many values": {
			text:      shop + "  - a: [" + repeat("a,", 1<<20) + "]\n",
			mebibytes: 16, refusal: "more than 250000 values",
		},
		"too long a line": {
			text: shop + "  - version: " + repeat("1", 16<<20) + "\n", mebibytes: 1, refusal: "above 4 MiB",
		},
		"aliases of a long version": {
			text:      shop + "  - &a {urls: [a], version: " + repeat("1", 100_000) + "}\n" + repeat("  - *a\n", 1000),
			mebibytes: 8, refusal: "aliases",
		},
		"aliases of a chart": {
			text: top + "  shop: &a\n" + repeat(one, 500) + numbered("  c%d: *a\n", 500), mebibytes: 16, refusal: "aliases",
		},
		"a release that merges itself": {text: shop + "  - &a {<<: *a}\n", mebibytes: 1, refusal: "aliases"},
		"a long prefix for tags": {
			text:      "%TAG ! " + repeat("x", 100_000) + "\n---\n{apiVersion: v1, a: [" + repeat("!a b,", 1000) + "]}",
			mebibytes: 4, refusal: "%TAG",
		},
		"too many releases in YAML": {
			text: shop + repeat("  -\n", 2<<20), mebibytes: 256, refusal: "more than 500000 charts and releases",
		},
		"deep nesting": {text: shop + "  - a: " + repeat("[", 100_000), mebibytes: 64, refusal: "not the index"},
	} {
		t.Run(name, func(t *testing.T) {
			data := []byte(c.text)
			var got index
			var err error
			allocated := allocatedBy(func() { got, err = parseIndex(data) })
			t.Logf("%d KiB allocated %d KiB", len(data)>>10, allocated>>10)
			if allocated > c.mebibytes<<20 {
				t.Errorf("allocated %d MiB, want at most %d", allocated>>20, c.mebibytes)
			}
			if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got the error %v, want %q", err, c.refusal)
			}
			wantCount(t, "releases", len(got["shop"]), c.releases)
		})
	}
}
