// Package memo lets a render process skip work that one of its earlier renders has done.
package memo

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
)

const (
	// generationBytes holds a render of 10,000 usual objects. A Table keeps two generations.
	generationBytes = 8 << 20
	// maxValueBytes keeps a few large values from driving out thousands of small ones.
	maxValueBytes = generationBytes / 16
	entryBytes    = 128
)

// A Key is a digest of all that a value depends on.
type Key [sha256.Size]byte

// A Hasher makes a Key. Different lists of fields give different Keys.
type Hasher struct{ hash hash.Hash }

// NewHasher returns a Hasher without fields.
func NewHasher() Hasher { return Hasher{sha256.New()} }

// Add adds fields, and returns h.
func (h Hasher) Add(fields ...[]byte) Hasher {
	for _, field := range fields {
		h.hash.Write(binary.AppendUvarint(nil, uint64(len(field))))
		h.hash.Write(field)
	}
	return h
}

// Key returns the Key of the fields so far.
func (h Hasher) Key() Key { return Key(h.hash.Sum(nil)) }

// A Value knows about how many bytes it takes.
type Value interface{ Size() int }

// A Table keeps the values that were used last. The zero Table is ready for use by one goroutine.
type Table[V Value] struct {
	current, previous map[Key]V
	bytes             int
}

// Get returns the value of a key, which must not be changed. It calls compute unless it has that. An error is not kept.
func (t *Table[V]) Get(key Key, compute func() (V, error)) (V, error) {
	if value, known := t.Find(key); known {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		t.Put(key, value)
	}
	return value, err
}

// Find returns the value of a key, which must not be changed, if the Table has it.
func (t *Table[V]) Find(key Key) (_ V, known bool) {
	value, known := t.current[key]
	if known {
		return value, true
	}
	if value, known = t.previous[key]; known {
		t.Put(key, value)
	}
	return value, known
}

// Put sets the value of a key. One that is too large is not kept.
func (t *Table[V]) Put(key Key, value V) {
	if value.Size() > maxValueBytes {
		return
	}
	if t.current == nil || t.bytes > generationBytes {
		t.current, t.previous, t.bytes = map[Key]V{}, t.current, 0
	}
	t.current[key], t.bytes = value, t.bytes+value.Size()+entryBytes
}
