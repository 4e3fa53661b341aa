package build

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nave-gitops/nave/source/render/internal/tree"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// A position is where a fault lies. Line is zero if unknown.
type position struct {
	file string
	line int
}

func (p position) String() string {
	if p.line == 0 {
		return tree.Label(p.file)
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

func (p position) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", p, fmt.Sprintf(format, args...))
}

// A yamlFile is a parsed file, or YAML that is inline in one. It knows the positions of its values.
type yamlFile struct {
	manifest.File
	file   string // its path, with links resolved
	name   string // the path that kustomize asks for
	offset int    // lines of the file that come before the text
	dir    string // what its references are relative to
	// patchable marks a plugin's configuration that a kustomization may yet
	// patch, so that its references need not exist.
	patchable bool
}

func (f yamlFile) line(n int) position { return position{f.file, f.offset + n} }

// find returns the first scalar with a value, or failing that with key=value.
func (f yamlFile) find(value string) *yaml.Node {
	var keyed *yaml.Node
	for _, root := range f.Documents {
		for n := range manifest.Walk(root) {
			if n.Kind == yaml.ScalarNode && n.Value == value {
				return n
			}
			if keyed == nil && strings.HasSuffix(n.Value, "="+value) {
				keyed = n
			}
		}
	}
	return keyed
}

func (f yamlFile) at(value string) position {
	if n := f.find(value); n != nil {
		return f.line(n.Line)
	}
	return position{file: f.file}
}

// wrap gives an error of package manifest its position.
func (f yamlFile) wrap(err error) error {
	if e, ok := errors.AsType[*manifest.Error](err); ok {
		return f.line(e.Line).errorf("%s", e.Reason)
	}
	return err
}

// checkSingle refuses a second document where kustomize would ignore it.
func (f yamlFile) checkSingle() error {
	if len(f.Documents) > 1 {
		return f.line(f.Documents[1].Line).errorf("a second document, where kustomize reads only one")
	}
	return nil
}

// isInline tells text from a path, in the fields that take both.
func isInline(entry string) bool {
	return entry == "" || strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") && strings.Contains(entry, ":")
}

// inline parses YAML that is the value of one of f's fields.
func (f yamlFile) inline(text string, fileBytes int64) (_ yamlFile, err error) {
	if n := f.find(text); n != nil {
		f.offset += n.Line
		if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
			f.offset--
		}
	}
	f.File, err = manifest.Parse([]byte(text), fileBytes)
	return f, f.wrap(err)
}
