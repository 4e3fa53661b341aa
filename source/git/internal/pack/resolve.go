package pack

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	// maxChain is the longest chain of deltas that git writes.
	maxChain = 4095
	// maxHeldBases bounds the bases, and so the temporary files, that indexing
	// holds at once. It is above the length of Git's chains by default.
	maxHeldBases = 64
)

// A pendingBase is an object with deltas that are still to be resolved.
type pendingBase struct {
	object  *Object
	content *spool // nil once it had to make way for others
	deltas  []*Object
	depth   int
}

// resolveFrom resolves every delta that descends from the whole object o.
func (x *indexer) resolveFrom(o *Object) error {
	if len(x.byOffset[o.offset])+len(x.byHash[o.Hash]) == 0 && !tooCostly(o, false) {
		return nil
	}
	// Scanning has paid for these bytes.
	content := x.expander.scratch.take(o.Size)
	if err := x.expander.expand(interruptible{x.ctx, content}, o); err != nil {
		return err
	}
	return x.resolveDescendants(o, content)
}

// resolveFromUnder resolves the deltas whose bases came with an earlier Pack.
func (x *indexer) resolveFromUnder() error {
	if x.pack.under == nil {
		return nil
	}
	// The order is fixed so that the same packs always have the same Cost.
	byBytes := func(a, b plumbing.Hash) int { return bytes.Compare(a[:], b[:]) }
	for _, hash := range slices.SortedFunc(maps.Keys(x.byHash), byBytes) {
		base, ok := x.pack.under.Find(hash)
		if !ok || x.byHash[hash] == nil {
			continue
		}
		content, err := x.reload(base)
		if err != nil {
			return err
		}
		if err := x.resolveDescendants(base, content); err != nil {
			return err
		}
	}
	return nil
}

// reload expands an object that was indexed before, and pays for it again.
func (x *indexer) reload(o *Object) (*spool, error) {
	content := x.expander.scratch.take(o.Size)
	return content, x.spend(o.Size, content, func(w io.Writer) error { return x.expander.expand(w, o) })
}

// resolveDescendants resolves the deltas of root, and theirs, depth first.
func (x *indexer) resolveDescendants(root *Object, content *spool) error {
	stack, err := x.push(nil, pendingBase{object: root, content: content})
	for err == nil && len(stack) > 0 {
		base := &stack[len(stack)-1]
		var resolved pendingBase
		if resolved, err = x.resolveNext(base); err != nil {
			return err
		}
		// A base is released as soon as its last delta is expanded, so that a plain chain does not pile up.
		if len(base.deltas) == 0 {
			x.expander.scratch.release(base.content)
			stack = stack[:len(stack)-1]
		}
		stack, err = x.push(stack, resolved)
	}
	return err
}

// push takes an object that has just been expanded, and stacks it if deltas wait for it.
func (x *indexer) push(stack []pendingBase, next pendingBase) ([]pendingBase, error) {
	o := next.object
	next.deltas = x.byHash[o.Hash]
	delete(x.byHash, o.Hash)
	// An earlier Pack has offsets of its own, and must not change.
	if o.pack == x.pack {
		next.deltas = slices.Concat(x.byOffset[o.offset], next.deltas)
		delete(x.byOffset, o.offset)
		if tooCostly(o, len(next.deltas) > 0) {
			if err := x.cache(o, next.content); err != nil {
				return nil, err
			}
		}
	}
	if len(next.deltas) == 0 {
		x.expander.scratch.release(next.content)
		return stack, nil
	}
	if len(stack) >= maxHeldBases {
		oldest := &stack[len(stack)-maxHeldBases]
		x.expander.scratch.release(oldest.content)
		oldest.content = nil
	}
	return append(stack, next), nil
}

// resolveNext takes the first delta from base, and expands and hashes it.
func (x *indexer) resolveNext(base *pendingBase) (_ pendingBase, err error) {
	if base.depth >= maxChain {
		return pendingBase{}, fmt.Errorf("the pack has a chain of more than %d deltas", maxChain)
	}
	if base.content == nil {
		if base.content, err = x.reload(base.object); err != nil {
			return pendingBase{}, err
		}
	}
	o := base.deltas[0]
	base.deltas = base.deltas[1:]
	d, err := openDelta(x.expander.scannerFor(o), o)
	if err != nil {
		return pendingBase{}, err
	}
	defer d.close()
	o.base, o.Type, o.Size = base.object, base.object.Type, d.size
	o.work += base.object.work + o.Size
	content := x.expander.scratch.take(o.Size)
	err = x.add(o, func(hasher io.Writer) error {
		return d.apply(x.expander.buffered(io.MultiWriter(hasher, content), o.Size), base.content.reader())
	})
	return pendingBase{object: o, content: content, depth: base.depth + 1}, err
}
