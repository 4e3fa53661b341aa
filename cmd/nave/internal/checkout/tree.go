package checkout

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

var errNoSubmodule = errors.New("this commit of the submodule is not here; run `git submodule update --init --recursive`")

// A Tree is the files of a State. It follows no symbolic link, and is safe for concurrent use.
type Tree struct {
	id         string
	checkout   *Checkout
	submodules bool
	root       *node
}

// node is a file or a folder. It is read when it is first needed.
type node struct {
	tree *Tree
	path string
	// repository is the folder of the repository that has the object id.
	repository, id string
	mode           fs.FileMode
	// submodule says that id is a commit.
	submodule bool

	once     sync.Once
	data     []byte
	children []*node
	err      error
}

// ID differs whenever the files do.
func (t *Tree) ID() string { return t.id }

func (n *node) load() error {
	n.once.Do(func() {
		switch {
		case n.mode == fs.ModeIrregular:
		case n.submodule:
			if n.data, n.err = n.tree.checkout.object(n.repository, n.id+"^{tree}"); n.err != nil {
				n.err = errNoSubmodule
			}
		default:
			n.data, n.err = n.tree.checkout.object(n.repository, n.id)
		}
		if n.IsDir() {
			n.parse()
		}
	})
	return n.err
}

// parse reads a tree object, whose entries are "MODE NAME\0ID".
func (n *node) parse() {
	for rest := n.data; len(rest) > 0; rest = rest[len(n.id)/2:] {
		var head []byte
		head, rest, _ = bytes.Cut(rest, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		child := &node{tree: n.tree, path: path.Join(n.path, name), repository: n.repository, id: hex.EncodeToString(rest[:len(n.id)/2])}
		switch {
		case mode == "40000":
			child.mode = fs.ModeDir
		case mode == "120000":
			child.mode = fs.ModeSymlink
		case mode == "160000" && n.tree.submodules:
			child.mode, child.submodule, child.repository = fs.ModeDir, true, filepath.Join(n.tree.checkout.Root, filepath.FromSlash(child.path))
		case mode == "160000":
			child.mode = fs.ModeIrregular
		}
		n.children = append(n.children, child)
	}
	// Git sorts a folder as if its name ended in a slash.
	slices.SortFunc(n.children, func(a, b *node) int { return strings.Compare(a.path, b.path) })
	n.data = nil
}

// find returns a node that has been read.
func (t *Tree) find(op, name string) (*node, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	n, err := t.root, t.root.load()
	for part := range strings.SplitSeq(name, "/") {
		if err != nil || part == "." {
			break
		}
		i, found := slices.BinarySearchFunc(n.children, part, func(child *node, name string) int { return strings.Compare(child.Name(), name) })
		if !found {
			return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
		}
		n = n.children[i]
		err = n.load()
	}
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: n.path, Err: err}
	}
	return n, nil
}

// Open implements fs.FS.
func (t *Tree) Open(name string) (fs.File, error) {
	n, err := t.find("open", name)
	if err != nil {
		return nil, err
	}
	return &file{node: n, Reader: bytes.NewReader(n.data), unlisted: n.children}, nil
}

// Lstat implements fs.ReadLinkFS.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	n, err := t.find("lstat", name)
	if err != nil {
		return nil, err
	}
	return n, nil
}

// ContentID returns the hash of a file's blob, by which the controller knows it too.
func (t *Tree) ContentID(name string) (string, error) {
	n, err := t.find("contentid", name)
	if err != nil {
		return "", err
	}
	return n.id, nil
}

// ReadLink implements fs.ReadLinkFS.
func (t *Tree) ReadLink(name string) (string, error) {
	n, err := t.find("readlink", name)
	if err != nil {
		return "", err
	}
	if n.mode != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	return string(n.data), nil
}

func (n *node) Name() string               { return path.Base(n.path) }
func (n *node) Size() int64                { return int64(len(n.data)) }
func (n *node) Mode() fs.FileMode          { return n.mode }
func (n *node) Type() fs.FileMode          { return n.mode }
func (n *node) ModTime() time.Time         { return time.Time{} }
func (n *node) IsDir() bool                { return n.mode.IsDir() }
func (n *node) Sys() any                   { return nil }
func (n *node) Info() (fs.FileInfo, error) { return n, n.load() }

type file struct {
	*bytes.Reader
	node     *node
	unlisted []*node
}

func (f *file) Stat() (fs.FileInfo, error) { return f.node, nil }
func (f *file) Close() error               { return nil }

func (f *file) ReadDir(most int) (entries []fs.DirEntry, _ error) {
	switch {
	case !f.node.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: f.node.path, Err: fs.ErrInvalid}
	case most > 0 && len(f.unlisted) == 0:
		return nil, io.EOF
	case most <= 0 || most > len(f.unlisted):
		most = len(f.unlisted)
	}
	for _, child := range f.unlisted[:most] {
		entries = append(entries, child)
	}
	f.unlisted = f.unlisted[most:]
	return entries, nil
}
