package build

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Kustomize's errors are text. These patterns are compiled only once a build has failed.
var (
	// Its error starts with a chain of these, one group for each level of bases.
	chainNoise = lazy(`(?s)^(?:accumulating (?:resources|components)|loading generator plugins` +
		`|failed to load (?:generator|transformer)` +
		`|accumulation err='accumulating resources from '.*?': is a folder'` +
		"|trouble configuring builtin \\w+ with config: `\n(?:.*?\n)?`): ")
	chainFolder = lazy(`(?s)^(recursed accumulation of|recursed merging from|couldn't make target for) path '(.*?)': `)
	chainFile   = lazy(`(?s)^(?:accumulation err=')?(?:accumulating|merging) resources from '(.*?)': `)

	resourceID = lazy(idPattern)
	generated  = lazy(`Kind:"(\w+)"[^}]*\}, Name:"([^"]*)", Namespace:"([^"]*)"\} (exists|does not exist);`)
)

// idPattern matches Kind.version.group/name.namespace.
const idPattern = `(\w+)\.(?:\w+|\[noVer\])\.(?:[\w.-]+|\[noGrp\])/([^\s"']+)\.(\[noNs\]|\$\{[^}]*\}|[\w-]+)`

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// explain turns an error of kustomize into one that is short, has a position and quotes no value.
func explain(p project, text string) error {
	dir, at, cause := unchain(p, text)
	id, hasID := firstID(cause)
	switch {
	case strings.HasPrefix(cause, "may not add resource with an already registered id") && hasID,
		strings.HasPrefix(cause, "SortOrderTransformer: Failed to append") && hasID:
		return p.declarations.duplicateError(id, at)
	case strings.HasPrefix(cause, "namespace transformation produces ID conflict"):
		return p.declarations.duplicateError(firstObject(cause), at)
	case strings.Contains(cause, "failed to find unique target for patch") && hasID:
		at = findPatch(p.patches, at, func(in string, t patchTarget) bool {
			return in == dir && t.kind == id.kind && t.name == id.name
		})
		if strings.Contains(cause, "multiple matches") {
			return at.errorf("the patch for %s matches several objects", id)
		}
		return at.errorf("the patch for %s matches no object; check its apiVersion, name and namespace", id)
	case strings.HasPrefix(cause, "missing metadata.name"):
		at = findPatch(p.patches, at, func(_ string, t patchTarget) bool {
			return t.pointer == "/metadata/name" || t.pointer == "/metadata"
		})
		return at.errorf("a patch leaves an object without metadata.name")
	case strings.HasPrefix(cause, "updating name reference") &&
		strings.Contains(cause, "found multiple possible referrals") && hasID:
		return p.declarations.positionOf(id, at).errorf("%s refers to a name that several renamed objects had", id)
	case strings.Contains(cause, "number of previous names, number of previous namespaces"):
		return at.errorf("kustomize cannot patch, rename or move an object whose name or namespace holds a comma")
	case strings.HasPrefix(cause, "merging from generator"):
		return generatorError(at, cause)
	case strings.HasPrefix(cause, "kustomize gave up: invalid schema file"):
		return cmp.Or(schemaPosition(p.kustomizations), p.root).errorf("is not an OpenAPI schema")
	}

	reason := cmp.Or(Redact(cause), "kustomize cannot build it")
	if hasID && strings.Contains(reason, id.String()) {
		if from := p.declarations.positionOf(id, at); from != at {
			reason += " (see " + from.String() + ")"
		}
	}
	words := strings.FieldsFunc(reason, func(r rune) bool { return strings.ContainsRune(` :"`, r) })
	at = findPatch(p.patches, at, func(in string, t patchTarget) bool {
		return in == dir && slices.Contains(words, t.pointer)
	})
	return at.errorf("%s", reason)
}

// unchain returns the innermost kustomization that an error names, the position to blame and the cause.
func unchain(p project, text string) (dir string, at position, cause string) {
	dir, at = p.overlay.base, p.root
	if p.overlay.text != nil {
		dir = overlayFolder
	}
	for {
		if quoted, ok := strings.CutPrefix(text, "accumulateDirectory: "); ok {
			text, _ = strconv.Unquote(quoted)
		} else if m := chainNoise().FindString(text); m != "" {
			text = text[len(m):]
		} else if m := chainFolder().FindStringSubmatch(text); m != nil {
			text = text[len(m[0]):]
			// A base that cannot be merged is the fault of the kustomization that lists it.
			if inner, ok := p.overlay.unmounted(m[2]); ok && m[1] != "recursed merging from" {
				dir, at = inner, kustomizationPosition(p.kustomizations, inner)
			}
		} else if m := chainFile().FindStringSubmatch(text); m != nil {
			text = text[len(m[0]):]
			name, _ := p.overlay.unmounted(path.Join(dir, m[1]))
			at = position{file: name}
		} else {
			return dir, at, text
		}
	}
}

func kustomizationPosition(all []kustomization, dir string) position {
	if i := slices.IndexFunc(all, func(k kustomization) bool { return k.dir == dir }); i >= 0 {
		return position{file: all[i].file}
	}
	return position{file: dir}
}

// schemaPosition returns the OpenAPI schema that kustomize uses, which is the first that it meets.
func schemaPosition(all []kustomization) position {
	for _, k := range all {
		if schema := k.OpenAPI["path"]; schema != "" {
			return position{file: path.Join(k.dir, schema)}
		}
	}
	return position{}
}

func generatorError(at position, cause string) error {
	// The generator's literals come first and could look like this, so take the last.
	all := generated().FindAllStringSubmatch(cause, -1)
	if len(all) == 0 {
		return at.errorf("a generated object cannot be merged with those of its bases")
	}
	m := all[len(all)-1]
	id := objectID{m[1], m[3], m[2]}
	if m[4] == "exists" {
		return at.errorf("the generated %s already exists; set behavior to merge or replace", id)
	}
	return at.errorf("the generator finds no %s to merge or replace", id)
}

func firstID(text string) (objectID, bool) {
	m := resourceID().FindStringSubmatch(text)
	if m == nil {
		return objectID{}, false
	}
	return objectID{m[1], strings.TrimPrefix(m[3], "[noNs]"), strings.TrimPrefix(m[2], "[noName]")}, true
}

// firstObject identifies the first of the objects that text holds as JSON.
func firstObject(text string) objectID {
	var o header
	_, rest, _ := strings.Cut(text, "{")
	if json.NewDecoder(strings.NewReader("{"+rest)).Decode(&o) != nil {
		return objectID{kind: "an", name: "object"}
	}
	return objectID{o.Kind, o.Metadata.Namespace, o.Metadata.Name}
}
