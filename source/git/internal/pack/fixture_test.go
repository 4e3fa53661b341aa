package pack

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// A builder writes packs in shapes that no encoder would choose.
type builder struct {
	entries []byte
	count   uint32
	zlib    *zlib.Writer
}

const headerSize = 12

// A blob is an object that a builder has written. It holds an ID of four bytes, and then zeros.
type blob struct {
	id     uint32
	size   int
	offset int
}

func (b blob) content() []byte {
	content := make([]byte, b.size)
	binary.BigEndian.PutUint32(content, b.id)
	return content
}

func (b blob) hash() plumbing.Hash { return plumbing.ComputeHash(plumbing.BlobObject, b.content()) }

func (b *builder) deflate(content []byte) []byte {
	if b.zlib == nil {
		b.zlib, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	}
	var compressed bytes.Buffer
	b.zlib.Reset(&compressed)
	_, _ = b.zlib.Write(content)
	b.zlib.Close()
	return compressed.Bytes()
}

// entry appends an object whose header declares size, and returns its offset.
func (b *builder) entry(kind plumbing.ObjectType, size int, body ...[]byte) int {
	offset := headerSize + len(b.entries)
	header := []byte{byte(kind)<<4 | byte(size&15)}
	if size > 15 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, uint64(size>>4))
	}
	b.entries = append(append(b.entries, header...), slices.Concat(body...)...)
	b.count++
	return offset
}

func (b *builder) whole(size int) blob {
	o := blob{id: b.count, size: size}
	o.offset = b.entry(plumbing.BlobObject, size, b.deflate(o.content()))
	return o
}

func (b *builder) offsetDelta(baseOffset int, instructions []byte) int {
	distance := headerSize + len(b.entries) - baseOffset
	reference := []byte{byte(distance & 127)}
	for distance >>= 7; distance > 0; distance >>= 7 {
		distance--
		reference = slices.Insert(reference, 0, 0x80|byte(distance&127))
	}
	return b.entry(plumbing.OFSDeltaObject, len(instructions), reference, b.deflate(instructions))
}

func (b *builder) hashDelta(base plumbing.Hash, instructions []byte) int {
	return b.entry(plumbing.REFDeltaObject, len(instructions), base[:], b.deflate(instructions))
}

// derive appends a blob as a delta of base.
func (b *builder) derive(base blob, size int) blob {
	o := blob{id: b.count, size: size}
	o.offset = b.offsetDelta(base.offset, instructionsFor(base, o))
	return o
}

// chain appends blobs of the size of base, each a delta of the one before.
func (b *builder) chain(base blob, length int) []blob {
	var blobs []blob
	for range length {
		base = b.derive(base, base.size)
		blobs = append(blobs, base)
	}
	return blobs
}

func deltaHeader(baseSize, size int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(baseSize)), uint64(size))
}

// instructionsFor inserts the ID of o and copies its zeros from base.
func instructionsFor(base, o blob) []byte {
	instructions := binary.BigEndian.AppendUint32(append(deltaHeader(base.size, o.size), 4), o.id)
	for left := o.size - 4; left > 0; {
		n := min(left, base.size-4, 1<<24-1)
		instructions = append(instructions, 0xf1, 4, byte(n), byte(n>>8), byte(n>>16))
		left -= n
	}
	return instructions
}

func (b *builder) bytes() []byte {
	data := append(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), b.count), b.entries...)
	sum := sha1.Sum(data)
	return append(data, sum[:]...)
}

var generous = Limits{Bytes: 10 << 30, Objects: 1 << 20, Expanded: 10 << 30}

func (b *builder) read(ctx context.Context, t *testing.T, under *Pack) *Pack {
	t.Helper()
	p, err := Read(ctx, bytes.NewReader(b.bytes()), under, generous)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	// If the builder were collected meanwhile, that would hide as much of what Read holds.
	runtime.KeepAlive(b)
	return p
}

func find(t *testing.T, p *Pack, b blob) *Object {
	t.Helper()
	o, ok := p.Find(b.hash())
	if !ok {
		t.Fatalf("blob %d is missing", b.id)
	}
	return o
}

// wantContent reads a blob, and returns the bytes that this allocated.
func wantContent(t *testing.T, p *Pack, want blob) int64 {
	t.Helper()
	o := find(t, p, want)
	var got []byte
	var err error
	bytesAllocated := allocated(func() { got, err = p.Content(o) })
	if err != nil || !bytes.Equal(got, want.content()) {
		t.Fatalf("blob %d was not read back: %v", want.id, err)
	}
	return bytesAllocated
}

// allocated counts for the whole process, so no test of this package runs in parallel.
func allocated(run func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func wantAtMost(t *testing.T, what string, got, limit int64) {
	t.Helper()
	t.Logf("%s: %d", what, got)
	if got > limit {
		t.Errorf("%s: got %d, want at most %d", what, got, limit)
	}
}

// A probe is a context that samples what the process holds while Read, which
// keeps asking whether its context has ended, is at work.
type probe struct {
	context.Context
	t                   *testing.T
	interval, calls     int
	baseHeap, baseFiles int64
	heap, files         int64 // the peaks, above the base
}

func newProbe(t *testing.T, interval int) *probe {
	t.Helper()
	p := &probe{Context: t.Context(), t: t, interval: interval}
	p.baseHeap, p.baseFiles = p.sample()
	t.Cleanup(func() {
		if p.calls < 5*interval {
			t.Errorf("%d calls are too few to sample every %d", p.calls, interval)
		}
	})
	return p
}

func (p *probe) Err() error {
	if p.calls++; p.calls%p.interval == 0 {
		heap, files := p.sample()
		p.heap, p.files = max(p.heap, heap-p.baseHeap), max(p.files, files-p.baseFiles)
	}
	return p.Context.Err()
}

func (p *probe) sample() (heap, files int64) {
	descriptors, err := os.Open("/dev/fd")
	if err != nil {
		p.t.Fatal(err)
	}
	defer descriptors.Close()
	names, err := descriptors.Readdirnames(0)
	if err != nil {
		p.t.Fatal(err)
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties sync.Pools.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc), int64(len(names))
}
