package importer

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/preview"
)

// A Comparison says how what Nave would deliver differs from the live objects. It names fields, and holds no value.
type Comparison struct {
	Lines []string
	// Differs is true if an object would change, or something could not be compared.
	Differs bool
}

// A comparer makes the Comparison of one cluster.
type comparer struct {
	Comparison
	secrets *Detector
	// wanted holds Nave's objects, each also without its namespace. It lacks some if partial is set.
	wanted  sets.Set[v1alpha1.ObjectRef]
	partial bool
}

func (c *comparer) differs(line string) { c.Lines, c.Differs = append(c.Lines, line), true }

func (c *comparer) notCompared(prefix, cause string) {
	c.partial = true
	c.differs(prefix + "not compared: " + c.secrets.Mask(cause))
}

func (c *comparer) add(report *preview.Report) {
	const indent = "      "
	for _, sync := range report.Syncs {
		same, heading, hooks := 0, len(c.Lines), false
		c.Lines = append(c.Lines, "")
		for _, change := range sync.Changes {
			c.wanted.Insert(change.Object, v1alpha1.ObjectRef{Group: change.Object.Group, Kind: change.Object.Kind, Name: change.Object.Name})
			change.Note = c.secrets.Mask(change.Note)
			if line := describe(change); change.Hook {
				hooks = true
			} else if line != "" {
				c.differs(indent + line)
			} else if change.Action == apply.Adopt {
				same++
			}
		}
		if hooks && len(c.Lines) > heading+1 {
			c.differs(indent + "the chart's hooks would run")
		}
		for _, problem := range sync.Problems {
			c.notCompared(indent, problem.Message)
		}
		if sync.Unforeseen != "" {
			c.notCompared(indent, sync.Unforeseen)
		}
		c.Lines[heading] = fmt.Sprintf("  Sync %s adopts %d of its objects without a change.", sync.Name, same)
	}
	for _, warning := range report.Warnings {
		c.notCompared("  ", warning)
	}
}

// addLeftBehind names those of the old tool's objects that no Sync has.
func (c *comparer) addLeftBehind(delivered []v1alpha1.ObjectRef) {
	for _, ref := range delivered {
		// Syncs share Namespaces without adopting them.
		if !c.partial && !c.wanted.Has(ref) && ref.Kind != "Namespace" {
			c.differs("  No Sync would apply " + ref.String() + ", which the old tool delivers.")
		}
	}
}

// keepMark is the path of the annotation that Nave gives what is in a chart's crds/.
const keepMark = `.metadata.annotations["` + v1alpha1.PruneAnnotation + `"]`

// describe returns "" for a change that only makes an object Nave's.
func describe(change preview.Change) string {
	var fields []string
	for _, field := range change.Fields {
		isMark := field.To == nil && isOwnerMark(field.Path) || field.From == nil && field.Path == keepMark
		if !isMark {
			fields = append(fields, field.Path)
		}
	}
	var what string
	switch {
	case change.Fails():
		what = " would fail"
	case change.Action == apply.Create && change.Note != "":
		// The note says why no dry run was made, so the object may well exist.
	case change.Action == apply.Create:
		what = " would be created"
	case change.Action != apply.Adopt:
		what = ": " + string(change.Action)
	case slices.ContainsFunc(fields, func(path string) bool { return strings.HasPrefix(path, ".spec.template.") }):
		what = " would replace its Pods, for " + strings.Join(fields, ", ")
	case len(fields) > 0:
		what = " would change in " + strings.Join(fields, ", ")
	}
	if change.Action == apply.Create && change.Object.Kind == "Namespace" && change.Note != "" {
		return "" // It is created only if it is missing, and then its objects show.
	}
	if change.Note != "" {
		what += ": " + change.Note
	}
	if what == "" {
		return ""
	}
	return change.Object.String() + what
}

// isOwnerMark reports whether a path is that of a label or an annotation by which the old tool knows its objects.
func isOwnerMark(path string) bool {
	return strings.HasPrefix(path, ".metadata.") && slices.ContainsFunc([]string{
		"toolkit.fluxcd.io/name", "meta.helm.sh/", "app.kubernetes.io/managed-by", "app.kubernetes.io/instance",
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "kubectl.kubernetes.io/last-applied-configuration",
	}, func(mark string) bool { return strings.Contains(path, mark) })
}
