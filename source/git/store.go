package git

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/nave-gitops/nave/source/git/internal/pack"
	"github.com/nave-gitops/nave/source/internal/message"
)

// maxCachedEntries bounds the folder listings that a store keeps parsed.
const maxCachedEntries = 1 << 17

// A store decodes the objects of one fetch, on demand and from any goroutine.
type store struct {
	pack      *pack.Pack
	fileLimit int64

	mu     sync.Mutex
	trees  map[plumbing.Hash][]object.TreeEntry
	cached int
}

func (s *store) find(hash plumbing.Hash) (*pack.Object, error) {
	o, ok := s.pack.Find(hash)
	if !ok {
		return nil, fmt.Errorf("the server did not send object %s", hash)
	}
	return o, nil
}

// metadata returns a commit, a tag or a folder's listing as Git stores it.
func (s *store) metadata(hash plumbing.Hash) (*pack.Object, []byte, error) {
	o, err := s.find(hash)
	if err != nil {
		return nil, nil, err
	}
	if o.Size > maxMetadata {
		return nil, nil, fmt.Errorf("%w: %s %s exceeds %s", ErrTooLarge, o.Type, hash, formatSize(maxMetadata))
	}
	content, err := s.pack.Content(o)
	return o, content, err
}

func (s *store) decode(hash plumbing.Hash, into object.Object) error {
	o, content, err := s.metadata(hash)
	if err != nil {
		return err
	}
	var encoded plumbing.MemoryObject
	encoded.SetType(o.Type)
	if _, err := encoded.Write(content); err != nil {
		return err
	}
	if err := into.Decode(&encoded); err != nil {
		return fmt.Errorf("decode %s %s: %w", into.Type(), hash, err)
	}
	return nil
}

// commit follows annotated tags, which may nest, to a commit.
func (s *store) commit(hash plumbing.Hash) (*object.Commit, error) {
	for {
		o, err := s.find(hash)
		if err != nil {
			return nil, err
		}
		switch o.Type {
		case plumbing.CommitObject:
			var commit object.Commit
			return &commit, s.decode(hash, &commit)
		case plumbing.TagObject:
			var tag object.Tag
			if err := s.decode(hash, &tag); err != nil {
				return nil, err
			}
			hash = tag.Target
		default:
			return nil, fmt.Errorf("%w: %s is a %s, not a commit", ErrRefNotFound, hash, o.Type)
		}
	}
}

// tree returns a folder's entries, sorted by name. Callers must not change them.
func (s *store) tree(hash plumbing.Hash) ([]object.TreeEntry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entries, ok := s.trees[hash]; ok {
		return entries, nil
	}
	var tree object.Tree
	if err := s.decode(hash, &tree); err != nil {
		return nil, err
	}
	// Git sorts a folder as if its name ended in a slash; io/fs does not.
	entries := tree.Entries
	slices.SortFunc(entries, func(a, b object.TreeEntry) int { return strings.Compare(a.Name, b.Name) })
	for i, e := range entries {
		if e.Name == "." || e.Name == ".." || strings.Contains(e.Name, "/") || i > 0 && e.Name == entries[i-1].Name {
			return nil, fmt.Errorf("the folder has an invalid or repeated name %q", message.Clip(e.Name))
		}
	}
	if s.cached += len(entries); s.trees == nil || s.cached > maxCachedEntries {
		s.trees, s.cached = map[plumbing.Hash][]object.TreeEntry{}, len(entries)
	}
	s.trees[hash] = entries
	return entries, nil
}

func (s *store) blob(hash plumbing.Hash) ([]byte, error) {
	o, err := s.find(hash)
	switch {
	case err != nil:
		return nil, err
	case o.Type != plumbing.BlobObject:
		return nil, fmt.Errorf("object %s is a %s, not a file", hash, o.Type)
	case o.Size > s.fileLimit:
		return nil, fmt.Errorf("%w: the file of %s exceeds --max-file-size (%s)",
			ErrTooLarge, formatSize(o.Size), formatSize(s.fileLimit))
	}
	return s.pack.Content(o)
}
