// Package bundle stores a render in Bundles and reads it back.
//
// The same objects, in any order, give the same digest. Reading returns all
// of them or an error.
package bundle

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
)

const (
	formatWhole = 1
	// formatGenerated is only read. Its first part has fields that its objects lack.
	formatGenerated = 2
	// formatRecipe has a recipe on its first line.
	formatRecipe = 3

	// partBytes keeps a part, in base64, well under etcd's limit of 1.5 MiB.
	partBytes = 512 << 10
	// maxBytes bounds a render before compression.
	maxBytes = 256 << 20
)

// ErrFormat is in the error for a Bundle of a later version.
var ErrFormat = errors.New("which this version of Nave cannot read")

var errTooLarge = fmt.Errorf("the objects take more than %d MiB", maxBytes>>20)

// Content is a render.
type Content struct {
	Objects []*unstructured.Unstructured
	// Recipe is nil unless the objects hold stand-in answers, and each cluster gets a render of its own.
	Recipe *render.Recipe
}

// Encode returns the parts that hold some content.
func Encode(content Content) ([]v1alpha1.BundleSpec, error) {
	lines, size := make([][]byte, len(content.Objects)), 0
	for i, obj := range content.Objects {
		text, err := json.Marshal(obj.Object)
		if err != nil {
			return nil, fmt.Errorf("encoding %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
		if lines[i], size = append(text, '\n'), size+len(text)+1; size > maxBytes {
			return nil, errTooLarge
		}
	}
	slices.SortFunc(lines, bytes.Compare)
	part := v1alpha1.BundleSpec{Format: formatWhole, Objects: int32(len(lines))}
	if content.Recipe != nil {
		text, err := json.Marshal(content.Recipe)
		if err != nil {
			return nil, fmt.Errorf("encoding the files of the render: %w", err)
		}
		if size+len(text) >= maxBytes {
			return nil, errTooLarge
		}
		part.Format, lines = formatRecipe, slices.Insert(lines, 0, append(text, '\n'))
	}
	plain := slices.Concat(lines...)
	packed, err := compress(plain)
	if err != nil {
		return nil, err
	}
	chunks := slices.Collect(slices.Chunk(packed, partBytes))
	part.Digest, part.Parts = digest(plain), int32(len(chunks))
	parts := make([]v1alpha1.BundleSpec, len(chunks))
	for i, chunk := range chunks {
		part.Data = chunk
		parts[i] = part
	}
	return parts, nil
}

// PartName returns the name of part i of the Bundle name.
func PartName(name string, i int) string {
	if i == 0 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, i)
}

// Read returns the content of the Bundle name, fetching each part through get.
func Read(name string, get func(name string) (v1alpha1.BundleSpec, error)) (Content, error) {
	first, err := get(name)
	if err != nil {
		return Content{}, err
	}
	if first.Format < formatWhole || first.Format > formatRecipe {
		return Content{}, fmt.Errorf("bundle %s has format %d, %w", name, first.Format, ErrFormat)
	}
	packed := slices.Clone(first.Data)
	for i := 1; i < int(first.Parts); i++ {
		part, err := get(PartName(name, i))
		if err != nil {
			return Content{}, err
		}
		if packed = append(packed, part.Data...); len(packed) > maxBytes {
			return Content{}, fmt.Errorf("bundle %s: %w", name, errTooLarge)
		}
	}
	content, err := decode(packed, first)
	if err != nil {
		return Content{}, fmt.Errorf("bundle %s is damaged: %w", name, err)
	}
	return content, nil
}

func decode(packed []byte, head v1alpha1.BundleSpec) (Content, error) {
	plain, err := decompress(packed)
	if err != nil {
		return Content{}, err
	}
	if digest(plain) != head.Digest {
		return Content{}, errors.New("its content does not match its digest")
	}
	var recipe *render.Recipe
	if head.Format == formatRecipe {
		var first []byte
		if first, plain, _ = bytes.Cut(plain, []byte("\n")); json.Unmarshal(first, &recipe) != nil || recipe == nil {
			return Content{}, errors.New("its first line is not a recipe")
		}
	}
	var objects []*unstructured.Unstructured
	for text := range bytes.Lines(plain) {
		obj := &unstructured.Unstructured{}
		// The parser's own error can quote a Secret.
		if json.Unmarshal(text, &obj.Object) != nil || obj.GetKind() == "" {
			return Content{}, fmt.Errorf("line %d is not an object", len(objects)+1)
		}
		objects = append(objects, obj)
	}
	if len(objects) != int(head.Objects) {
		return Content{}, fmt.Errorf("it does not hold the %d objects that it declares", head.Objects)
	}
	if head.Format == formatGenerated {
		if err := restoreGenerated(objects, head.Generated); err != nil {
			return Content{}, fmt.Errorf("its generated fields: %w", err)
		}
	}
	return Content{objects, recipe}, nil
}

// compressors are kept, since each takes a megabyte and most Bundles are small.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(plain []byte) ([]byte, error) {
	var packed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	if _, err := w.Write(plain); err != nil {
		return nil, err
	}
	err := w.Close()
	return packed.Bytes(), err
}

func decompress(packed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err == nil && len(plain) > maxBytes {
		return nil, errTooLarge
	}
	return plain, err
}

func digest(plain []byte) string {
	sum := sha256.Sum256(plain)
	return hex.EncodeToString(sum[:])
}

// HasRecipe reports whether a Bundle is rendered again at delivery.
func HasRecipe(first v1alpha1.BundleSpec) bool { return first.Format == formatRecipe }
