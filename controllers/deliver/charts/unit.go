package charts

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/source/render/answers"
)

var checksum = regexp.MustCompile(`^[0-9a-f]{32,}$`)

// A derived field is a generated one that holds more than draws as they were drawn.
type derived struct {
	object *unstructured.Unstructured
	at     pointer
	// text is its value, but for the base64 around it if encoded is set.
	text    string
	encoded bool
	// parts are where its generated text stands, and values what each is to be.
	parts  []span
	values []string
	// authorities name those of the certificates that it holds. It is then one part.
	authorities []string
}

// A unit is one part of a derived field.
type unit struct {
	*derived
	index int
}

// unitsOf returns none for a field that its draws explain.
func unitsOf(obj *unstructured.Unstructured, f difference, draws answers.Draws) (units []unit) {
	text, ok := f.value.(string)
	altered, _ := f.other.(string)
	d := &derived{object: obj, at: f.at, text: text, authorities: authoritiesIn(text, draws)}
	if decoded, isBase64 := decodeBase64(text); isBase64 && isSecret(obj) && f.at[0] == "data" {
		d.text, d.encoded = decoded, true
		altered, _ = decodeBase64(altered)
	}
	switch {
	case !ok:
	case len(d.authorities) > 0:
		d.parts = []span{{end: len(d.text)}}
	default:
		d.parts = derivedParts(d.text, altered, draws)
	}
	for i, part := range d.parts {
		d.values, units = append(d.values, d.text[part.start:part.end]), append(units, unit{d, i})
	}
	return units
}

// derivedParts returns, for each line, the words in which a text differs from its altered version other than by draws.
func derivedParts(text, altered string, draws answers.Draws) (parts []span) {
	layers, alteredLayers := layersOf(text), layersOf(altered)
	for depth, layer := range layers[:min(len(layers), len(alteredLayers))] {
		if withDraws(alteredLayers[depth], layer, draws) == layer {
			return nil
		}
	}
	others, start := strings.Split(withDraws(altered, text, draws), "\n"), 0
	for i, line := range strings.Split(text, "\n") {
		if i < len(others) && line != others[i] {
			if prefix, suffix := surroundings(line, others[i]); len(prefix)+len(suffix) < len(line) {
				parts = append(parts, span{start: start + len(prefix), end: start + len(line) - len(suffix)})
			}
		}
		start += len(line) + 1
	}
	return parts
}

// withDraws returns an altered text with the draws that stand in its original put back.
func withDraws(altered, text string, draws answers.Draws) string {
	for _, s := range spansIn(text, altered, draws) {
		if value := text[s.start:s.end]; len(altered) == len(text) {
			altered = altered[:s.start] + value + altered[s.end:]
		} else {
			altered = strings.ReplaceAll(altered, answers.Altered(value), value)
		}
	}
	return altered
}

// surroundings returns what two lines have in common at their ends, in whole words.
func surroundings(a, b string) (prefix, suffix string) {
	shortest := min(len(a), len(b))
	start, end := 0, 0
	for start < shortest && a[start] == b[start] {
		start++
	}
	for end < shortest-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	const wordly = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/-"
	return strings.TrimRight(a[:start], wordly), strings.TrimLeft(a[len(a)-end:], wordly+"=")
}

// rendered returns the unit as the chart gives it.
func (u unit) rendered() string { return u.text[u.parts[u.index].start:u.parts[u.index].end] }

// value returns the unit as its object has it now.
func (u unit) value() string { return u.values[u.index] }

// key names the unit's pin.
func (u unit) key() string {
	return digest.Of([]string{u.object.GetKind(), u.object.GetNamespace(), u.object.GetName(), u.at[len(u.at)-1], u.rendered()})
}

// sharedKey names the pin of its text in any field, since a chart may put one password into another field later.
func (u unit) sharedKey() (_ string, ok bool) {
	if u.isChecksum() || len(u.rendered()) < unmistakable {
		return "", false
	}
	return digest.Of(u.rendered()), true
}

// isChecksum reports whether the unit is there to restart Pods when a configuration changes.
func (u unit) isChecksum() bool {
	return checksum.MatchString(u.text) && (slices.Contains(u.at, "annotations") || slices.Contains(u.at, "labels"))
}

// set gives the unit another value in its object.
func (u unit) set(value string) {
	u.values[u.index] = value
	text := u.text
	for i, part := range slices.Backward(u.parts) {
		text = text[:part.start] + u.values[i] + text[part.end:]
	}
	if u.encoded {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	u.at.set(u.object.Object, text)
}

// in returns what another version of the object has for the unit.
func (u unit) in(other *unstructured.Unstructured) (_ string, ok bool) {
	texts := u.at.candidates(u.object, other)
	if u.encoded {
		texts = atDepth(texts, 1)
	}
	if len(u.authorities) == 0 {
		return readSpan(u.text, u.parts, u.index, texts)
	}
	i := slices.IndexFunc(texts, func(text string) bool { return sameCertificates(u.text, text) })
	if i < 0 {
		return "", false
	}
	return texts[i], true
}
