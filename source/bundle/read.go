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

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// ErrFormat is in the error for a Bundle of a later version.
var ErrFormat = errors.New("which this version of Nave cannot read")

// Read returns the content of the Bundle name, fetching each part through get.
func Read(name string, get func(name string) (v1alpha1.BundleSpec, error)) (Content, error) {
	var first v1alpha1.BundleSpec
	return ReadParts(name, func(index int) (part v1alpha1.BundleSpec, err error) {
		if part, err = get(PartName(name, first, index)); index == 0 {
			first = part
		}
		return part, err
	})
}

// Parts returns each part of one Bundle by its index.
type Parts func(index int) (v1alpha1.BundleSpec, error)

// PartsIn returns the Parts of a Bundle that is at hand.
func PartsIn(all []v1alpha1.BundleSpec) Parts {
	return func(index int) (v1alpha1.BundleSpec, error) {
		if index >= len(all) {
			return v1alpha1.BundleSpec{}, errors.New("the Bundle lacks a part")
		}
		return all[index], nil
	}
}

// ReadParts is Read for parts that are not fetched by name.
func ReadParts(name string, get Parts) (Content, error) {
	text, err := ReadText(name, get)
	if err != nil {
		return Content{}, err
	}
	content, err := text.Decode()
	return content, Damaged(name, err)
}

// Damaged names the Bundle whose content has caused an error, if there is one.
func Damaged(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("bundle %s is damaged: %w", name, err)
}

// ReadText is ReadParts, but leaves the objects encoded.
func ReadText(name string, get Parts) (Text, error) {
	first, err := get(0)
	if err != nil {
		return Text{}, err
	}
	if first.Format < formatWhole || first.Format > formatChunked {
		return Text{}, fmt.Errorf("bundle %s has format %d, %w", name, first.Format, ErrFormat)
	}
	packed, size := []io.Reader{bytes.NewReader(first.Data)}, len(first.Data)
	for i := 1; i < int(first.Parts); i++ {
		part, err := get(i)
		if err != nil {
			return Text{}, err
		}
		if packed, size = append(packed, bytes.NewReader(part.Data)), size+len(part.Data); size > maxBytes {
			return Text{}, fmt.Errorf("bundle %s: %w", name, errTooLarge)
		}
	}
	text, err := unpack(io.MultiReader(packed...), first)
	return text, Damaged(name, err)
}

// Download returns the parts of a Bundle. It gets each by its index, unless an earlier Bundle has that chunk.
func Download(earlier []v1alpha1.BundleSpec, get Parts) ([]v1alpha1.BundleSpec, error) {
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

func unpack(packed io.Reader, first v1alpha1.BundleSpec) (Text, error) {
	var text Text
	whole := sha256.New()
	err := eachLine(packed, func(line []byte) error {
		whole.Write(line)
		if !HasRecipe(first) || text.Recipe != nil {
			text.Lines = append(text.Lines, bytes.TrimSuffix(line, lineBreak))
		} else if json.Unmarshal(line, &text.Recipe) != nil || text.Recipe == nil {
			return errNoRecipe // The parser's own errors can quote a Secret.
		}
		// Millions of empty lines would take far more memory than their text.
		if len(line) < len(`{"kind":"A"}`) {
			return fmt.Errorf("line %d is not an object", len(text.Lines))
		}
		return nil
	})
	switch {
	case err != nil:
		return Text{}, err
	case hex.EncodeToString(whole.Sum(nil)) != first.Digest:
		return Text{}, errors.New("its content does not match its digest")
	case HasRecipe(first) && text.Recipe == nil:
		return Text{}, errNoRecipe
	case len(text.Lines) != int(first.Objects):
		return Text{}, fmt.Errorf("it does not hold the %d objects that it declares", first.Objects)
	case first.Format != formatGenerated:
		return text, nil
	}
	content, err := text.Decode()
	if err != nil {
		return Text{}, err
	}
	if err := restoreGenerated(content.Objects, first.Generated); err != nil {
		return Text{}, fmt.Errorf("its generated fields: %w", err)
	}
	return content.Text()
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
