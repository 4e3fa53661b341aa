package git

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/nave-gitops/nave/source/git/internal/pack"
	"github.com/nave-gitops/nave/source/internal/message"
)

// Commit identifies what a Snapshot holds.
type Commit struct {
	// Hash is the commit's, also when an annotated tag led to it.
	Hash string
	// Ref is the full name of the ref that led to it, or empty if none did.
	Ref string
	// Subject is the message's first line, shortened to about 200 bytes.
	Subject string
	// Author is the name of its author, shortened likewise.
	Author string
}

// Snapshot is the tree of one commit. It is immutable and safe for concurrent
// use. Folders and files stay compressed until they are read, and the garbage
// collector frees the storage.
//
// An error is fs.ErrNotExist only if the commit is known to lack the name.
// Symbolic links are never followed: opening one, or a name below one, is an
// error. A submodule that was fetched is a folder. Any other has the mode
// fs.ModeIrregular, and is an error like a link. A file that is too large is an
// error only when it is read.
type Snapshot struct {
	url    string
	target target
	commit Commit
	parent string
	root   plumbing.Hash
	store  *store
	// mounts holds the submodules by path, nested ones too. They have no mounts themselves.
	mounts map[string]*Snapshot
}

var _ interface {
	fs.ReadFileFS
	fs.ReadDirFS
	fs.ReadLinkFS
} = (*Snapshot)(nil)

var (
	errSymlink   = errors.New("is a symbolic link, which is not followed")
	errSubmodule = errors.New("is a Git submodule, which is not fetched")
	errIsDir     = errors.New("is a directory")
	errNotDir    = errors.New("is not a directory")
)

func newSnapshot(url string, want target, objects *pack.Pack, fileLimit int64) (*Snapshot, error) {
	store := &store{pack: objects, fileLimit: fileLimit}
	commit, err := store.commit(want.object)
	if err != nil {
		return nil, err
	}
	want.commit = commit.Hash
	var parent string
	if len(commit.ParentHashes) > 0 {
		parent = commit.ParentHashes[0].String()
	}
	return &Snapshot{
		url:    url,
		parent: parent,
		target: want,
		commit: Commit{Hash: commit.Hash.String(), Ref: want.name, Subject: message.Clip(commit.Message), Author: message.Clip(commit.Author.Name)},
		root:   commit.TreeHash,
		store:  store,
	}, nil
}

func (s *Snapshot) holds(url string, want target) bool {
	return s.url == url && (s.target.commit == want.commit || s.target.object == want.object)
}

func (s *Snapshot) reachedBy(want target) *Snapshot {
	if want.commit = s.target.commit; want == s.target {
		return s
	}
	renamed := *s
	renamed.target, renamed.commit.Ref = want, want.name
	return &renamed
}

func (s *Snapshot) mounting(mounts map[string]*Snapshot) *Snapshot {
	if maps.Equal(s.mounts, mounts) {
		return s
	}
	mounted := *s
	mounted.mounts = mounts
	return &mounted
}

// Commit returns the commit that was read.
func (s *Snapshot) Commit() Commit { return s.commit }

// Revision returns the commit's hash.
func (s *Snapshot) Revision() string { return s.commit.Hash }

// Subject returns the first line of the commit's message.
func (s *Snapshot) Subject() string { return s.commit.Subject }

// Author returns the name of the commit's author.
func (s *Snapshot) Author() string { return s.commit.Author }

// Parent returns the hash of the commit's first parent, or "" if it has none.
func (s *Snapshot) Parent() string { return s.parent }

// ID is equal for Snapshots of Fetch that hold the same files. The commit's
// hash is not, as it does not tell whether submodules were fetched.
func (s *Snapshot) ID() string {
	if len(s.mounts) > 0 {
		return s.commit.Hash + "+submodules"
	}
	return s.commit.Hash
}

// ContentID returns the Git hash of a file, folder, link or submodule without
// reading it. A link has the ID of a file that holds its target's name. The ID
// of a folder does not tell whether the submodules in it were fetched.
func (s *Snapshot) ContentID(name string) (string, error) {
	return at(s, "contentid", name, func(e entry) (string, error) { return e.hash.String(), nil })
}

// Open implements fs.FS.
func (s *Snapshot) Open(name string) (fs.File, error) {
	return at(s, "open", name, func(e entry) (fs.File, error) {
		if err := e.opaque(); err != nil {
			return nil, err
		}
		return &file{snapshot: s, path: name, entry: e}, nil
	})
}

// ReadFile implements fs.ReadFileFS.
func (s *Snapshot) ReadFile(name string) ([]byte, error) {
	return at(s, "read", name, func(e entry) ([]byte, error) {
		if err := e.opaque(); err != nil {
			return nil, err
		}
		if e.IsDir() {
			return nil, errIsDir
		}
		return e.store.blob(e.hash)
	})
}

// ReadDir implements fs.ReadDirFS. A listing is whole, or it is an error.
func (s *Snapshot) ReadDir(name string) ([]fs.DirEntry, error) {
	return at(s, "readdir", name, func(e entry) ([]fs.DirEntry, error) {
		if err := e.opaque(); err != nil {
			return nil, err
		}
		if !e.IsDir() {
			return nil, errNotDir
		}
		children, err := e.store.tree(e.hash)
		if err != nil {
			return nil, err
		}
		entries := make([]fs.DirEntry, len(children))
		for i, child := range children {
			entries[i] = s.entry(e.store, name, child)
		}
		return entries, nil
	})
}

// Lstat implements fs.ReadLinkFS.
func (s *Snapshot) Lstat(name string) (fs.FileInfo, error) {
	return at(s, "lstat", name, entry.Info)
}

// ReadLink implements fs.ReadLinkFS. The target may leave the repository.
func (s *Snapshot) ReadLink(name string) (string, error) {
	return at(s, "readlink", name, func(e entry) (string, error) {
		if e.Type() != fs.ModeSymlink {
			return "", fs.ErrInvalid
		}
		target, err := e.store.blob(e.hash)
		return string(target), err
	})
}

// at calls do with the entry at name, and reports errors as io/fs asks.
func at[T any](s *Snapshot, op, name string, do func(entry) (T, error)) (result T, err error) {
	e, err := s.lookup(name)
	if err == nil {
		result, err = do(e)
	}
	if err != nil {
		err = &fs.PathError{Op: op, Path: name, Err: err}
	}
	return result, err
}

func (s *Snapshot) lookup(name string) (entry, error) {
	if !fs.ValidPath(name) {
		return entry{}, fs.ErrInvalid
	}
	e := s.entry(s.store, "", object.TreeEntry{Name: ".", Mode: filemode.Dir, Hash: s.root})
	if name == "." {
		return e, nil
	}
	end := 0
	for part := range strings.SplitSeq(name, "/") {
		dir := name[:max(end-1, 0)]
		end += len(part) + 1
		if err := e.opaque(); err != nil {
			return entry{}, fmt.Errorf("%s %w", dir, err)
		}
		if !e.IsDir() {
			return entry{}, fs.ErrNotExist
		}
		children, err := e.store.tree(e.hash)
		if err != nil {
			return entry{}, err
		}
		i, ok := slices.BinarySearchFunc(children, part, func(child object.TreeEntry, name string) int {
			return strings.Compare(child.Name, name)
		})
		if !ok {
			return entry{}, fs.ErrNotExist
		}
		e = s.entry(e.store, dir, children[i])
	}
	return e, nil
}
