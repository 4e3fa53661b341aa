package charts

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/answers"
)

// generated finds the fields that a render makes from draws and from Secrets that it looks up: those that
// differ in a render with all of these altered. It then has them keep the values that the cluster knows.
type generated struct {
	*rendering
	ops operations

	// fields are by the index of their object in the latest render.
	fields [][]difference
	// renamed holds the indexes of the objects whose very name is generated.
	renamed sets.Set[int]
	// unmarked says that some generated fields may not be among them.
	unmarked bool
	// uncertain are the sites of which it is not known that they have served the same fields before.
	uncertain []string
}

// recover renders with the draws that the objects held before, wherever those can be read from them.
func (g *generated) recover(ctx context.Context) error {
	if err := g.find(ctx); err != nil {
		return err
	}
	used := g.latest.Questions.Draws
	g.uncertain = uncertainSites(used.Sites(), g.previous.Sites)
	if g.losesField() {
		g.uncertain = used.Sites() // Its draw may have passed to the next.
	}
	g.uncertain = slices.DeleteFunc(g.uncertain, g.returnsTo)
	found, supplied := map[string]string{}, map[string]string{}
	for i, fields := range g.fields {
		if len(fields) == 0 || len(used) == 0 {
			continue
		}
		obj := g.latest.Objects[i]
		before, err := g.past.before(ctx, obj)
		if err != nil {
			return err
		}
		for _, f := range fields {
			switch {
			case before == nil:
			case g.undoes(obj, f):
				readDraws(f, f.at.candidates(obj, before), used, supplied)
			default:
				readDraws(f, f.at.candidates(obj, before), used, found)
			}
		}
	}
	// What values have supplied stays only if the draw that it had replaced is lost.
	inUse := sets.New(slices.Collect(maps.Values(found))...)
	for site, value := range supplied {
		if draw, kept := g.previous.Draws[site]; !kept || inUse.Has(draw.Values[0]) {
			found[site] = cmp.Or(found[site], value)
		}
	}
	if !replaceDraws(g.answers.Draws, used, found) {
		return nil
	}
	g.latest = nil
	return g.find(ctx)
}

// undoes reports whether a rollback brings a draw back to a field in which values have replaced it, as Helm's does.
func (g *generated) undoes(obj *unstructured.Unstructured, f difference) bool {
	kept := g.past.kept[identityOf(obj)]
	return g.Order.Spec.RollingBack && (g.isKept() || kept != nil && !slices.Contains(generatedIn(kept), f.at.String()))
}

// returnsTo reports whether a rollback brings back a template's draws, of which the cluster's present content uses none.
func (g *generated) returnsTo(site string) bool {
	_, drawn := g.previous.Draws[site]
	inUse := func(other string) bool { return answers.Series(other) == answers.Series(site) }
	return g.Order.Spec.RollingBack && drawn && (g.isKept() || !slices.ContainsFunc(g.previous.Sites, inUse))
}

// isKept reports whether the kept render is of the order's content, although the cluster has had
// other content since. Content that asks nothing of its cluster has no render to replace it.
func (g *generated) isKept() bool {
	return !g.current && g.previous.Content.ID() == g.Order.Spec.Content.ID()
}

func generatedIn(obj *unstructured.Unstructured) (pointers []string) {
	_ = json.Unmarshal([]byte(obj.GetAnnotations()[v1alpha1.GeneratedAnnotation]), &pointers) // Most objects have none.
	return pointers
}

// losesField reports whether the last render had a generated field that this one lacks.
func (g *generated) losesField() bool {
	now := map[identity]sets.Set[string]{}
	for i, obj := range g.latest.Objects {
		now[identityOf(obj)] = sets.New(pointersOf(g.fields[i])...)
	}
	for id, kept := range g.past.kept {
		if !now[id].HasAll(generatedIn(kept)...) {
			return true
		}
	}
	return false
}

func pointersOf(fields []difference) (pointers []string) {
	for _, f := range fields {
		pointers = append(pointers, f.at.String())
	}
	return pointers
}

// uncertainSites returns the sites that are new, and those of a template that has gained or lost a call of their function.
func uncertainSites(used, before []string) []string {
	changed := sets.New[string]()
	for site := range sets.New(used...).SymmetricDifference(sets.New(before...)) {
		changed.Insert(answers.Series(site))
	}
	return slices.DeleteFunc(used, func(site string) bool { return !changed.Has(answers.Series(site)) })
}

// replaceDraws enters the values that were found, by site, and reports whether any is news.
// A site whose value has turned out to be another's is drawn anew.
func replaceDraws(all, used answers.Draws, found map[string]string) (changed bool) {
	taken := sets.New(slices.Collect(maps.Values(found))...)
	for site, draw := range used {
		switch value, ok := found[site]; {
		case ok && value != draw.Values[0]:
			all[site], changed = answers.Draw{Values: []string{value}}, true
		case !ok && taken.Has(draw.Values[0]):
			delete(all, site)
			changed = true
		}
	}
	return changed
}

func (g *generated) find(ctx context.Context) error {
	result, err := g.render(ctx, g.ops)
	if err != nil {
		return err
	}
	g.fields, g.renamed = make([][]difference, len(result.Objects)), sets.New[int]()
	alter := answers.Alteration{Draws: result.Questions.Draws.Sites(), Lookups: result.Questions.Lookups}
	if alter.IsZero() {
		return nil
	}
	others, err := g.variant(ctx, g.ops, alter)
	if err != nil {
		return err
	}
	for i, obj := range result.Objects {
		other := others[identityOf(obj)]
		if others == nil {
			other = withAlteredData(obj) // In doubt, every value of a Secret is generated.
		}
		if other == nil {
			g.renamed.Insert(i)
		} else {
			g.fields[i] = differences(nil, obj.Object, other.Object)
		}
	}
	g.unmarked = others == nil || len(g.renamed) > 0
	return nil
}

func withAlteredData(obj *unstructured.Unstructured) *unstructured.Unstructured {
	if !isSecret(obj) || releaseOf(obj) == "" {
		return obj
	}
	other := obj.DeepCopy()
	for _, field := range []string{"data", "stringData"} {
		data, _ := other.Object[field].(map[string]any)
		for key, value := range data {
			text, _ := value.(string)
			if decoded, ok := decodeBase64(text); ok && field == "data" {
				data[key] = base64.StdEncoding.EncodeToString([]byte(answers.Altered(decoded)))
			} else {
				data[key] = answers.Altered(text)
			}
		}
	}
	return other
}

// mark annotates the copies of the latest render's objects. The mark guards a Secret from being pruned, and keeps its values out of previews.
func (g *generated) mark(objects []*unstructured.Unstructured) {
	for i, obj := range objects {
		// Helm would make another Job, under another name. This one's name stays.
		if _, set := obj.GetAnnotations()[v1alpha1.RecreateAnnotation]; g.renamed.Has(i) && obj.GetKind() == "Job" && !set {
			annotate(obj, v1alpha1.RecreateAnnotation, "true")
		}
		if pointers := pointersOf(g.fields[i]); len(pointers) > 0 {
			list, _ := json.Marshal(pointers) // They are strings.
			annotate(obj, v1alpha1.GeneratedAnnotation, string(list))
		}
	}
}
