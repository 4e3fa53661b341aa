// Package pack stores a Git packfile, compressed as it came, and reads objects
// from it and from the earlier ones that it was laid over.
//
// It exists because go-git's parser holds each object whole in memory, with no
// limit. Here objects are streamed, so that indexing a large one needs no more
// memory than a small one. A Pack is immutable, safe for concurrent use, and
// leaves nothing on disk.
//
// Whatever the shape of its deltas, indexing a pack or reading an object holds
// at most 16 MiB of bases in memory, and the work of a read is in proportion to
// the size of the object.
package pack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// packRoom is the size of the largest pack that stays in memory.
const packRoom = 1 << 20

// Limits bound the work of indexing.
type Limits struct {
	Bytes    int64 // of the pack and the objects that are kept expanded
	Objects  int64
	Expanded int64 // bytes, of all objects together
}

// Cost is what a Pack took, with those under it. Bytes counts the pack, and the
// objects that are kept expanded because they would be too costly to read.
type Cost struct{ Bytes, Objects, Expanded int64 }

// The errors for a pack that exceeds its Limits.
var (
	ErrBytes    = errors.New("too many bytes to keep")
	ErrObjects  = errors.New("too many objects")
	ErrExpanded = errors.New("too many bytes once expanded")
)

// Object describes one object of a Pack.
type Object struct {
	Hash plumbing.Hash
	Type plumbing.ObjectType
	// cached says that offset is into the Pack's cache. It stands here to share a word with Type.
	cached bool
	Size   int64

	pack   *Pack
	offset int64
	base   *Object // what a delta applies to
	work   int64   // the bytes that a read goes through, with those of the bases
}

// Pack is an indexed packfile.
type Pack struct {
	data    *spool
	cache   *spool    // the objects that are kept expanded
	objects []*Object // sorted by hash
	cost    Cost
	under   *Pack
}

// Read stores, verifies and indexes the packfile that r holds. It lays that over
// under, which may be nil, so deltas may have their bases there.
func Read(ctx context.Context, r io.Reader, under *Pack, limits Limits) (*Pack, error) {
	p := &Pack{data: &spool{room: packRoom}, cache: &spool{room: packRoom}, under: under}
	_, err := io.Copy(p.data, r)
	if err == nil {
		err = p.index(ctx, limits)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Cost returns what the Pack took, for limits that several share.
func (p *Pack) Cost() Cost { return p.cost }

// Bottom returns the Pack that lies under all others, and how many lie over it.
func (p *Pack) Bottom() (_ *Pack, layers int) {
	for ; p.under != nil; p = p.under {
		layers++
	}
	return p, layers
}

// Brought reports whether o came with p itself.
func (p *Pack) Brought(o *Object) bool { return o.pack == p }

// Close frees the storage now, but not that of the Packs under it. Otherwise the garbage collector does.
func (p *Pack) Close() {
	p.data.close()
	p.cache.close()
}

// Find looks an object up without reading it.
func (p *Pack) Find(hash plumbing.Hash) (*Object, bool) {
	i, ok := slices.BinarySearchFunc(p.objects, hash, func(o *Object, hash plumbing.Hash) int {
		return bytes.Compare(o.Hash[:], hash[:])
	})
	switch {
	case ok:
		return p.objects[i], true
	case p.under != nil:
		return p.under.Find(hash)
	}
	return nil, false
}

// Content returns the whole of o, so the caller checks o.Size first.
func (p *Pack) Content(o *Object) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, o.Size))
	e := newExpander(context.Background())
	defer e.close()
	if err := e.expand(content, o); err != nil {
		return nil, fmt.Errorf("read object %s: %w", o.Hash, storageError(err))
	}
	return content.Bytes(), nil
}

func (p *Pack) scanner() *packfile.Scanner { return packfile.NewScanner(p.data.reader()) }
