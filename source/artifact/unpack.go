package artifact

import (
	"archive/tar"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"unicode/utf8"
)

// These bound the memory of a Tree, whose names stay there.
const (
	maxEntries   = 100_000
	maxNameBytes = 1024
)

// The failures that callers tell apart, with errors.Is.
var (
	// ErrInvalid reports content that is no tree of files, or that leaves its folder.
	ErrInvalid = errors.New("the artifact cannot be used")
	// ErrTooLarge reports content beyond a limit.
	ErrTooLarge = errors.New("the artifact is too large")
)

// Unpack adds the entries of a tar archive.
func (t *Tree) Unpack(archive io.Reader) error {
	entries := tar.NewReader(archive)
	for {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, tar.ErrHeader):
			return fmt.Errorf("%w: a layer is not a tar archive", ErrInvalid)
		case err != nil:
			return err
		}
		// Headers count too, or an archive of nothing else would be read for ever.
		headerBytes := 512 + len(header.Name)
		for key, value := range header.PAXRecords {
			headerBytes += len(key) + len(value)
		}
		if err := cmp.Or(t.spend(int64(headerBytes)), t.unpackEntry(header, entries)); err != nil {
			return err
		}
	}
}

func (t *Tree) unpackEntry(header *tar.Header, content io.Reader) error {
	switch name := header.Name; header.Typeflag {
	case tar.TypeXGlobalHeader:
		return nil
	case tar.TypeDir:
		return t.add(name, &node{mode: fs.ModeDir})
	case tar.TypeReg:
		return t.AddFile(name, header.Size, content)
	case tar.TypeSymlink:
		if target := header.Linkname; path.IsAbs(target) || len(target) > maxNameBytes || !fs.ValidPath(path.Join(path.Dir(name), target)) {
			return invalid(name, "is a link that leaves the artifact's folder")
		}
		return t.add(name, &node{mode: fs.ModeSymlink, target: header.Linkname})
	case tar.TypeLink:
		original, err := t.find("link", path.Clean(header.Linkname), 0)
		if err != nil {
			return invalid(name, "is a hard link to something that is no file of the artifact")
		}
		return t.add(name, new(*original))
	default:
		return invalid(name, "is not a file, a folder or a link")
	}
}

// AddFile adds a file of a size.
func (t *Tree) AddFile(name string, size int64, content io.Reader) error {
	n := &node{offset: t.size, size: size}
	if err := cmp.Or(t.add(name, n), t.spend(size)); err != nil {
		return err
	}
	if t.content == nil {
		file, err := os.CreateTemp("", "nave-artifact-")
		if err != nil {
			return err
		}
		// Windows refuses this for an open file, and leaves it to the cleaning of its temporary folder.
		_ = os.Remove(file.Name())
		t.content = file
	}
	hash := sha256.New()
	written, err := io.CopyN(io.MultiWriter(t.content, hash), content, size)
	t.size += written
	hash.Sum(n.hash[:0])
	return err
}

func (t *Tree) spend(bytes int64) error {
	if bytes > t.limit-t.read {
		return fmt.Errorf("%w: it unpacks to more than --max-fetch-size (%d bytes)", ErrTooLarge, t.limit)
	}
	t.read += bytes
	return nil
}

// add makes the folders that lead to a name too.
func (t *Tree) add(given string, n *node) error {
	name := path.Clean(given)
	switch existing := t.nodes[name]; {
	case len(name) > maxNameBytes:
		return invalid(given, fmt.Sprintf("has a name of more than %d bytes", maxNameBytes))
	case !utf8.ValidString(name):
		return invalid(given, "has a name that is not UTF-8")
	case !fs.ValidPath(name):
		return invalid(given, "leaves the artifact's folder")
	case existing != nil && existing.IsDir() && n.IsDir():
		return nil
	case existing != nil:
		return invalid(given, "is there twice, or as both a folder and something else")
	case len(t.nodes) > maxEntries:
		return fmt.Errorf("%w: it has more than %d files and folders", ErrTooLarge, maxEntries)
	}
	if err := t.add(path.Dir(name), &node{mode: fs.ModeDir}); err != nil {
		return err
	}
	parent := t.nodes[path.Dir(name)]
	n.name, parent.children, t.nodes[name] = path.Base(name), append(parent.children, n), n
	return nil
}

func invalid(name, reason string) error { return fmt.Errorf("%w: %.200q %s", ErrInvalid, name, reason) }
