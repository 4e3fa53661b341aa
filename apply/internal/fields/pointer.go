package fields

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Pointer is a parsed JSON pointer.
type Pointer []string

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

// ParsePointer parses an RFC 6901 pointer below the root.
func ParsePointer(s string) Pointer {
	p := Pointer(strings.Split(strings.TrimPrefix(s, "/"), "/"))
	for i := range p {
		p[i] = unescape.Replace(p[i])
	}
	return p
}

// Expand returns a pointer for each key or item of manifest that a * in p stands for.
// One at the end is dropped, so that it also covers what the manifest lacks.
func (p Pointer) Expand(manifest any) (all []Pointer) {
	i := slices.Index(p, "*")
	switch {
	case i < 0:
		return []Pointer{p}
	case i == len(p)-1 && i > 0:
		return []Pointer{p[:i]}
	}
	var tokens []string
	switch node, _ := p[:i].get(manifest); node := node.(type) {
	case map[string]any:
		tokens = slices.Sorted(maps.Keys(node))
	case []any:
		for position := range node {
			tokens = append(tokens, strconv.Itoa(position))
		}
	}
	for _, token := range slices.DeleteFunc(tokens, func(token string) bool { return token == "*" }) {
		all = append(all, slices.Concat(p[:i], Pointer{token}, p[i+1:]).Expand(manifest)...)
	}
	return all
}

// Yield rewrites manifest so that applying it leaves the ignored fields of o as
// they are. A field that another manager owns is left out. One that only Nave
// owns is sent with its live value, since dropping it would reset it.
func (o Object) Yield(manifest map[string]any, ignored []Pointer) {
	for _, p := range o.byKey(manifest, ignored) {
		inLive, ok := p.follow(manifest, o.content)
		if !ok {
			continue // The list item is being created.
		}
		live, exists := inLive.get(o.content)
		_, wanted := p.get(manifest)
		_, ours := inLive.in(o.union(owner.ours), o.content)
		holder, _ := p[:len(p)-1].get(manifest)
		fields, isMap := holder.(map[string]any)
		switch {
		case isMap && (!exists || !ours && o.OwnedByOthers(inLive)):
			delete(fields, p[len(p)-1])
		// In an atomic list or map a field has no owner of its own, and goes unless it is sent.
		case exists && (isMap || wanted || ours):
			p.set(manifest, runtime.DeepCopyJSONValue(live))
		}
	}
}

// follow returns where live has what p names in manifest. A named list item may
// be at another position there, or absent.
func (p Pointer) follow(manifest, live any) (_ Pointer, ok bool) {
	found := slices.Clone(p)
	for i, token := range p {
		_, inList := manifest.([]any)
		if manifest, ok = step(manifest, token); inList && ok {
			items, _ := live.([]any)
			if name := itemName(manifest); name != "" {
				found[i] = strconv.Itoa(slices.IndexFunc(items, func(item any) bool { return itemName(item) == name }))
			}
			if _, exists := step(live, found[i]); !exists {
				return nil, false
			}
		}
		live, _ = step(live, found[i])
	}
	return found, true
}

func itemName(item any) string {
	field, _ := step(item, "name")
	name, _ := field.(string)
	return name
}

func (p Pointer) get(node any) (any, bool) {
	for _, token := range p {
		var ok bool
		if node, ok = step(node, token); !ok {
			return nil, false
		}
	}
	return node, true
}

func step(node any, token string) (any, bool) {
	switch node := node.(type) {
	case map[string]any:
		v, ok := node[token]
		return v, ok
	case []any:
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(node) {
			return node[i], true
		}
	}
	return nil, false
}

// set writes a value, adding maps on the way but no list items.
func (p Pointer) set(node, value any) {
	next, exists := step(node, p[0])
	if len(p) > 1 {
		if !exists {
			next = map[string]any{}
		}
		p[1:].set(next, value)
		value = next
	}
	switch node := node.(type) {
	case map[string]any:
		node[p[0]] = value
	case []any:
		if i, err := strconv.Atoi(p[0]); err == nil && exists {
			node[i] = value
		}
	}
}

// in returns the path that p has in set, if set has that field or any below it.
func (p Pointer) in(set *fieldpath.Set, node any) (fieldpath.Path, bool) {
	var path fieldpath.Path
	for _, token := range p {
		next, ok := step(node, token)
		_, isList := node.([]any)
		position, _ := strconv.Atoi(token)
		all := elements(set)
		i := slices.IndexFunc(all, func(e fieldpath.PathElement) bool {
			if isList {
				return names(e, position, next)
			}
			return e.FieldName != nil && *e.FieldName == token
		})
		if !ok || i < 0 {
			return nil, false
		}
		path, set, node = append(path, all[i]), set.WithPrefix(all[i]), next
	}
	return path, true
}
