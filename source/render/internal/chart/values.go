package chart

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// Values are what templates see as .Values.
type Values map[string]any

// ParseValues reads a values file, which messages call by name.
func ParseValues(name string, data []byte) (Values, error) {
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
	if holds(values, "ENC[AES256_GCM,data:") {
		return nil, errors.New(name + ": is encrypted with SOPS, but Nave decrypts only after rendering; " +
			"commit an encrypted Secret manifest, and give its name to the chart, most often as existingSecret")
	}
	return values, nil
}

// With returns the values after a later file's, merged as by a second --values.
func (v Values) With(later Values) Values { return loader.MergeMaps(v, later) }

// holds reports whether a string in a value contains text.
func holds(value any, text string) bool {
	switch v := value.(type) {
	case string:
		return strings.Contains(v, text)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holds(item, text) })
	case map[string]any:
		return holds(slices.Collect(maps.Values(v)), text)
	}
	return false
}
