package pack

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// The bounds on allocation leave room for the race detector, under which
// sync.Pool drops a quarter of the inflaters that it is given.

func TestAFileAtTheEndOfALongChainIsReadInBoundedMemory(t *testing.T) {
	const size = 1 << 20
	var b builder
	blobs := b.chain(b.whole(size), 120)
	p := b.read(t.Context(), t, nil)
	var most int64
	for _, depth := range []int{1, 50, 62, 63, 64, 65, 120} {
		most = max(most, wantContent(t, p, blobs[depth-1]))
	}
	wantAtMost(t, "bytes allocated by a read", most, 10*size)
}

func TestBasesTooLargeForMemoryAreReadFromDisk(t *testing.T) {
	const size = baseRoom + 1
	var b builder
	blobs := b.chain(b.whole(size), 3)
	p := b.read(t.Context(), t, nil)
	wantAtMost(t, "bytes allocated by a read", wantContent(t, p, blobs[2]), size+1<<20)
}

// expansion returns the bytes that reading o has to produce.
func expansion(o *Object) (size int64) {
	for ; o != nil; o = o.base {
		size += o.Size
	}
	return size
}

func TestReadingEveryFileOfAChainTakesLinearWork(t *testing.T) {
	const size = 4 << 10
	var b builder
	blobs := b.chain(b.whole(size), maxChain)
	p := b.read(t.Context(), t, nil)
	var total int64
	for i, blob := range blobs {
		total += expansion(find(t, p, blob))
		if i%97 == 0 {
			wantContent(t, p, blob)
		}
	}
	wantAtMost(t, "bytes expanded for each byte read", total/(maxChain*size), 64)
	wantAtMost(t, "bytes kept beside the pack", p.Cost().Bytes-int64(len(b.bytes())), maxChain*size/32)
}

func TestAChainThroughManyPacksTakesLinearWork(t *testing.T) {
	const size = 4 << 10
	var first builder
	last := first.whole(size)
	p := first.read(t.Context(), t, nil)
	for layer := range uint32(20) {
		var b builder
		next := blob{id: 1000 + layer, size: size}
		next.offset = b.hashDelta(last.hash(), instructionsFor(last, next))
		for i := range uint32(30) {
			last, next = next, blob{id: 2000 + 30*layer + i, size: size}
			next.offset = b.offsetDelta(last.offset, instructionsFor(last, next))
		}
		last, p = next, b.read(t.Context(), t, p)
		wantContent(t, p, last)
	}
	wantAtMost(t, "bytes expanded for each byte read", expansion(find(t, p, last))/size, 128)
}

func TestSmallFilesDoNotEachExpandALargeBase(t *testing.T) {
	var b builder
	base := b.whole(baseRoom)
	var blobs []blob
	for range 50 {
		blobs = append(blobs, b.derive(base, 100))
	}
	p := b.read(t.Context(), t, nil)
	var total int64
	for _, blob := range blobs {
		total += wantContent(t, p, blob)
	}
	wantAtMost(t, "bytes allocated by all reads", total, baseRoom)
}

func TestWhatIsKeptExpandedIsRefusedBeforeItFillsTheDisk(t *testing.T) {
	var b builder
	base := b.whole(baseRoom)
	for range 50 {
		b.derive(base, 100)
	}
	data, limits := b.bytes(), generous
	limits.Bytes = int64(len(data)) + 1000
	if _, err := Read(t.Context(), bytes.NewReader(data), nil, limits); !errors.Is(err, ErrBytes) {
		t.Errorf("got %v, want %v", err, ErrBytes)
	}
}

func TestAFanAtTheEndOfAChainIsNotKeptExpanded(t *testing.T) {
	const size = 4 << 10
	for _, depth := range []int{62, 63, 64, 126, 127, 128} {
		var b builder
		base := b.chain(b.whole(size), depth)[depth-1]
		for range 100 {
			b.derive(base, size)
		}
		p := b.read(t.Context(), t, nil)
		wantAtMost(t, "bytes kept beside the pack", p.Cost().Bytes-int64(len(b.bytes())), 3*size)
	}
}

func TestPaddingInAnObjectIsNotReadAgain(t *testing.T) {
	var b builder
	padded := blob{size: 100}
	stream := b.deflate(padded.content())
	emptyBlocks := bytes.Repeat([]byte{0, 0, 0, 0xff, 0xff}, 1<<19)
	b.entry(plumbing.BlobObject, padded.size, stream[:2], emptyBlocks, stream[2:])
	p := b.read(t.Context(), t, nil)
	p.data.close()
	wantContent(t, p, padded)
}

func TestIndexingHoldsFewBases(t *testing.T) {
	for name, c := range map[string]struct {
		size, length int
		leaves       bool
		files        int64
	}{
		"a chain":                  {size: 64 << 10, length: 600, files: 2},
		"a long chain with leaves": {size: 64 << 10, length: 400, leaves: true, files: 2},
		"large files with leaves":  {size: 512 << 10, length: 100, leaves: true, files: 66},
	} {
		t.Run(name, func(t *testing.T) {
			var b builder
			blobs := b.chain(b.whole(c.size), c.length)
			if c.leaves {
				// They come last, so each base is still needed while the rest of the chain is resolved.
				for _, base := range slices.Clone(blobs) {
					blobs = append(blobs, b.derive(base, 100))
				}
			}
			held := newProbe(t, 200)
			p := b.read(held, t, nil)
			wantAtMost(t, "live heap", held.heap, 2*baseRoom+4<<20)
			wantAtMost(t, "open files", held.files, c.files)
			for i := 0; i < len(blobs); i += 37 {
				wantContent(t, p, blobs[i])
			}
		})
	}
}

func TestAWideFanIsIndexedInTheMemoryOfOneDelta(t *testing.T) {
	const size = 1 << 20
	var b builder
	base := b.whole(size)
	for range 60 {
		b.derive(base, size)
	}
	wantAtMost(t, "bytes allocated", allocated(func() { b.read(t.Context(), t, nil) }), 10*size)
}

func TestTheIndexTakesLittleForEachObject(t *testing.T) {
	const objects = 10_000
	var b builder
	base := b.whole(8)
	for range objects / 2 {
		b.derive(b.derive(base, 8), 8)
	}
	held := newProbe(t, objects/4)
	b.read(held, t, nil)
	wantAtMost(t, "live heap for each object", held.heap/objects, 300)
}

func TestShortInstructionsAllocateNothing(t *testing.T) {
	const size = 200_000
	var b builder
	base := b.whole(8)
	b.offsetDelta(base.offset, append(deltaHeader(base.size, size), bytes.Repeat([]byte{0x90, 1}, size)...))
	wantAtMost(t, "bytes allocated", allocated(func() { b.read(t.Context(), t, nil) }), 2<<20)
}

func TestADeclaredSizeTakesNoMemory(t *testing.T) {
	for name, build := range map[string]func(*builder){
		"objects":            func(b *builder) { b.count = uint32(generous.Objects) },
		"object":             func(b *builder) { b.entry(plumbing.BlobObject, 1<<30, b.deflate(nil)) },
		"result of a delta":  func(b *builder) { b.offsetDelta(b.whole(8).offset, deltaHeader(8, 1<<30)) },
		"base of a delta":    func(b *builder) { b.offsetDelta(b.whole(8).offset, deltaHeader(1<<30, 8)) },
		"more than an int64": func(b *builder) { b.offsetDelta(b.whole(8).offset, deltaHeader(8, -1)) },
	} {
		var b builder
		build(&b)
		var err error
		got := allocated(func() { _, err = Read(t.Context(), bytes.NewReader(b.bytes()), nil, generous) })
		if err == nil {
			t.Errorf("%s: the pack was accepted", name)
		}
		wantAtMost(t, name, got, 1<<20)
	}
}

func TestAChainLongerThanGitWritesIsRefused(t *testing.T) {
	var b builder
	b.chain(b.whole(8), maxChain+1)
	_, err := Read(t.Context(), bytes.NewReader(b.bytes()), nil, generous)
	if err == nil || !strings.Contains(err.Error(), "chain of more than 4095 deltas") {
		t.Errorf("got %v", err)
	}
}

func TestIndexingEmptyObjectsEndsWithItsContext(t *testing.T) {
	var b builder
	b.entry(plumbing.BlobObject, 0, b.deflate(nil))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, bytes.NewReader(b.bytes()), nil, generous); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}
