package importer

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Slug returns a text as a DNS label.
func Slug(text string) string {
	slug := strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(slug[:min(len(slug), validation.DNS1123LabelMaxLength)], "-")
}

// names gives out names on the hub, where the objects of many namespaces meet.
type names struct {
	// suffix keeps apart the imports from several clusters.
	suffix string
	taken  sets.Set[Ref]
}

// claim returns the old object's name if that is free, else that with its namespace, else that with a number.
func (n *names) claim(kind, namespace string, old Ref) string {
	for attempt := 0; ; attempt++ {
		base, tail := old.Name, n.suffix
		if attempt > 0 && old.Namespace != "" && old.Namespace != old.Name {
			base = old.Namespace + "-" + base
		}
		if attempt > 1 {
			tail = fmt.Sprintf("-%d%s", attempt, tail)
		}
		if len(validation.IsDNS1123Subdomain(base)) > 0 || kind == "Tenant" {
			base = Slug(base)
		}
		room := max(1, validation.DNS1123LabelMaxLength-len(tail))
		ref := Ref{kind, namespace, strings.TrimRight(base[:min(len(base), room)], "-.") + tail}
		if !n.taken.Has(ref) {
			n.taken.Insert(ref)
			return ref.Name
		}
	}
}

var globSpecials = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

// Glob returns the entry of a Sync's exclude that matches one file.
func Glob(name string) string { return "./" + globSpecials.Replace(name) }
