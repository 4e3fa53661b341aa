package pack

// A read starts at the bottom of the object's chain of deltas. Left at that,
// reading all files of a chain would take quadratic work, and each small file
// that is a delta of a huge one would expand the huge one. So indexing, which
// expands every object anyway, keeps those that would be too costly to read.

const (
	// seekWork is what finding an object and starting to inflate it costs, as if in bytes.
	seekWork = 16 << 10
	// maxWorkRatio bounds the work of a read, as a multiple of that for an object stored whole.
	// Git's chains have 50 deltas by default, so few of its objects come near it.
	maxWorkRatio = 128
)

// tooCostly reports whether o should be cached. A base is cached at half the
// limit, or else every one of its deltas might have to be.
func tooCostly(o *Object, isBase bool) bool {
	ratio := int64(maxWorkRatio)
	if isBase {
		ratio /= 2
	}
	return o.work/ratio > seekWork+o.Size
}

// cache keeps the content of o with the Pack, and so ends the chain at o.
func (x *indexer) cache(o *Object, content *spool) error {
	if x.pack.cache.size+o.Size > x.room {
		return ErrBytes
	}
	o.cached, o.offset = true, x.pack.cache.size
	o.base, o.work = nil, seekWork+o.Size
	return x.expander.copy(interruptible{x.ctx, x.pack.cache}, content, 0, o.Size)
}
