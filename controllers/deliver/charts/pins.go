package charts

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/source/render/answers"
)

// pins keep the generated values from which no draw can be read, such as a hash of a random text, or a certificate whose
// authority's key is gone. Each maps what a render gives to what the cluster had, for as long as the render gives that.
type pins map[string]string

func holdsData(obj *unstructured.Unstructured) bool {
	return obj.GetAPIVersion() == "v1" && (obj.GetKind() == "Secret" || obj.GetKind() == "ConfigMap")
}

// pin gives the copies of the latest render's objects the values that are pinned, and returns the pins that it has used.
func (g *generated) pin(ctx context.Context, objects []*unstructured.Unstructured) (pins, error) {
	var certificates, checksums, others []unit
	for i, fields := range g.fields {
		for _, f := range fields {
			for _, u := range unitsOf(objects[i], f, g.latest.Questions.Draws) {
				switch {
				case len(u.authorities) > 0:
					certificates = append(certificates, u)
				case u.isChecksum():
					checksums = append(checksums, u)
				default:
					others = append(others, u)
				}
			}
		}
	}
	p := &pinner{generated: g, used: pins{}}
	err := cmp.Or(p.pinCertificates(ctx, certificates), p.pinEach(ctx, others), p.separate(ctx, others))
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
	// altered is the render with the uncertain draws altered, once that has been needed.
	altered map[identity]*unstructured.Unstructured
}

func (p *pinner) pinEach(ctx context.Context, units []unit) error {
	for _, u := range units {
		text, ok, err := p.valueFor(ctx, u)
		if err != nil {
			return err
		}
		if ok {
			p.use(u, text)
		}
	}
	return nil
}

// separate gives a value of its own to each new field that has got another's. That
// happens when a loop loses one item and gains another, since the draws move up.
func (p *pinner) separate(ctx context.Context, units []unit) error {
	if len(p.uncertain) == 0 {
		return nil
	}
	holders := map[string]unit{}
	var added []unit
	for _, u := range units {
		before, err := p.past.before(ctx, u.object)
		if err != nil {
			return err
		}
		if _, existed := u.in(cmp.Or(before, &unstructured.Unstructured{})); existed {
			holders[u.value()] = u
		} else if _, telling := u.sharedKey(); telling {
			added = append(added, u)
		}
	}
	added = slices.DeleteFunc(added, func(u unit) bool {
		holder, taken := holders[u.value()]
		return !taken || holder.rendered() == u.rendered()
	})
	if len(added) == 0 {
		return nil
	}
	redrawn, err := p.redrawn(ctx, p.ops, p.uncertain)
	for _, u := range added {
		if text, ok := u.in(cmp.Or(redrawn[identityOf(u.object)], &unstructured.Unstructured{})); ok {
			p.use(u, text)
		}
	}
	return err
}

func (p *pinner) use(u unit, text string) {
	p.used[u.key()] = text
	if key, ok := u.sharedKey(); ok {
		p.used[key] = text
	}
	u.set(text)
}

// pinCertificates pins all that one authority has issued or none, since a certificate is of no use beside another's key or authority.
func (p *pinner) pinCertificates(ctx context.Context, units []unit) error {
	texts, renewed := make([]string, len(units)), sets.New[string]()
	for i, u := range units {
		text, ok, err := p.valueFor(ctx, u)
		if err != nil {
			return err
		}
		if texts[i] = text; !ok && !isHook(u.object) {
			renewed.Insert(u.authorities...)
		}
	}
	// A field may hold the certificates of several.
	for range units {
		for _, u := range units {
			if renewed.HasAny(u.authorities...) {
				renewed.Insert(u.authorities...)
			}
		}
	}
	for i, u := range units {
		if texts[i] != "" && !renewed.HasAny(u.authorities...) {
			p.use(u, texts[i])
		}
	}
	return nil
}

// valueFor returns what a unit is pinned to. What its own field has held comes first, since a loop's draws move between fields.
func (p *pinner) valueFor(ctx context.Context, u unit) (string, bool, error) {
	if text, ok := p.previous.Pins[u.key()]; ok {
		return text, true, nil
	}
	if text, ok, err := p.earlierValue(ctx, u); ok || err != nil {
		return text, ok, err
	}
	key, shared := u.sharedKey()
	text, ok := p.previous.Pins[key]
	return text, shared && ok, nil
}

// earlierValue returns what the cluster has for a unit that has not been rendered with these draws before.
func (p *pinner) earlierValue(ctx context.Context, u unit) (_ string, ok bool, _ error) {
	// Helm has made its checksum of a looked-up password before there was one.
	adopted := u.isChecksum() && !p.current
	if p.keepsOnly || len(p.uncertain) == 0 && !adopted {
		return "", false, nil
	}
	before, err := p.past.before(ctx, u.object)
	if err != nil || before == nil {
		return "", false, err
	}
	text, ok := u.in(before)
	if !ok || text == u.rendered() || adopted {
		return text, ok, nil
	}
	if ok, err = p.dependsOnUncertain(ctx, u); !ok {
		text = ""
	}
	return text, ok, err
}

// dependsOnUncertain reports whether a unit is made from an uncertain draw.
func (p *pinner) dependsOnUncertain(ctx context.Context, u unit) (_ bool, err error) {
	if asked := p.latest.Questions; len(p.uncertain) == len(asked.Draws) && !asked.Lookups {
		return true, nil
	}
	if p.altered == nil {
		if p.altered, err = p.variant(ctx, p.ops, answers.Alteration{Draws: p.uncertain}); err != nil {
			return false, err
		}
	}
	other := p.altered[identityOf(u.object)]
	if other == nil {
		return true, nil
	}
	text, _ := u.in(other)
	return text != u.rendered(), nil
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
			// Keys that others have added to a Secret, or to an empty ConfigMap, stay.
			if earlier, _ := was[field].(map[string]any); !isSecret(obj) && len(data) > 0 && len(earlier) > len(data) {
				return true, nil
			}
			for key, value := range data {
				if earlier, _ := step(was[field], key); value != nil && !reflect.DeepEqual(value, earlier) {
					return true, nil
				}
			}
		}
	}
	return false, nil
}
