package bundle

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/source/render"
)

// Text is Content whose objects are encoded. Most are the same as in the render before, and need not be decoded again.
type Text struct {
	Lines  []Line
	Recipe *render.Recipe
}

// A Line is an object as JSON, without a line break.
type Line []byte

// A LineID is the same only for the same Line.
type LineID [sha256.Size]byte

var errNoObject = errors.New("a line is not an object")

// LineOf encodes an object as a Bundle has it.
func LineOf(obj *unstructured.Unstructured) (Line, error) {
	line, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, fmt.Errorf("encoding %s %s: %w", obj.GetKind(), obj.GetName(), err)
	}
	return line, nil
}

// ID returns a digest of the Line.
func (l Line) ID() LineID { return sha256.Sum256(l) }

// Object decodes the Line.
func (l Line) Object() (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	// The parser's own errors can quote a Secret.
	if utiljson.Unmarshal(l, &obj.Object) != nil || obj.GetKind() == "" {
		return nil, errNoObject
	}
	return obj, nil
}

// Text encodes the objects.
func (c Content) Text() (_ Text, err error) {
	text := Text{Lines: make([]Line, len(c.Objects)), Recipe: c.Recipe}
	for i, obj := range c.Objects {
		if text.Lines[i], err = LineOf(obj); err != nil {
			return Text{}, err
		}
	}
	return text, nil
}

// Decode empties the lines as it goes, so that a large render is not held twice.
func (t Text) Decode() (Content, error) {
	content := Content{Recipe: t.Recipe}
	for i, line := range t.Lines {
		obj, err := line.Object()
		if err != nil {
			return Content{}, fmt.Errorf("line %d is not an object", i+1)
		}
		content.Objects, t.Lines[i] = append(content.Objects, obj), nil
	}
	return content, nil
}
