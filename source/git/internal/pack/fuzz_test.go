package pack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"
)

var fuzzLimits = Limits{Bytes: 1 << 30, Objects: 100, Expanded: 1 << 20}

// FuzzRead mutates the entries of a pack. The checksum is computed afterwards,
// or hardly any input would get past it.
func FuzzRead(f *testing.F) {
	for _, build := range []func(*builder){
		func(*builder) {},
		func(b *builder) { b.chain(b.whole(40), 3) },
		func(b *builder) { b.entry(plumbing.TreeObject, 0, b.deflate(nil)) },
		func(b *builder) { b.entry(5, 0, b.deflate(nil)) }, // Git reserves this type.
		func(b *builder) { b.entry(plumbing.BlobObject, 1<<40, b.deflate(nil)) },
		func(b *builder) {
			base := blob{id: 1, size: 20}
			b.hashDelta(base.hash(), instructionsFor(base, blob{size: 300}))
			b.whole(base.size)
		},
	} {
		var b builder
		build(&b)
		f.Add(uint8(b.count), b.entries)
	}
	f.Fuzz(func(t *testing.T, count uint8, entries []byte) {
		data := (&builder{count: uint32(count), entries: entries}).bytes()
		var p *Pack
		var err error
		got := allocated(func() { p, err = Read(t.Context(), bytes.NewReader(data), nil, fuzzLimits) })
		wantAtMost(t, "bytes allocated", got, 2*baseRoom+8*int64(len(data)))
		// go-git has no limits, so it only gets the packs that passed ours.
		if err == nil {
			defer p.Close()
			wantSameAsGoGit(t, p, data)
		}
	})
}

func wantSameAsGoGit(t *testing.T, p *Pack, data []byte) {
	t.Helper()
	storage := memory.NewStorage()
	parser, err := packfile.NewParserWithStorage(packfile.NewScanner(bytes.NewReader(data)), storage)
	if err == nil {
		_, err = parser.Parse()
	}
	if err != nil {
		t.Fatalf("only go-git refuses the pack: %v", err)
	}
	for hash, want := range storage.Objects {
		if o, ok := p.Find(hash); !ok || o.Type != want.Type() || o.Size != want.Size() {
			t.Fatalf("go-git has the %s %s of %d bytes; got %+v", want.Type(), hash, want.Size(), o)
		}
	}
	for _, o := range p.objects {
		content, err := p.Content(o)
		if err != nil || plumbing.ComputeHash(o.Type, content) != o.Hash || storage.Objects[o.Hash] == nil {
			t.Fatalf("%s is unknown to go-git or has another's content: %v", o.Hash, err)
		}
	}
}

// FuzzDelta mutates instructions, which compression hides from FuzzRead.
func FuzzDelta(f *testing.F) {
	f.Add([]byte("base"), copyAndInsert)
	f.Add([]byte("base"), []byte{4, 4, 0x91, 2, 4})
	f.Add([]byte("base"), []byte{4, 1, 0})
	f.Add([]byte("base"), []byte{4, 8, 0xff, 0, 0, 0, 0, 4, 0, 0, 0x90, 4})
	var b builder
	f.Fuzz(func(t *testing.T, base, instructions []byte) {
		b = builder{zlib: b.zlib}
		b.offsetDelta(b.entry(plumbing.BlobObject, len(base), b.deflate(base)), instructions)
		p, err := Read(t.Context(), bytes.NewReader(b.bytes()), nil, fuzzLimits)
		if errors.Is(err, ErrExpanded) {
			return
		}
		want, wantErr := packfile.PatchDelta(base, instructions)
		if err != nil {
			// go-git reads a missing size as zero.
			if !errors.Is(err, packfile.ErrInvalidDelta) || wantErr == nil && hasBothSizes(instructions) {
				t.Fatalf("got %v, but go-git gets %q (%v)", err, want, wantErr)
			}
			return
		}
		defer p.Close()
		// PatchDelta refuses an empty base, which Git allows.
		if len(base) == 0 {
			return
		}
		o, ok := p.Find(plumbing.ComputeHash(plumbing.BlobObject, want))
		if wantErr != nil || !ok {
			t.Fatalf("go-git gets %q (%v), which the pack lacks", want, wantErr)
		}
		if got, err := p.Content(o); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %q (%v), want %q", got, err, want)
		}
	})
}

func hasBothSizes(instructions []byte) bool {
	_, first := binary.Uvarint(instructions)
	_, second := binary.Uvarint(instructions[max(first, 0):])
	return first > 0 && second > 0
}

// FuzzShapes mutates how deltas depend on each other, within a pack and across
// packs. Each pair of bytes picks the base of a run of blobs, and their size.
func FuzzShapes(f *testing.F) {
	f.Add([]byte{0, 0x07, 0, 0x47, 3, 0x80, 0, 0x38})
	f.Add(bytes.Repeat([]byte{0, 0x0f}, 12))
	f.Add([]byte{0, 0x38, 0, 0x00, 1, 0xc1, 0, 0x87})
	var b builder
	f.Fuzz(func(t *testing.T, shape []byte) {
		b = builder{zlib: b.zlib}
		blobs, inPack := []blob{b.whole(8)}, 0
		var p *Pack
		for i := 0; i+1 < min(len(shape), 32); i += 2 {
			from, options := len(blobs)-1-int(shape[i])%len(blobs), shape[i+1]
			if options&0x80 != 0 {
				p, b, inPack = b.read(t.Context(), t, p), builder{zlib: b.zlib}, len(blobs)
			}
			for range 1 + options&7 {
				base, o := blobs[from], blob{id: uint32(len(blobs)), size: 256 << (options >> 3 & 7)}
				if options&0x40 != 0 || from < inPack {
					o.offset = b.hashDelta(base.hash(), instructionsFor(base, o))
				} else {
					o.offset = b.offsetDelta(base.offset, instructionsFor(base, o))
				}
				from, blobs = len(blobs), append(blobs, o)
			}
		}
		p = b.read(t.Context(), t, p)
		for _, want := range blobs {
			o := find(t, p, want)
			if got, err := p.Content(o); err != nil || !bytes.Equal(got, want.content()) {
				t.Fatalf("blob %d was not read back: %v", want.id, err)
			}
			if got := expansion(o); got > 128*(o.Size+16<<10) {
				t.Fatalf("reading blob %d, of %d bytes, expands %d", want.id, o.Size, got)
			}
		}
	})
}
