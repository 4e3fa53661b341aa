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

type indexer struct {
	ctx      context.Context
	pack     *Pack
	scanner  *packfile.Scanner // goes through the pack once, in order
	expander *expander
	budget   int64 // the expanded bytes that are still allowed
	room     int64 // the bytes that the cache may take
	objects  []*Object
	// The deltas that still wait for their base, by how they name it.
	byOffset map[int64][]*Object
	byHash   map[plumbing.Hash][]*Object
}

func (p *Pack) index(ctx context.Context, limits Limits) error {
	x := indexer{
		ctx:      ctx,
		pack:     p,
		scanner:  p.scanner(),
		expander: newExpander(ctx),
		budget:   limits.Expanded,
		room:     limits.Bytes - p.data.size,
		byOffset: map[int64][]*Object{},
		byHash:   map[plumbing.Hash][]*Object{},
	}
	defer x.expander.close()
	_, count, err := x.scanner.Header()
	if err != nil {
		return err
	}
	if int64(count) > limits.Objects {
		return ErrObjects
	}
	if err := x.scanAll(count); err != nil {
		return err
	}
	// Resolved deltas are appended, and not visited again.
	for _, o := range x.objects {
		if err := x.resolveFrom(o); err != nil {
			return err
		}
	}
	if err := x.resolveFromUnder(); err != nil {
		return err
	}
	if len(x.objects) != int(count) {
		return errors.New("the pack lacks the base of a delta")
	}
	slices.SortFunc(x.objects, func(a, b *Object) int { return bytes.Compare(a.Hash[:], b.Hash[:]) })
	p.objects = x.objects
	p.cost = Cost{Bytes: p.data.size + p.cache.size, Objects: int64(count), Expanded: limits.Expanded - x.budget}
	if p.under != nil {
		p.cost.Bytes += p.under.cost.Bytes
		p.cost.Objects += p.under.cost.Objects
		p.cost.Expanded += p.under.cost.Expanded
	}
	return nil
}

// scanAll reads count objects and the checksum.
func (x *indexer) scanAll(count uint32) error {
	// Compressed bytes count as work too, since any number of them may yield
	// nothing. An object's length is known once the next one is found.
	last := &Object{} // It stands for the pack's header.
	for range count {
		header, err := x.scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		last.work += header.Offset - last.offset
		last = &Object{Type: header.Type, Size: header.Length, pack: x.pack, offset: header.Offset}
		if err := x.scan(last, header); err != nil {
			return err
		}
		last.work = seekWork + header.Length
	}
	last.work += x.pack.data.size - last.offset
	_, err := x.scanner.Checksum()
	return err
}

// scan hashes o, or notes the base that it waits for.
func (x *indexer) scan(o *Object, header *packfile.ObjectHeader) error {
	next := func(w io.Writer) error {
		n, _, err := x.scanner.NextObject(w)
		if err == nil && n != o.Size {
			return packfile.ErrMalformedPackFile
		}
		return err
	}
	switch header.Type {
	case plumbing.OFSDeltaObject:
		x.byOffset[header.OffsetReference] = append(x.byOffset[header.OffsetReference], o)
		return x.spend(o.Size, io.Discard, next)
	case plumbing.REFDeltaObject:
		x.byHash[header.Reference] = append(x.byHash[header.Reference], o)
		return x.spend(o.Size, io.Discard, next)
	case plumbing.CommitObject, plumbing.TreeObject, plumbing.BlobObject, plumbing.TagObject:
		return x.add(o, next)
	default:
		return fmt.Errorf("the pack has an object of the unknown type %d", header.Type)
	}
}

// add hashes what write produces as the content of o.
func (x *indexer) add(o *Object, write func(io.Writer) error) error {
	hasher := plumbing.NewHasher(o.Type, o.Size)
	if err := x.spend(o.Size, hasher, write); err != nil {
		return err
	}
	o.Hash = hasher.Sum()
	x.objects = append(x.objects, o)
	return nil
}

// spend pays for size bytes before any of them is expanded.
func (x *indexer) spend(size int64, w io.Writer, write func(io.Writer) error) error {
	if size < 0 || size > x.budget {
		return ErrExpanded
	}
	if err := x.ctx.Err(); err != nil {
		return err
	}
	x.budget -= size
	return write(interruptible{x.ctx, w})
}

// interruptible ends the expansion of a large object when its context ends.
type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.w.Write(p)
}
