package pack

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"errors"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"
	"pgregory.net/rapid"
)

var roomy = Limits{Bytes: 1 << 30, Objects: 1000, Expanded: 1 << 30}

func TestEveryObjectOfAnEncodedPackIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Blobs made of the same few parts become chains of deltas.
		parts := rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 40, 200), 1, 5).Draw(t, "parts")
		storage, want := memory.NewStorage(), map[plumbing.Hash][]byte{}
		var hashes []plumbing.Hash
		for _, chosen := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 30), 1, 12).Draw(t, "blobs") {
			content, blob := slices.Concat(chosen...), &plumbing.MemoryObject{}
			blob.SetType(plumbing.BlobObject)
			_, err1 := blob.Write(content)
			hash, err2 := storage.SetEncodedObject(blob)
			if err := errors.Join(err1, err2); err != nil {
				t.Fatal(err)
			}
			want[hash], hashes = content, append(hashes, hash)
		}
		var data bytes.Buffer
		if _, err := packfile.NewEncoder(&data, storage, rapid.Bool().Draw(t, "byHash")).Encode(hashes, 10); err != nil {
			t.Fatal(err)
		}

		p, err := Read(t.Context(), &data, nil, roomy)
		if err != nil {
			t.Fatal(err)
		}
		for hash, content := range want {
			o, ok := p.Find(hash)
			if !ok {
				t.Fatalf("%s is missing", hash)
			}
			if got, err := p.Content(o); err != nil || !bytes.Equal(got, content) || o.Size != int64(len(content)) {
				t.Fatalf("%s is %q of size %d (%v), want %q", hash, got, o.Size, err, content)
			}
		}
	})
}

// withDelta packs a delta and, after it, the blob "base". The delta is shorter
// than 16 bytes and names base as its base.
func withDelta(base string, delta []byte) *bytes.Buffer {
	data := bytes.NewBufferString("PACK\x00\x00\x00\x02\x00\x00\x00\x02")
	add := func(kind plumbing.ObjectType, reference, content []byte) {
		data.WriteByte(byte(kind)<<4 | byte(len(content)))
		data.Write(reference)
		z := zlib.NewWriter(data)
		_, _ = z.Write(content)
		z.Close()
	}
	hash := plumbing.ComputeHash(plumbing.BlobObject, []byte(base))
	add(plumbing.REFDeltaObject, hash[:], delta)
	add(plumbing.BlobObject, nil, []byte("base"))
	sum := sha1.Sum(data.Bytes())
	data.Write(sum[:])
	return data
}

var copyAndInsert = []byte{4, 4, 0x91, 1, 3, 1, '!'}

func TestADeltaMayPrecedeItsBase(t *testing.T) {
	p, err := Read(t.Context(), withDelta("base", copyAndInsert), nil, roomy)
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := p.Find(plumbing.ComputeHash(plumbing.BlobObject, []byte("ase!"))); !ok {
		t.Error("the delta's result is missing")
	}
}

func TestABrokenDeltaIsRefused(t *testing.T) {
	for name, data := range map[string]*bytes.Buffer{
		"absent base":        withDelta("other", copyAndInsert),
		"no header":          withDelta("base", nil),
		"wrong base size":    withDelta("base", []byte{5, 1, 1, '!'}),
		"copy past the base": withDelta("base", []byte{4, 4, 0x91, 2, 4}),
		"too little":         withDelta("base", []byte{4, 2, 1, '!'}),
		"too much":           withDelta("base", []byte{4, 0, 1, '!'}),
		"cut insert":         withDelta("base", []byte{4, 2, 2, '!'}),
		"reserved operation": withDelta("base", []byte{4, 1, 0}),
	} {
		if _, err := Read(t.Context(), data, nil, roomy); err == nil {
			t.Errorf("%s: the pack was accepted", name)
		}
	}
}

func TestADeltaIsRefusedByItsDeclaredSize(t *testing.T) {
	if _, err := Read(t.Context(), withDelta("base", []byte{4, 0xff, 0xff, 0xff, 0xff, 0x7f}), nil, roomy); !errors.Is(err, ErrExpanded) {
		t.Errorf("got %v, want %v", err, ErrExpanded)
	}
}

func TestIndexingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, withDelta("base", copyAndInsert), nil, roomy); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}
