package bundle

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// ErrFormat is in the error for a Bundle of a later version.
var ErrFormat = errors.New("which this version of Nave cannot read")

// Read returns the content of the Bundle name, fetching each part through get.
func Read(name string, get func(name string) (v1alpha1.BundleSpec, error)) (Content, error) {
	first, err := get(name)
	if err != nil {
		return Content{}, err
	}
	if first.Format < formatWhole || first.Format > formatChunked {
		return Content{}, fmt.Errorf("bundle %s has format %d, %w", name, first.Format, ErrFormat)
	}
	packed, size := []io.Reader{bytes.NewReader(first.Data)}, len(first.Data)
	for i := 1; i < int(first.Parts); i++ {
		part, err := get(PartName(name, first, i))
		if err != nil {
			return Content{}, err
		}
		if packed, size = append(packed, bytes.NewReader(part.Data)), size+len(part.Data); size > maxBytes {
			return Content{}, fmt.Errorf("bundle %s: %w", name, errTooLarge)
		}
	}
	content, err := decode(io.MultiReader(packed...), first)
	if err != nil {
		return Content{}, fmt.Errorf("bundle %s is damaged: %w", name, err)
	}
	return content, nil
}

// Download returns the parts of a Bundle. It gets each by its index, unless an earlier Bundle has that chunk.
func Download(earlier []v1alpha1.BundleSpec, get func(index int) (v1alpha1.BundleSpec, error)) ([]v1alpha1.BundleSpec, error) {
	first, err := get(0)
	parts, known := []v1alpha1.BundleSpec{first}, Chunks(earlier)
	for i := 1; err == nil && i < int(first.Parts); i++ {
		var part v1alpha1.BundleSpec
		if i <= len(first.Chunks) {
			part = known[first.Chunks[i-1]]
		}
		if part.Data == nil {
			part, err = get(i)
		}
		parts = append(parts, part)
	}
	if err != nil {
		return nil, err
	}
	return parts, nil
}

func decode(packed io.Reader, first v1alpha1.BundleSpec) (content Content, _ error) {
	whole := sha256.New()
	// The parser's own errors can quote a Secret.
	err := eachLine(packed, func(line []byte) error {
		whole.Write(line)
		if HasRecipe(first) && content.Recipe == nil {
			if json.Unmarshal(line, &content.Recipe) != nil || content.Recipe == nil {
				return errNoRecipe
			}
			return nil
		}
		obj := &unstructured.Unstructured{}
		if content.Objects = append(content.Objects, obj); json.Unmarshal(line, &obj.Object) != nil || obj.GetKind() == "" {
			return fmt.Errorf("line %d is not an object", len(content.Objects))
		}
		return nil
	})
	switch {
	case err != nil:
		return content, err
	case hex.EncodeToString(whole.Sum(nil)) != first.Digest:
		return content, errors.New("its content does not match its digest")
	case HasRecipe(first) && content.Recipe == nil:
		return content, errNoRecipe
	case len(content.Objects) != int(first.Objects):
		return content, fmt.Errorf("it does not hold the %d objects that it declares", first.Objects)
	case first.Format != formatGenerated:
		return content, nil
	}
	if err := restoreGenerated(content.Objects, first.Generated); err != nil {
		return content, fmt.Errorf("its generated fields: %w", err)
	}
	return content, nil
}

var errNoRecipe = errors.New("its first line is not a recipe")

// eachLine decompresses no more than one line at a time.
func eachLine(packed io.Reader, do func(line []byte) error) error {
	plain, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: plain, N: maxBytes + 1}
	for lines := bufio.NewReader(limited); ; {
		line, err := lines.ReadBytes('\n')
		switch {
		case limited.N == 0:
			return errTooLarge
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case len(line) == 0:
			return nil
		}
		if err := do(line); err != nil {
			return err
		}
	}
}
