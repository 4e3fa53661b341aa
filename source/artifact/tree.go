package artifact

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
)

// A Tree holds the files that were unpacked into it. Their content is in a temporary file that has
// no name, which the garbage collector closes. Once it is filled, it is safe for concurrent use.
type Tree struct {
	nodes map[string]*node
	// limit bounds the bytes that are unpacked, and read counts them.
	limit, read int64
	content     *os.File
	size        int64
}

var _ interface {
	fs.ReadDirFS
	fs.ReadLinkFS
} = (*Tree)(nil)

// A node is a file, a folder or a symbolic link.
type node struct {
	name         string
	mode         fs.FileMode
	offset, size int64
	hash         [sha256.Size]byte
	target       string
	children     []fs.DirEntry
}

func (n *node) Name() string               { return n.name }
func (n *node) Size() int64                { return n.size }
func (n *node) Mode() fs.FileMode          { return n.mode }
func (n *node) Type() fs.FileMode          { return n.mode.Type() }
func (n *node) IsDir() bool                { return n.mode.IsDir() }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }
func (*node) ModTime() time.Time           { return time.Time{} }
func (*node) Sys() any                     { return nil }

// NewTree returns an empty Tree, into which at most limit bytes can be unpacked.
func NewTree(limit int64) *Tree {
	return &Tree{nodes: map[string]*node{".": {name: ".", mode: fs.ModeDir}}, limit: limit}
}

// Close frees the storage at once, for a Tree that nobody will read.
func (t *Tree) Close() {
	if t.content != nil {
		t.content.Close()
	}
}

// find returns the node of a name, which must have one of the types if any is given.
func (t *Tree) find(op, name string, types ...fs.FileMode) (*node, error) {
	switch n := t.nodes[name]; {
	case n == nil:
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
	case len(types) > 0 && !slices.Contains(types, n.Type()):
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	default:
		return n, nil
	}
}

// Open implements fs.FS.
func (t *Tree) Open(name string) (fs.File, error) {
	n, err := t.find("open", name, 0, fs.ModeDir)
	if err != nil {
		return nil, err
	}
	return &file{SectionReader: io.NewSectionReader(t.content, n.offset, n.size), node: n, unread: n.entries()}, nil
}

// ReadDir implements fs.ReadDirFS.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	n, err := t.find("readdir", name, fs.ModeDir)
	if err != nil {
		return nil, err
	}
	return n.entries(), nil
}

func (n *node) entries() []fs.DirEntry {
	return slices.SortedFunc(slices.Values(n.children), func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
}

// Lstat implements fs.ReadLinkFS.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	n, err := t.find("lstat", name)
	if err != nil {
		return nil, err
	}
	return n, nil
}

// ReadLink implements fs.ReadLinkFS.
func (t *Tree) ReadLink(name string) (string, error) {
	n, err := t.find("readlink", name, fs.ModeSymlink)
	if err != nil {
		return "", err
	}
	return n.target, nil
}

// ContentID returns the hash of a file without reading it.
func (t *Tree) ContentID(name string) (string, error) {
	n, err := t.find("contentid", name, 0)
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(n.hash[:]), nil
}

type file struct {
	*io.SectionReader
	node   *node
	unread []fs.DirEntry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.node, nil }
func (*file) Close() error                 { return nil }

func (f *file) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unread) {
		count = len(f.unread)
	}
	entries := f.unread[:count]
	f.unread = f.unread[count:]
	return entries, nil
}
