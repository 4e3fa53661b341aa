package bundle

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Encode returns the parts that hold some text, whose lines must be as LineOf gives them.
// It takes the chunks that are unchanged from the parts of an earlier Bundle.
func Encode(text Text, earlier ...v1alpha1.BundleSpec) ([]v1alpha1.BundleSpec, error) {
	lines, size, err := linesOf(text)
	if err != nil {
		return nil, err
	}
	first, whole := v1alpha1.BundleSpec{Format: formatWhole, Objects: int32(len(text.Lines)), Parts: 1}, sha256.New()
	for _, line := range lines {
		whole.Write(line)
	}
	first.Digest = hex.EncodeToString(whole.Sum(nil))
	if size <= PartBytes {
		if text.Recipe != nil {
			first.Format = formatRecipe
		}
		first.Data, err = compress(slices.Concat(lines...))
		return []v1alpha1.BundleSpec{first}, err
	}

	first.Format, first.Recipe, first.Data = formatChunked, text.Recipe != nil, []byte{}
	parts, known := []v1alpha1.BundleSpec{{}}, Chunks(earlier)
	for plain := range chunksOf(lines) {
		sum := sha256.Sum256(plain)
		digest := hex.EncodeToString(sum[:])
		chunk := known[digest[:nameDigits]]
		if chunk.Digest != digest {
			chunk = v1alpha1.BundleSpec{Format: formatChunked, Digest: digest, Parts: 1}
			if chunk.Data, err = compress(plain); err != nil {
				return nil, err
			}
		}
		parts, first.Chunks = append(parts, chunk), append(first.Chunks, digest[:nameDigits])
	}
	first.Parts = int32(len(parts))
	parts[0] = first
	return parts, nil
}

// linesOf returns the recipe, if there is one, and then the objects in the order of their text. A line break follows each.
func linesOf(text Text) (pieces [][]byte, size int, _ error) {
	lines := slices.SortedFunc(slices.Values(text.Lines), func(a, b Line) int { return bytes.Compare(a, b) })
	if text.Recipe != nil {
		recipe, err := json.Marshal(text.Recipe)
		if err != nil {
			return nil, 0, fmt.Errorf("encoding the files of the render: %w", err)
		}
		lines = slices.Insert(lines, 0, recipe)
	}
	pieces = make([][]byte, 0, 2*len(lines))
	for _, line := range lines {
		pieces, size = append(pieces, line, lineBreak), size+len(line)+len(lineBreak)
	}
	if size > maxBytes {
		return nil, 0, errTooLarge
	}
	return pieces, size, nil
}

var lineBreak = []byte("\n")

// compressors are kept, since each takes a megabyte and most Bundles are small.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(plain []byte) ([]byte, error) {
	var packed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	_, err := w.Write(plain)
	err = errors.Join(err, w.Close())
	return bytes.Clone(packed.Bytes()), err // The buffer may be twice as large, and the part lives long.
}
