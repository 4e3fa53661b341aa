package chart

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	helm "helm.sh/helm/v4/pkg/chart/v2"
)

// Helm's errors are text that may quote values. This file picks out what is safe to show.

type (
	// A syntaxError is that of a template which cannot be parsed, whatever its values.
	syntaxError struct{ error }
	// A schemaError is that of values which break a schema.
	schemaError struct{ error }
)

// submatch compiles its pattern on the spot, since only a failed render gets here.
func submatch(pattern, text string) []string {
	return regexp.MustCompile(pattern).FindStringSubmatch(text)
}

// syntaxFault finds the YAML parser's complaint. Those with a line are fixed phrases.
func syntaxFault(err error) (line, reason string, ok bool) {
	m := submatch(`yaml: line (\d+): (.*)`, err.Error())
	if m == nil {
		return "", "", false
	}
	return m[1], m[2], true
}

func (c *Chart) loadError(err error) error {
	dir := ""
	for _, m := range regexp.MustCompile(`error unpacking subchart (\S+) in `).FindAllStringSubmatch(err.Error(), -1) {
		dir = path.Join(dir, "charts", m[1])
	}
	if invalid, ok := errors.AsType[helm.ValidationError](err); ok {
		return c.errorf(path.Join(dir, MetadataFile), "%s", string(invalid))
	}
	if m := submatch(`cannot load (\S+): `, err.Error()); m != nil {
		if line, reason, ok := syntaxFault(err); ok {
			return c.errorf(path.Join(dir, m[1])+":"+line, "invalid YAML: %s", reason)
		}
		return c.errorf(path.Join(dir, m[1]), "is not a mapping, or has a field of the wrong type")
	}
	if strings.HasSuffix(err.Error(), "file is missing") {
		return c.errorf(path.Join(dir, MetadataFile), "is missing, or is left out by .helmignore")
	}
	return c.errorf(dir, "is neither a chart's folder nor its archive")
}

func (c *Chart) valuesError(err error) error {
	if m := submatch(`type mismatch on ([\w.-]+):`, err.Error()); m != nil {
		return c.errorf(MetadataFile, "the values for the subchart %s must be a mapping", m[1])
	}
	return c.errorf(MetadataFile, "the values cannot be merged with those of its subcharts")
}

func (c *Chart) templateError(err error) error {
	text := err.Error()
	if m := submatch(`^parse error at \((.*?)\): (.*)`, text); m != nil {
		return syntaxError{c.errorf(inside(m[1]), "%s", m[2])}
	}
	// This is `required` or `fail`.
	if m := submatch(`(?s)^execution error at \((.*?:\d+):\d+\): (.*)`, text); m != nil {
		return c.errorf(inside(m[1]), "%s", c.ownWords(m[2]))
	}
	at, expression, cause := innermostFrame(text)
	if at == "" {
		return c.errorf("templates", "a template fails; `helm template` tells why")
	}
	return c.errorf(inside(at), "at <%s>: %s", expression, c.reason(cause))
}

// templatePosition returns the file and the line at which an execution has failed.
func (c *Chart) templatePosition(err error) string {
	at, _, _ := innermostFrame(fmt.Sprint(err))
	return path.Join(c.origin, inside(at))
}

// innermostFrame follows the frames of an error through `include`. Those inside `tpl` quote a value.
func innermostFrame(text string) (at, expression, cause string) {
	frames := regexp.MustCompile(`(\S+:\d+):\d+:?\s+executing "[^"]*" at <(.*?)>:\s+`)
	for _, m := range frames.FindAllStringSubmatchIndex(text, -1) {
		if file := text[m[2]:m[3]]; strings.Contains(file, "/templates/") {
			at, expression, cause = file, text[m[4]:m[5]], text[m[1]:]
		}
	}
	return at, expression, cause
}

// reason returns the part of a cause that names only types, fields and templates.
func (c *Chart) reason(cause string) string {
	const harmless = `^(?:nil pointer evaluating|wrong type for value|invalid value; expected|can't evaluate field|wrong number of args).*` +
		`|^range can't iterate over|^error calling \w+: (?:incompatible|invalid) types? for comparison|^error calling \w+: \w+ of (?:untyped nil|nil pointer)`
	if m := submatch(harmless, cause); m != nil {
		return strings.Replace(m[0], "iterate over", "iterate over this value", 1)
	}
	if m := submatch(`no template "(.*?)" associated`, cause); m != nil {
		return "no template is named " + c.ownWords(m[1])
	}
	if strings.Contains(cause, "nested reference name") {
		return "templates include each other without end"
	}
	if m := submatch(`^error calling (\w+):`, cause); m != nil {
		return m[1] + " fails on this value"
	}
	return "the expression fails on these values"
}

// ownWords keeps, of a message, the words that the templates spell out. The rest came from values.
func (c *Chart) ownWords(message string) string {
	word := regexp.MustCompile(`[\pL\pN]+`)
	own := map[string]bool{}
	for sub := range family(c.helm) {
		for _, file := range sub.Templates {
			for _, w := range word.FindAllString(strings.ReplaceAll(string(file.Data), `\n`, " "), -1) {
				own[w] = true
			}
		}
	}
	fields := strings.Fields(message)
	for i, field := range fields {
		for _, w := range word.FindAllString(field, -1) {
			if !own[w] {
				fields[i] = "…"
			}
		}
	}
	return strings.Join(fields, " ")
}
