package charts

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/source/render/answers"
)

// A span is where a draw stands in a text.
type span struct {
	site       string
	start, end int
}

// spansIn finds the draws in a text, in order. The altered text tells one from a chance likeness.
// Certificates do not count: they come with keys that no object may hold.
func spansIn(text, altered string, draws answers.Draws) (spans []span) {
	if len(text) != len(altered) {
		altered = "" // Something before a draw has changed its length.
	}
	for _, site := range draws.Sites() {
		value := draws[site].Values[0]
		if len(draws[site].Values) > 1 || value == "" {
			continue
		}
		for from := 0; strings.Contains(text[from:], value); {
			s := span{site: site, start: from + strings.Index(text[from:], value)}
			s.end, from = s.start+len(value), s.start+1
			overlaps := slices.ContainsFunc(spans, func(other span) bool { return s.start < other.end && other.start < s.end })
			if !overlaps && (altered == "" && len(value) >= unmistakable || altered != "" && altered[s.start:s.end] == answers.Altered(value)) {
				spans = append(spans, s)
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

// unmistakable is the length from which a draw is not found by chance.
const unmistakable = 8

// readDraws enters in found, by site, what an earlier version of a field had in the places of its draws.
func readDraws(f difference, candidates []string, draws answers.Draws, found map[string]string) {
	text, ok := textOf(f.value)
	altered, _ := textOf(f.other)
	if !ok {
		return
	}
	layers, alteredLayers := layersOf(text), layersOf(altered)
	for depth, layer := range layers[:min(len(layers), len(alteredLayers))] {
		spans := spansIn(layer, alteredLayers[depth], draws)
		for i, s := range spans {
			if value, ok := readSpan(layer, spans, i, atDepth(candidates, depth)); ok && found[s.site] == "" {
				found[s.site] = value
			}
		}
		if len(spans) > 0 {
			return
		}
	}
}

func atDepth(texts []string, depth int) (decoded []string) {
	for _, text := range texts {
		if layers := layersOf(text); depth < len(layers) {
			decoded = append(decoded, layers[depth])
		}
	}
	return decoded
}

// readSpan returns what stands in the place of one span in the first earlier text that has such a place. It goes by the
// whole text, then by the line, and then by the nearest characters, since a setting beside the value may have changed.
func readSpan(text string, spans []span, index int, earlier []string) (value string, ok bool) {
	s := spans[index]
	lineStart := strings.LastIndexByte(text[:s.start], '\n') + 1
	lineEnd := s.end + strings.IndexByte(text[s.end:]+"\n", '\n')
	for _, context := range []struct {
		start, end int
		open, shut string
	}{
		{0, len(text), `\A`, `\z`},
		{lineStart, lineEnd, `(?m)^`, `$`},
		{lineStart, min(lineEnd, s.end+1), `(?m)^`, ""},
		{max(lineStart, s.start-unmistakable), min(lineEnd, s.end+1), "(?m)", ""},
	} {
		if context.end == s.end && context.shut == "" {
			context.shut = "$"
		}
		// Without anything around it, any line would match.
		if context.open != `\A` && strings.TrimSpace(text[context.start:s.start]) == "" {
			continue
		}
		place, err := regexp.Compile(context.open + patternFor(text, spans, index, context.start, context.end) + context.shut)
		if err != nil {
			continue // The text is binary, or too long for a pattern.
		}
		for _, candidate := range earlier {
			if matches := place.FindAllStringSubmatch(candidate, 2); len(matches) == 1 {
				return matches[0][1], true
			}
		}
	}
	return "", false
}

// patternFor matches a part of a text with any values for its draws, and captures one of those.
func patternFor(text string, spans []span, index, start, end int) string {
	var pattern strings.Builder
	for i, s := range spans {
		if s.end <= start || s.start >= end {
			continue
		}
		anyValue := `.+?`
		if strings.Contains(text[s.start:s.end], "\n") {
			anyValue = `(?s:.+?)`
		} else if i+1 < len(spans) && spans[i+1].start == s.end {
			anyValue = strings.Repeat(".", s.end-s.start) // Only its length tells it from the next.
		}
		if i == index {
			anyValue = "(" + anyValue + ")"
		}
		pattern.WriteString(regexp.QuoteMeta(text[start:max(start, s.start)]) + anyValue)
		start = min(s.end, end)
	}
	return pattern.String() + regexp.QuoteMeta(text[start:end])
}
