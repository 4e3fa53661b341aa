package secretstore

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"sync"
)

// compressor is shared, since it takes a megabyte, and most records a fraction of a millisecond.
var compressor struct {
	sync.Mutex
	w *gzip.Writer
}

func tooLarge(limit int) error { return fmt.Errorf("it is larger than %d MiB", limit>>20) }

// Pack compresses a record. It refuses one that Unpack would, under the same limit.
func Pack(plain []byte, limit int) ([]byte, error) {
	if len(plain) > limit {
		return nil, tooLarge(limit)
	}
	compressor.Lock()
	defer compressor.Unlock()
	if compressor.w == nil {
		compressor.w, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // It fails only for a level that does not exist.
	}
	var packed bytes.Buffer
	compressor.w.Reset(&packed)
	if _, err := compressor.w.Write(plain); err != nil {
		return nil, err
	}
	err := compressor.w.Close()
	return packed.Bytes(), err
}

// Unpack undoes Pack.
func Unpack(packed []byte, limit int) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(plain) > limit {
		return nil, tooLarge(limit)
	}
	return plain, err
}
