package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// field is one row of a kind's table.
type field struct {
	path     string
	schema   schema
	required bool
	// sameAs is the path under which this field's own fields are listed instead.
	sameAs string
}

// fieldsOf lists a kind's fields, depth first. A structure that occurs several
// times is spelled out once, where it is least deep.
func fieldsOf(root schema) []field {
	root.Properties = maps.Clone(root.Properties)
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(root.Properties, name)
	}
	all := flatten("", root)
	byDepth := slices.SortedStableFunc(slices.Values(all), func(a, b field) int {
		return strings.Count(a.path, ".") - strings.Count(b.path, ".")
	})

	var fields []field
	for i := 0; i < len(all); i++ {
		f := all[i]
		own, _ := element(f.schema)
		if children := flatten("", own); len(children) > 2 {
			first := byDepth[slices.IndexFunc(byDepth, func(other field) bool {
				theirs, _ := element(other.schema)
				return reflect.DeepEqual(own.Properties, theirs.Properties) && slices.Equal(own.Required, theirs.Required)
			})]
			if first.path != f.path {
				f.sameAs = first.path
				i += len(children)
			}
		}
		fields = append(fields, f)
	}
	return fields
}

func flatten(prefix string, object schema) (fields []field) {
	if sharedType(object) != "" {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		s := object.Properties[name]
		fields = append(fields, field{path: prefix + name, schema: s, required: slices.Contains(object.Required, name)})
		inner, suffix := element(s)
		fields = append(fields, flatten(prefix+name+suffix+".", inner)...)
	}
	return fields
}

// member returns the schema of a list's items or a map's values, or else nil.
func member(s schema) (_ *schema, suffix string) {
	switch {
	case s.Items != nil:
		return s.Items.Schema, "[]"
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema, ".*"
	}
	return nil, ""
}

// element looks through lists and maps, and says how a path does the same.
func element(s schema) (_ schema, suffix string) {
	inner, suffix := member(s)
	if inner == nil {
		return s, ""
	}
	s, rest := element(*inner)
	return s, suffix + rest
}

// sharedType names the types that Kubernetes documents. A CRD inlines them, so
// only their fields give them away.
func sharedType(s schema) string {
	switch strings.Join(slices.Sorted(maps.Keys(s.Properties)), " ") {
	case "matchExpressions matchLabels":
		return "label selector"
	case "lastTransitionTime message observedGeneration reason status type":
		return "condition"
	}
	return ""
}

func typeOf(s schema) string {
	switch inner, _ := member(s); {
	case inner != nil && s.Type == "array":
		return "list of " + typeOf(*inner)
	case inner != nil:
		return "map of " + typeOf(*inner)
	case sharedType(s) != "":
		return sharedType(s)
	case s.XIntOrString:
		return "integer or string"
	case s.Format == "date-time":
		return "time"
	case s.Format == "byte":
		return "base64"
	case s.Type == "":
		return "any"
	}
	return s.Type
}

// rulesOf says in words what the API server demands of a value.
func rulesOf(s schema) (rules []string) {
	if len(s.Enum) > 0 {
		values := make([]string, len(s.Enum))
		for i, v := range s.Enum {
			values[i] = literal(v.Raw)
		}
		rules = append(rules, strings.Join(values, ", "))
	}
	rules = slices.Concat(rules,
		bounds("value", s.Minimum, s.Maximum),
		bounds("length", s.MinLength, s.MaxLength),
		bounds("items", s.MinItems, s.MaxItems),
		bounds("keys", s.MinProperties, s.MaxProperties),
	)
	if s.Pattern != "" {
		rules = append(rules, "matches "+code(s.Pattern))
	}
	for _, v := range s.XValidations {
		if v.Message == "" {
			v.Message = code(v.Rule)
		}
		rules = append(rules, v.Message)
	}
	if inner, _ := member(s); inner != nil {
		for _, rule := range rulesOf(*inner) {
			rules = append(rules, "each: "+rule)
		}
	}
	return rules
}

func bounds[N int64 | float64](what string, low, high *N) []string {
	number := func(n *N) string { return strconv.FormatFloat(float64(*n), 'f', -1, 64) }
	switch {
	case low != nil && high != nil:
		return []string{fmt.Sprintf("%s %s to %s", what, number(low), number(high))}
	case low != nil:
		return []string{what + " ≥ " + number(low)}
	case high != nil:
		return []string{what + " ≤ " + number(high)}
	}
	return nil
}
