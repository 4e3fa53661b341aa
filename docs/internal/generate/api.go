package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type (
	crd    = apiextensionsv1.CustomResourceDefinition
	schema = apiextensionsv1.JSONSchemaProps
)

// apiReference describes the CRDs, so that it says what the API server enforces and what kubectl explain shows.
func apiReference() ([]byte, error) {
	crds, err := load("config/crd")
	return page(crds), err
}

// load reads the files that controller-gen names GROUP_PLURAL.yaml, by kind.
func load(dir string) ([]crd, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*_*.yaml"))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no CRDs in %s", dir)
	}
	crds := make([]crd, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := yaml.UnmarshalStrict(data, &crds[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if v := crds[i].Spec.Versions; len(v) != 1 || v[0].Schema == nil || v[0].Schema.OpenAPIV3Schema == nil {
			return nil, fmt.Errorf("%s: want a CRD with one version and its schema", path)
		}
	}
	slices.SortFunc(crds, func(a, b crd) int { return cmp.Compare(a.Spec.Names.Kind, b.Spec.Names.Kind) })
	return crds, nil
}

func page(crds []crd) []byte {
	b := &bytes.Buffer{}
	header(b, "Kind", "Scope", "Purpose")
	for _, c := range crds {
		kind := c.Spec.Names.Kind
		purpose, _, _ := strings.Cut(oneLine(c.Spec.Versions[0].Schema.OpenAPIV3Schema.Description), ". ")
		row(b, fmt.Sprintf("[%s](#%s)", kind, strings.ToLower(kind)), string(c.Spec.Scope), strings.TrimSuffix(purpose, ".")+".")
	}
	explained := map[string]bool{}
	for _, c := range crds {
		section(b, c, explained)
	}
	return b.Bytes()
}

// section gives the later paragraphs of a description a heading of their own, and enters them in explained.
func section(b *bytes.Buffer, c crd, explained map[string]bool) {
	names, version := c.Spec.Names, c.Spec.Versions[0]
	root := *version.Schema.OpenAPIV3Schema
	fmt.Fprintf(b, "\n## %s\n\n%s\n\n", names.Kind, escapeHTML(root.Description))
	fmt.Fprintf(b, "- API version: `%s/%s`\n- Scope: %s\n- Resource: `%s`\n", c.Spec.Group, version.Name, c.Spec.Scope, names.Plural)
	if len(names.ShortNames) > 0 {
		fmt.Fprintf(b, "- Short names: `%s`\n", strings.Join(names.ShortNames, "`, `"))
	}
	for _, rule := range rulesOf(root) {
		fmt.Fprintf(b, "- Rule: %s\n", escapeHTML(rule))
	}

	b.WriteByte('\n')
	header(b, "Field", "Type", "Required", "Default", "Allowed values", "Description")
	var details bytes.Buffer
	for _, f := range fieldsOf(root) {
		var required, byDefault string
		if f.required {
			required = "yes"
		}
		if f.schema.Default != nil {
			byDefault = literal(f.schema.Default.Raw)
		}
		description, more, _ := strings.Cut(f.schema.Description, "\n\n")
		// The kinds that Nave writes repeat a Sync's fields, and so do a Sync's overrides.
		if more != "" && !explained[more] && !strings.HasPrefix(f.path, "spec.overrides[].") {
			title := names.Kind + " " + f.path
			description += fmt.Sprintf(" [More](#%s)", anchorOf(title))
			fmt.Fprintf(&details, "\n### %s\n\n%s\n", title, escapeHTML(f.schema.Description))
			explained[more] = true
		}
		if f.sameAs != "" {
			description += " Same fields as " + code(f.sameAs) + "."
		}
		row(b, code(f.path), typeOf(f.schema), required, byDefault, strings.Join(rulesOf(f.schema), "; "), description)
	}

	if len(version.AdditionalPrinterColumns) > 0 {
		b.WriteByte('\n')
		header(b, "Column of `kubectl get`", "Shows")
	}
	for _, column := range version.AdditionalPrinterColumns {
		if column.Priority > 0 {
			column.Name += " (with `-o wide`)"
		}
		row(b, column.Name, code(column.JSONPath))
	}
	b.Write(details.Bytes())
}

// literal shows a JSON value, a string without its quotes.
func literal(raw []byte) string {
	var s string
	if json.Unmarshal(raw, &s) == nil && s != "" {
		return code(s)
	}
	return code(string(raw))
}
