package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/preview"
)

// A Comparison says how what Nave would deliver differs from the live objects. It names fields, and holds no value.
type Comparison struct {
	Lines []string
	// Differs is true if an object would change, or something could not be compared.
	Differs bool
}

func (c *Comparison) addf(differs bool, format string, args ...any) {
	c.Lines, c.Differs = append(c.Lines, fmt.Sprintf(format, args...)), c.Differs || differs
}

func (c *Comparison) add(report *preview.Report) {
	for _, sync := range report.Syncs {
		same := 0
		var details []string
		for _, change := range sync.Changes {
			if line := describe(change); line != "" {
				details = append(details, line)
			} else if change.Action == apply.Adopt {
				same++
			}
		}
		for _, problem := range sync.Problems {
			details = append(details, "not compared: "+problem.Message)
		}
		if sync.Unforeseen != "" {
			details = append(details, "not compared: "+sync.Unforeseen)
		}
		c.addf(false, "  Sync %s adopts %d of its objects without a change.", sync.Name, same)
		for _, line := range details {
			c.addf(true, "      %s", line)
		}
	}
	for _, warning := range report.Warnings {
		c.addf(true, "  not compared: %s", warning)
	}
}

// describe returns "" for a change that only makes an object Nave's.
func describe(change preview.Change) string {
	var fields []string
	for _, field := range change.Fields {
		if field.To != nil || !isOwnerMark(field.Path) {
			fields = append(fields, field.Path)
		}
	}
	switch object := change.Object.String(); {
	case change.Fails():
		return object + " would fail: " + change.Note
	case change.Action == apply.Create && change.Object.Kind == "Namespace" && change.Note != "":
		return "" // It is created only if it is missing, and then its objects show.
	case change.Action == apply.Create:
		return object + " would be created"
	case change.Action != apply.Adopt:
		return strings.TrimSuffix(fmt.Sprintf("%s: %s, %s", object, change.Action, change.Note), ", ")
	case len(fields) == 0:
		return ""
	case slices.ContainsFunc(fields, func(path string) bool { return strings.HasPrefix(path, ".spec.template.") }):
		return object + " would replace its Pods, for " + strings.Join(fields, ", ")
	default:
		return object + " would change in " + strings.Join(fields, ", ")
	}
}

// isOwnerMark reports whether a path is that of a label or an annotation by which the old tool knows its objects.
func isOwnerMark(path string) bool {
	return strings.HasPrefix(path, ".metadata.") && slices.ContainsFunc([]string{
		"toolkit.fluxcd.io/name", "meta.helm.sh/", "app.kubernetes.io/managed-by", "app.kubernetes.io/instance",
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "kubectl.kubernetes.io/last-applied-configuration",
	}, func(mark string) bool { return strings.Contains(path, mark) })
}
