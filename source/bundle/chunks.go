package bundle

import "iter"

const (
	// A chunk ends, on average, 2^cutBits bytes after its least size.
	minChunkBytes = 128 << 10
	cutBits       = 17
	// scatter is odd, and spreads a sum of bytes over the high bits.
	scatter = 0x9E3779B97F4A7C15
)

// chunksOf cuts the text of some lines into chunks of at most PartBytes. It reuses the slice that it yields.
// A cut depends only on the last 64 bytes before it, so an insertion leaves the later chunks as they were.
func chunksOf(lines [][]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		chunk := make([]byte, 0, PartBytes)
		var window uint64
		for _, line := range lines {
			for _, b := range line {
				chunk, window = append(chunk, b), window<<1+(uint64(b)+1)*scatter
				if len(chunk) < minChunkBytes || window>>(64-cutBits) != 0 && len(chunk) < PartBytes {
					continue
				}
				if !yield(chunk) {
					return
				}
				chunk = chunk[:0]
			}
		}
		if len(chunk) > 0 {
			yield(chunk)
		}
	}
}
