package pack

import (
	"bufio"
	"context"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// An expander produces the content of objects, for one goroutine.
type expander struct {
	ctx     context.Context
	scratch scratch
	buffer  *bufio.Writer
	scanner *packfile.Scanner
	scanned *Pack // what scanner reads
}

func newExpander(ctx context.Context) *expander { return &expander{ctx: ctx} }

func (e *expander) close() { e.scratch.close() }

// expand goes from the bottom of o's chain of deltas to its top, and holds only
// the current link and the one before it.
func (e *expander) expand(w io.Writer, o *Object) error {
	var bases []*Object
	for base := o.base; base != nil; base = base.base {
		bases = append(bases, base)
	}
	var previous *spool
	for _, base := range slices.Backward(bases) {
		current := e.scratch.take(base.Size)
		if err := e.expandLink(interruptible{e.ctx, current}, base, previous); err != nil {
			return err
		}
		e.scratch.release(previous)
		previous = current
	}
	defer e.scratch.release(previous)
	return e.expandLink(w, o, previous)
}

// expandLink writes o, given the content of its base if it has one.
func (e *expander) expandLink(w io.Writer, o *Object, base *spool) error {
	switch {
	case o.cached:
		return e.copy(w, o.pack.cache, o.offset, o.Size)
	case o.base == nil:
		scanner := e.scannerFor(o)
		if _, err := scanner.SeekObjectHeader(o.offset); err != nil {
			return err
		}
		_, _, err := scanner.NextObject(w)
		return err
	}
	d, err := openDelta(e.scannerFor(o), o)
	if err != nil {
		return err
	}
	defer d.close()
	return d.apply(e.buffered(w, d.size), base.reader())
}

func (e *expander) copy(w io.Writer, from *spool, offset, size int64) error {
	buffer := e.buffered(w, size)
	if err := transfer(buffer, from.reader().ReadAt, offset, size); err != nil {
		return err
	}
	return buffer.Flush()
}

// buffered returns a writer for size bytes, which is valid until the next call.
func (e *expander) buffered(w io.Writer, size int64) *bufio.Writer {
	// Most files are small, and reading one should not cost a large buffer.
	want := 32 << 10
	if size <= 4<<10 {
		want = 4 << 10
	}
	if e.buffer == nil || e.buffer.Size() < want {
		e.buffer = bufio.NewWriterSize(w, want)
	}
	e.buffer.Reset(w)
	return e.buffer
}

func (e *expander) scannerFor(o *Object) *packfile.Scanner {
	if e.scanned != o.pack {
		e.scanner, e.scanned = o.pack.scanner(), o.pack
	}
	return e.scanner
}
