package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"regexp"
	"slices"
	"strings"
)

var keyName = regexp.MustCompile(`(Annotation|Label|Finalizer)$`)

// annotationReference lists the constants that name keys, under the comments of their groups.
func annotationReference() ([]byte, error) {
	files, err := parseFolder("api/v1alpha1")
	b := &bytes.Buffer{}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			group, ok := node.(*ast.GenDecl)
			if !ok {
				continue
			}
			keys := slices.DeleteFunc(slices.Clone(group.Specs), func(spec ast.Spec) bool {
				value, ok := spec.(*ast.ValueSpec)
				return !ok || !keyName.MatchString(value.Names[0].Name)
			})
			if len(keys) > 0 {
				fmt.Fprintf(b, "\n## %s\n\n", strings.TrimSuffix(oneLine(group.Doc.Text()), "."))
			}
			for _, spec := range keys {
				key := spec.(*ast.ValueSpec)
				name := key.Names[0].Name
				meaning, documented := strings.CutPrefix(oneLine(key.Doc.Text()), name)
				if !documented || group.Doc == nil {
					return nil, fmt.Errorf("%s needs a comment, and a group that has one", name)
				}
				fmt.Fprintf(b, "- %s%s\n", code(stringsIn(key)[0]), escapeHTML(meaning))
			}
		}
	}
	return b.Bytes(), err
}
