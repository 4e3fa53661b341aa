package inventory

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// formatOne is a sample that must never change: spokes hold such inventories.
func formatOne(tb testing.TB) (packed, plain []byte) {
	tb.Helper()
	packed, err := os.ReadFile("testdata/format-1.json.gz")
	if err != nil {
		tb.Fatal(err)
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		plain, err = io.ReadAll(r)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return packed, plain
}

func gzipped(tb testing.TB, plain string) []byte {
	tb.Helper()
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
	if err != nil {
		tb.Fatal(err)
	}
	if _, err := io.WriteString(w, plain); err != nil || w.Close() != nil {
		tb.Fatal("cannot compress: ", err)
	}
	return packed.Bytes()
}

func TestFormatOneOpensWhole(t *testing.T) {
	want := Inventory{
		Header: Header{
			Owner: "default/nave-system/shop", Cluster: "cluster-uid", Tenant: true,
			Target: "target-uid", Generation: 7, Content: "0123456789abcdef", Whole: 3, Kustomized: true,
		},
		Entries: map[v1alpha1.ObjectRef]Entry{
			{Kind: "ConfigMap", Namespace: "shop", Name: "written-ahead"}: {Version: "v1"},
			{Group: "batch", Kind: "Job", Namespace: "shop", Name: "migrate"}: {
				Version: "v1", UID: "job-uid", Digest: "d1", Fingerprint: "f1", Prune: "keep", Outcome: Complete,
			},
			{Kind: "Namespace", Name: "common"}: {Version: "v1", UID: "common-uid", Digest: "d2", Shared: true},
			{Kind: "Namespace", Name: "old"}:    {Version: "v1", UID: "old-uid", Fingerprint: "f3", Prune: "allow", Adopted: true, Approved: true},
		},
	}
	packed, _ := formatOne(t)
	got, err := decode(packed)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestADamagedInventoryIsAnError(t *testing.T) {
	packed, _ := formatOne(t)
	flipped := bytes.Clone(packed)
	flipped[len(flipped)-5] ^= 1
	for name, tt := range map[string]struct {
		packed []byte
		want   string
	}{
		"empty":           {nil, "EOF"},
		"not compressed":  {[]byte(`{"format":1,"objects":[]}`), "invalid header"},
		"cut short":       {packed[:len(packed)-1], "unexpected EOF"},
		"a flipped bit":   {flipped, "checksum"},
		"not JSON":        {gzipped(t, "format: 1"), "invalid character"},
		"no format":       {gzipped(t, "{}"), "format 0"},
		"a later format":  {gzipped(t, `{"objects":"elsewhere","format":2}`), "format 2"},
		"a wrong type":    {gzipped(t, `{"format":1,"objects":"none"}`), "cannot unmarshal"},
		"an object twice": {gzipped(t, `{"format":1,"objects":[{"kind":"A","name":"a"},{"kind":"A","name":"a"}]}`), `"A a" twice`},
		"a bomb":          {bytes.Repeat(gzipped(t, strings.Repeat(" ", 1<<20)), 65), "larger than 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if inv, err := decode(tt.packed); err == nil || !strings.Contains(err.Error(), tt.want) || inv.Entries != nil {
				t.Errorf("got %v and the error %v, want nothing and %q", inv, err, tt.want)
			}
		})
	}
}

func TestWhatCouldNotBeReadIsNotWritten(t *testing.T) {
	if _, err := encode(Inventory{Header: Header{Owner: strings.Repeat("x", maxBytes)}}); err == nil || err.Error() != "it is larger than 64 MiB" {
		t.Errorf("got %v, want it refused for its size", err)
	}
}

// FuzzDecode also compresses its input, as few mutations would pass the checksum.
func FuzzDecode(f *testing.F) {
	packed, plain := formatOne(f)
	f.Add(packed)
	f.Add(plain)
	f.Add([]byte(`{"format":1}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, packed := range [][]byte{data, gzipped(t, string(data))} {
			inv, err := decode(packed)
			if err != nil {
				continue
			}
			if packed, err = encode(inv); err != nil {
				t.Fatal(err)
			}
			again, err := decode(packed)
			if diff := cmp.Diff(inv, again); err != nil || diff != "" {
				t.Fatalf("writing and reading it again gives the error %v and the difference %s", err, diff)
			}
		}
	})
}
