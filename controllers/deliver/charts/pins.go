package charts

import (
	"cmp"
	"context"
	"encoding/base64"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/source/render/answers"
)

// pins keep the generated values from which no draw can be read, such as a hash of a random text, or a certificate whose
// authority's key is gone. Each maps what a render gives to what the cluster had, for as long as the render gives that.
type pins map[string]string

var checksum = regexp.MustCompile(`^[0-9a-f]{32,}$`)

// A unit is a line of a generated field, or the whole field if it has certificates.
type unit struct {
	object *unstructured.Unstructured
	field  pointer
	// lines are those of the field, shared by its units. Encoded says that it holds them in base64.
	lines   []string
	index   int
	encoded bool
	// altered is the line with other draws.
	altered string
	// certificate and draw say what it holds as it was drawn.
	certificate, draw bool
}

func (u unit) text() string { return u.lines[u.index] }

func (u unit) key() string {
	return digest.Of([]string{u.object.GetKind(), u.object.GetNamespace(), u.object.GetName(), u.field[len(u.field)-1], u.text()})
}

// isChecksum reports whether the unit is there to restart Pods when a configuration changes.
func (u unit) isChecksum() bool { return !holdsData(u.object) && checksum.MatchString(u.text()) }

func holdsData(obj *unstructured.Unstructured) bool {
	return obj.GetAPIVersion() == "v1" && (obj.GetKind() == "Secret" || obj.GetKind() == "ConfigMap")
}

func (u unit) set(text string) {
	u.lines[u.index] = text
	value := strings.Join(u.lines, "\n")
	if u.encoded {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	u.field.set(u.object.Object, value)
}

// unitsOf splits a generated field.
func unitsOf(obj *unstructured.Unstructured, f difference, draws answers.Draws) (units []unit) {
	text, ok := f.value.(string)
	altered, _ := f.other.(string)
	whole := unit{object: obj, field: f.at}
	if decoded, isBase64 := decodeBase64(text); isBase64 && isSecret(obj) && f.at[0] == "data" {
		text, whole.encoded = decoded, true
		altered, _ = decodeBase64(altered)
	}
	if whole.lines, whole.certificate = []string{text}, holdsCertificate(text, draws); !ok {
		return nil
	} else if whole.certificate {
		return []unit{whole}
	}
	lines, alteredLines := strings.Split(text, "\n"), strings.Split(altered, "\n")
	for i := range min(len(lines), len(alteredLines)) {
		if u := whole; lines[i] != alteredLines[i] {
			u.lines, u.index, u.altered = lines, i, alteredLines[i]
			found := map[string]string{}
			readDraws(difference{value: lines[i], other: u.altered}, []string{lines[i]}, draws, found)
			u.draw = len(found) > 0 || len(spansIn(text, altered, draws)) > 0 && strings.Contains(text, pemStart)
			units = append(units, u)
		}
	}
	return units
}

// pin gives the copies of the latest render's objects the values that are pinned, and returns the pins that it has used.
func (g *generated) pin(ctx context.Context, objects []*unstructured.Unstructured) (pins, error) {
	var certificates, checksums, others []unit
	for i, fields := range g.fields {
		for _, f := range fields {
			for _, u := range unitsOf(objects[i], f, g.latest.Questions.Draws) {
				switch {
				case u.certificate:
					certificates = append(certificates, u)
				case u.isChecksum():
					checksums = append(checksums, u)
				case !u.draw:
					others = append(others, u)
				}
			}
		}
	}
	p := &pinner{generated: g, used: pins{}}
	err := cmp.Or(p.pinCertificates(ctx, certificates), p.pinEach(ctx, others))
	if err != nil || len(checksums) == 0 {
		return p.used, err
	}
	// A checksum over something that has changed must restart its Pods.
	if p.keepsOnly = g.current && len(g.uncertain) == 0; !p.keepsOnly {
		p.keepsOnly, err = g.changesData(ctx, objects)
	}
	return p.used, cmp.Or(err, p.pinEach(ctx, checksums))
}

// A pinner finds the pins of one render.
type pinner struct {
	*generated
	used pins
	// keepsOnly forbids new pins.
	keepsOnly bool
	// doubted is the render with the uncertain draws altered, once that has been needed.
	doubted map[identity]*unstructured.Unstructured
}

func (p *pinner) pinEach(ctx context.Context, units []unit) error {
	for _, u := range units {
		text, ok, err := p.valueFor(ctx, u)
		if err != nil {
			return err
		}
		if ok {
			p.used[u.key()] = text
			u.set(text)
		}
	}
	return nil
}

// pinCertificates pins all or none, since a certificate is of no use beside another's key or authority.
func (p *pinner) pinCertificates(ctx context.Context, units []unit) error {
	texts := make([]string, len(units))
	for i, u := range units {
		text, ok, err := p.valueFor(ctx, u)
		if err != nil || !ok && !isHook(u.object) {
			return err
		}
		texts[i] = cmp.Or(text, u.text())
	}
	for i, u := range units {
		p.used[u.key()] = texts[i]
		u.set(texts[i])
	}
	return nil
}

// valueFor returns what a unit is pinned to. A new pin is only for what has not been rendered with these draws before.
func (p *pinner) valueFor(ctx context.Context, u unit) (_ string, ok bool, _ error) {
	if text, pinned := p.previous.Pins[u.key()]; pinned {
		return text, true, nil
	}
	// Helm has made its checksum of a looked-up password before there was one.
	adopted := u.isChecksum() && !p.current
	if p.keepsOnly || len(p.uncertain) == 0 && !adopted {
		return "", false, nil
	}
	before, err := p.past.before(ctx, u.object)
	if err != nil || before == nil {
		return "", false, err
	}
	text, ok := u.earlier(before)
	if !ok || text == u.text() || adopted {
		return text, ok, nil
	}
	ok, err = p.isDoubted(ctx, u)
	return text, ok, err
}

// isDoubted reports whether a unit is made from an uncertain draw.
func (p *pinner) isDoubted(ctx context.Context, u unit) (_ bool, err error) {
	if asked := p.latest.Questions; len(p.uncertain) == len(asked.Draws) && !asked.Lookups {
		return true, nil
	}
	if p.doubted == nil {
		if p.doubted, err = p.variant(ctx, p.ops, answers.Alteration{Draws: p.uncertain}); err != nil {
			return false, err
		}
	}
	other := p.doubted[identityOf(u.object)]
	return other == nil || !slices.Contains(u.linesIn(other), u.text()), nil
}

// linesIn returns the lines that another version of the object has for the unit's field.
func (u unit) linesIn(other *unstructured.Unstructured) (lines []string) {
	for _, text := range u.field.candidates(u.object, other) {
		if u.encoded {
			text, _ = decodeBase64(text)
		}
		if u.certificate {
			return []string{text}
		}
		lines = append(lines, strings.Split(text, "\n")...)
	}
	return lines
}

// earlier returns what an earlier version of the object had for the unit: the one line that agrees with it around its generated part.
func (u unit) earlier(before *unstructured.Unstructured) (_ string, ok bool) {
	lines := u.linesIn(before)
	if u.certificate {
		return strings.Join(lines, ""), len(lines) == 1 && sameCertificates(u.text(), lines[0])
	}
	prefix, suffix := surroundings(u.text(), u.altered)
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return len(line) <= len(prefix)+len(suffix) || !strings.HasPrefix(line, prefix) || !strings.HasSuffix(line, suffix)
	})
	return strings.Join(lines, ""), len(lines) == 1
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

// changesData reports whether any ConfigMap or Secret of a release gets other data than it had.
func (g *generated) changesData(ctx context.Context, objects []*unstructured.Unstructured) (bool, error) {
	for _, obj := range objects {
		if !holdsData(obj) || releaseOf(obj) == "" || isHook(obj) {
			continue
		}
		before, err := g.past.before(ctx, obj)
		if err != nil || before == nil {
			return true, err
		}
		now, was := asStored(obj).Object, asStored(before).Object
		for _, field := range []string{"data", "binaryData"} {
			data, _ := now[field].(map[string]any)
			for key, value := range data {
				if earlier, _ := step(was[field], key); value != nil && !reflect.DeepEqual(value, earlier) {
					return true, nil
				}
			}
		}
	}
	return false, nil
}
