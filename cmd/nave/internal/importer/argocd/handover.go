package argocd

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// A handover lists what Argo CD must let go of.
type handover struct {
	// parents apply other Applications, and would undo what is done to those.
	parents, sets, applications []importer.Ref
	whole                       sets.Set[importer.Ref]
}

func (h *handover) add(s *importer.Subject, parent, whole bool) {
	if whole {
		h.whole.Insert(s.Ref)
	}
	switch {
	case parent:
		h.parents = append(h.parents, s.Ref)
	case s.Kind == "ApplicationSet":
		h.sets = append(h.sets, s.Ref)
	case whole:
		h.applications = append(h.applications, s.Ref)
	}
}

func (h *handover) write(report *importer.Report, live bool) {
	object := func(r importer.Ref) string {
		return fmt.Sprintf("%ss.%s -n %s %s", strings.ToLower(r.Kind), group, r.Namespace, r.Name)
	}
	const letGo = ` --type merge -p '{"metadata":{"finalizers":null},"spec":{"syncPolicy":{"automated":null}}}'`
	stop := importer.Step{Text: "In this order, end automated sync and cascading deletion. Patch each Application of an ApplicationSet in the same way."}
	if !live {
		stop.Text += " Begin with any Application that applies the files given here."
	}
	remove := importer.Step{Text: "Delete the Applications that you have patched. Without a finalizer, their objects stay."}
	for _, r := range h.parents {
		stop.Commands = append(stop.Commands, "kubectl patch "+object(r)+letGo)
	}
	for _, r := range h.sets {
		stop.Commands = append(stop.Commands, "kubectl delete "+object(r)+" --cascade=orphan")
	}
	for _, r := range h.applications {
		stop.Commands = append(stop.Commands, "kubectl patch "+object(r)+letGo)
	}
	for _, r := range slices.Concat(h.parents, h.applications) {
		if h.whole.Has(r) {
			remove.Commands = append(remove.Commands, "kubectl delete "+object(r))
		}
	}
	keep := importer.Step{
		Text:     "Keep a copy of Argo CD's resources, out of Git.",
		Commands: []string{"kubectl get applications." + group + ",applicationsets." + group + " -A -o yaml > argocd.yaml"},
	}
	report.Release, report.Forget = []importer.Step{keep, stop}, []importer.Step{remove}
	report.Back = []importer.Step{{Text: "Create the Applications and ApplicationSets again, from Git or from the copy. Argo CD takes their objects back."}}
}
