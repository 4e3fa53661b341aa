package argocd

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
)

var (
	action = regexp.MustCompile(`(?s)\{\{(.*?)\}\}`)
	// plainAction matches a parameter in either of Argo CD's syntaxes, which `index` may go on from.
	plainAction = regexp.MustCompile(`^\s*(?:\.?([\w./\[\]-]+)|index\s+\.([\w.]+)\s+"?([\w./-]+)"?)\s*$`)

	errLogic = errors.New("its template does more than to put in parameters that Nave has")
)

// fill returns a copy of a template with its parameters replaced.
func fill(template any, parameter func(string) (string, bool)) (_ any, err error) {
	switch template := template.(type) {
	case string:
		return fillText(template, parameter)
	case []any:
		items := make([]any, len(template))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = fill(template[i], parameter)
		}
		return items, err
	case map[string]any:
		fields := map[string]any{}
		for key, value := range template {
			if fields[key], err = fill(value, parameter); err != nil || strings.Contains(key, "{{") {
				return nil, cmp.Or(err, errLogic)
			}
		}
		return fields, nil
	}
	return template, nil
}

func fillText(template string, parameter func(string) (string, bool)) (_ string, err error) {
	return action.ReplaceAllStringFunc(template, func(text string) string {
		match := plainAction.FindStringSubmatch(text[2 : len(text)-2])
		if match == nil {
			err = errLogic
			return ""
		}
		value, known := parameter(cmp.Or(match[1], match[2]+"."+match[3]))
		if !known {
			err = errors.New("a SyncSet has nothing like its parameter " + strings.TrimSpace(match[0]))
		}
		return value
	}), err
}

// mentions reports whether a key or a string within a value holds some text.
func mentions(value any, text string) bool {
	return anyText(value, func(s string, _ bool) bool { return strings.Contains(s, text) })
}

// mentionsAny reports whether a value has a string that is not empty.
func mentionsAny(value any) bool {
	return anyText(value, func(s string, isKey bool) bool { return !isKey && s != "" })
}

func anyText(value any, is func(text string, isKey bool) bool) bool {
	switch value := value.(type) {
	case string:
		return is(value, false)
	case []any:
		for _, item := range value {
			if anyText(item, is) {
				return true
			}
		}
	case map[string]any:
		for key, child := range value {
			if is(key, true) || anyText(child, is) {
				return true
			}
		}
	}
	return false
}
