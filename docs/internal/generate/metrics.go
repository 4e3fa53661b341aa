package main

import (
	"bytes"
	"go/ast"
	"maps"
	"slices"
	"strings"
)

// metricReference reads each call whose strings are a metric's name, its help and its labels.
func metricReference() ([]byte, error) {
	files, err := parseFolder("controllers/internal/metrics")
	byName := map[string][]string{}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok {
				if texts := stringsIn(call); len(texts) > 1 && strings.HasPrefix(texts[0], "nave_") {
					byName[texts[0]] = texts[1:]
				}
			}
		}
	}
	b := &bytes.Buffer{}
	header(b, "Metric", "Labels", "Meaning")
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		help, labels := byName[name][0], byName[name][1:]
		row(b, code(name), code(strings.Join(labels, "`, `")), help)
	}
	return b.Bytes(), err
}
