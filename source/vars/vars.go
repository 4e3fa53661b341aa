// Package vars resolves ${cluster.name}, ${cluster.labels.KEY},
// ${cluster.vars.KEY} and ${vars.KEY}, and a SyncSet's ${item.KEY}.
//
// It works on parsed strings, in one pass, so a value arrives verbatim and can
// neither change a type nor add a field. Other $ text is left alone.
package vars

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Values holds variables by full name, such as "cluster.labels.env".
type Values map[string]string

// placeholder captures the name. A second $ before it is the escape.
var placeholder = regexp.MustCompile(`\$?\$\{(cluster\.name|(?:cluster\.labels|cluster\.vars|vars)\.[\w./-]+)(?:(?::-|\|)[^}]*)?\}`)

// lookalike matches what was meant to be a placeholder, and captures the part that holds no value.
var lookalike = regexp.MustCompile(`(?i)\$?\$\{(\s*(?:clusters?|vars?)\.)`)

// checkSpelling refuses a placeholder that would be delivered as text because of a slip.
func checkSpelling(s string) error {
	if !strings.Contains(s, "${") {
		return nil
	}
	for _, m := range lookalike.FindAllStringSubmatch(placeholder.ReplaceAllString(s, ""), -1) {
		if !strings.HasPrefix(m[0], "$$") {
			return fmt.Errorf("%q starts no variable: write ${cluster.name}, ${cluster.labels.KEY}, ${cluster.vars.KEY} or "+
				"${vars.KEY}; if it is text, annotate the object with nave.dev/substitute: \"false\"", "${"+m[1])
		}
	}
	return nil
}

const (
	typeInt  = "int"
	typeBool = "bool"

	// A long value that is used often would multiply in the controller's
	// memory. These bound what values add to a render, to a chart's values, and to a name or a path.
	maxAdded         = 64 << 20
	maxAddedToValues = 1 << 20
	maxAddedToName   = 4 << 10
)

// expression is a parsed placeholder.
type expression struct {
	name     string
	fallback *string
	typ      string
}

// parse reads a name and its modifiers: [:-default][|type].
func parse(name, modifiers string) (expression, error) {
	e := expression{name: name}
	for _, typ := range []string{typeInt, typeBool} {
		if rest, ok := strings.CutSuffix(modifiers, "|"+typ); ok {
			e.typ, modifiers = typ, rest
			break
		}
	}
	// The first closing brace ends a placeholder, so a second would stay behind.
	if strings.Contains(modifiers, "{") {
		return e, fmt.Errorf("the default of ${%s} may hold neither a brace nor another variable", name)
	}
	if fallback, ok := strings.CutPrefix(modifiers, ":-"); ok {
		e.fallback = &fallback
	} else if modifiers != "" {
		return e, fmt.Errorf("${%s} has an unknown conversion; write ${%[1]s|int}, ${%[1]s|bool} or ${%[1]s:-default|int}", name)
	}
	return e, nil
}

// resolve gives the default only to an unset variable: an empty one is a value.
func (e expression) resolve(values Values) (any, error) {
	value, ok := values[e.name]
	switch {
	case ok:
	case e.fallback != nil:
		value = *e.fallback
	default:
		return nil, fmt.Errorf("${%s} is not set and has no default", e.name)
	}
	switch e.typ {
	case typeInt:
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("${%s|int} is not an integer", e.name)
		}
		return n, nil
	case typeBool:
		if value != "true" && value != "false" {
			return nil, fmt.Errorf("${%s|bool} is neither true nor false", e.name)
		}
		return value == "true", nil
	}
	return value, nil
}

// expand replaces each placeholder in s by what resolve gives for it. The
// result is a string, unless s is a single converted placeholder.
func expand(s string, resolve func(expression) (any, error)) (any, error) {
	return expandMatches(placeholder, s, resolve)
}

func expandMatches(pattern *regexp.Regexp, s string, resolve func(expression) (any, error)) (any, error) {
	if !strings.Contains(s, "${") {
		return s, nil
	}
	var out strings.Builder
	rest := s
	for m := pattern.FindStringSubmatchIndex(rest); m != nil; m = pattern.FindStringSubmatchIndex(rest) {
		text, name, modifiers := rest[m[0]:m[1]], rest[m[2]:m[3]], rest[m[3]:m[1]-1]
		out.WriteString(rest[:m[0]])
		rest = rest[m[1]:]
		if strings.HasPrefix(text, "$$") {
			out.WriteString(text[1:])
			continue
		}
		e, err := parse(name, modifiers)
		if err != nil {
			return nil, err
		}
		if e.typ != "" && text != s {
			return nil, fmt.Errorf("${%s|%s} must be the whole value", e.name, e.typ)
		}
		value, err := resolve(e)
		if err != nil || e.typ != "" {
			return value, err
		}
		fmt.Fprint(&out, value)
	}
	out.WriteString(rest)
	return out.String(), nil
}

// resolver returns a function for expand that hands out at most limit bytes.
func (v Values) resolver(limit int) func(expression) (any, error) {
	left := limit
	return func(e expression) (any, error) {
		if left -= len(v[e.name]); left < 0 {
			return nil, fmt.Errorf("with ${%s}, variables add more than %d bytes", e.name, limit)
		}
		return e.resolve(v)
	}
}

// Expand resolves the variables in a name or a path.
func (v Values) Expand(s string) (string, error) {
	if !strings.Contains(s, "$") {
		return s, nil
	}
	out, err := expand(s, v.resolver(maxAddedToName))
	if err := cmp.Or(err, checkSpelling(s)); err != nil {
		return "", err
	}
	return fmt.Sprint(out), nil
}

// Mentions returns the names of the variables that a text uses or escapes.
func Mentions(text string) (names []string) {
	if !strings.Contains(text, "${") {
		return nil
	}
	for _, m := range placeholder.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	return names
}

// Escape keeps whatever reads as a variable in text from being resolved.
func Escape(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return placeholder.ReplaceAllString(text, "$$$0")
}

// Resolve resolves the variables in a value or a file. The result is a string, unless text is a single converted placeholder.
func (v Values) Resolve(text string) (any, error) { return expand(text, v.resolver(maxAddedToValues)) }

// ExpandValues resolves the variables in the strings of a chart's values, in
// place. What then still reads as a variable is escaped, so that it arrives
// verbatim although the chart's output is substituted in its turn.
func (v Values) ExpandValues(values map[string]any) error {
	resolve := v.resolver(maxAddedToValues)
	_, err := rewriteValue(values, func(s string) (any, error) {
		out, err := expand(s, resolve)
		if text, ok := out.(string); ok {
			out = Escape(text)
		}
		return out, err
	})
	return err
}
