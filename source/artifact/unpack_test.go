package artifact

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

// unpack gives each file its own name as content.
func unpack(t *testing.T, limit int64, headers ...tar.Header) (*Tree, error) {
	t.Helper()
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, header := range headers {
		content := ""
		if header.Typeflag == 0 {
			content = header.Name
		}
		header.Size = int64(len(content))
		err := w.WriteHeader(&header)
		if _, failed := w.Write([]byte(content)); err != nil || failed != nil {
			t.Fatal(err, failed)
		}
	}
	tree := NewTree(limit)
	t.Cleanup(tree.Close)
	return tree, tree.Unpack(&archive)
}

func symlink(name, target string) tar.Header {
	return tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}
}

func TestAnArchiveBecomesAFileSystem(t *testing.T) {
	tree, err := unpack(t, 1<<20,
		tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "./b/deep/x.yaml"}, tar.Header{Name: "b/", Typeflag: tar.TypeDir},
		tar.Header{Name: "a.yaml"}, tar.Header{Name: "copy.yaml", Typeflag: tar.TypeLink, Linkname: "./a.yaml"})
	if err == nil {
		err = fstest.TestFS(tree, "a.yaml", "b/deep/x.yaml", "copy.yaml")
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"b/deep/x.yaml": "./b/deep/x.yaml", "a.yaml": "a.yaml", "copy.yaml": "a.yaml"} {
		if got, err := fs.ReadFile(tree, name); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestALinkIsKeptAndNotFollowed(t *testing.T) {
	tree, err := unpack(t, 1<<20, tar.Header{Name: "a"}, symlink("b/link", "../a"))
	if err != nil {
		t.Fatal(err)
	}
	if target, err := tree.ReadLink("b/link"); target != "../a" {
		t.Errorf("it leads to %q: %v", target, err)
	}
	if _, err := tree.Open("b/link"); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("opening it gives %v", err)
	}
}

func TestAnArchiveThatIsNoTreeIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		headers []tar.Header
		says    string
	}{
		"a parent":           {[]tar.Header{{Name: "a/../../b"}}, "leaves"},
		"an absolute name":   {[]tar.Header{{Name: "/b"}}, "leaves"},
		"a link to a parent": {[]tar.Header{symlink("a/b", "../../c")}, "a link that leaves"},
		"an absolute link":   {[]tar.Header{symlink("a", "/c")}, "a link that leaves"},
		"a file in a link":   {[]tar.Header{symlink("a", "b"), {Name: "a/c"}}, "both a folder and"},
		"a stray hard link":  {[]tar.Header{{Name: "a", Typeflag: tar.TypeLink, Linkname: "../b"}}, "no file of the artifact"},
		"a pipe":             {[]tar.Header{{Name: "a", Typeflag: tar.TypeFifo}}, "not a file"},
		"a file twice":       {[]tar.Header{{Name: "a"}, {Name: "./a"}}, "twice"},
		"a long name":        {[]tar.Header{{Name: strings.Repeat("a/", 600) + "b"}}, "more than 1024 bytes"},
	} {
		if _, err := unpack(t, 1<<20, c.headers...); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s gives %v, want %q", name, err, c.says)
		}
	}
	if err := NewTree(1 << 20).Unpack(strings.NewReader(strings.Repeat("text", 1000))); !errors.Is(err, ErrInvalid) {
		t.Errorf("text gives %v", err)
	}
}

func TestSizeAndEntriesAreBounded(t *testing.T) {
	folders := func(n int, format string) (all []tar.Header) {
		for i := range n {
			all = append(all, tar.Header{Name: fmt.Sprintf(format, i), Typeflag: tar.TypeDir})
		}
		return all
	}
	if _, err := unpack(t, 10_000, folders(100, "%d/..")...); !errors.Is(err, ErrTooLarge) {
		t.Errorf("headers alone give %v", err)
	}
	if _, err := unpack(t, 1<<30, folders(maxEntries/4+1, "%d/a/b/c")...); !errors.Is(err, ErrTooLarge) {
		t.Errorf("too many folders give %v", err)
	}
	// Nothing of it may be read.
	if err := NewTree(100).AddFile("a", 101, nil); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a large file gives %v", err)
	}
}
