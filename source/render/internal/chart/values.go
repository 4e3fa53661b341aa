package chart

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/runtime"
)

// Values are what templates see as .Values.
type Values map[string]any

// ParseValues reads a values file, which messages call by name.
func ParseValues(name string, data []byte) (Values, error) {
	values, err := ParseEncrypted(name, data)
	if holds(map[string]any(values), func(s string) bool { return strings.Contains(s, "ENC[AES256_GCM,data:") }) {
		return nil, errors.New(name + ": holds encrypted values, which are decrypted only in a whole SOPS file " +
			"that is listed among the values files")
	}
	return values, err
}

// ParseEncrypted is ParseValues for a file that may hold ciphertext.
func ParseEncrypted(name string, data []byte) (Values, error) {
	text, err := decode(name, data)
	if err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(bytes.NewReader(text))
	if err != nil {
		if line, reason, ok := syntaxFault(err); ok {
			return nil, fmt.Errorf("%s:%s: invalid YAML: %s", name, line, reason)
		}
		return nil, errors.New(name + ": values must be a YAML mapping")
	}
	return values, nil
}

// With returns the values after a later file's, merged as by a second --values.
func (v Values) With(later Values) Values { return loader.MergeMaps(v, later) }

// Set puts text at a path such as those of `helm --set`. It becomes a boolean or an integer only
// if it spells one and replaces one, in v or in defaults: a password may look like anything.
func (v Values) Set(path, text string, defaults Values) error {
	const marker = "nave-target"
	before := map[string]any(defaults.With(runtime.DeepCopyJSON(v)))
	if strings.ContainsAny(path, "=,") || strvals.ParseIntoString(path+"="+marker, v) != nil {
		return fmt.Errorf("%q is not a path such as db.password, or leads through a value that is no mapping", path)
	}
	var place func(node, old any) any
	place = func(node, old any) any {
		switch node := node.(type) {
		case map[string]any:
			olds, _ := old.(map[string]any)
			for key := range node {
				node[key] = place(node[key], olds[key])
			}
		case []any:
			for i := range node {
				node[i] = place(node[i], nil)
			}
		case string:
			if node == marker {
				return typedLike(old, text)
			}
		}
		return node
	}
	place(map[string]any(v), before)
	return nil
}

func typedLike(old any, text string) any {
	switch word := strings.TrimSpace(text); old.(type) {
	case bool:
		if word == "true" || word == "false" {
			return word == "true"
		}
	case float64, int64:
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			return n
		}
	}
	return text
}

// holds reports whether a string in a value matches.
func holds(value any, matches func(string) bool) bool {
	switch v := value.(type) {
	case string:
		return matches(v)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holds(item, matches) })
	case map[string]any:
		return holds(slices.Collect(maps.Values(v)), matches)
	}
	return false
}
