package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// A handover lists what Argo CD must let go of.
type handover struct {
	// stopped would write what Nave takes over, or would undo what is done to their children. Taken have Nave in their place.
	stopped []importer.Ref
	taken   sets.Set[importer.Ref]
	// parents holds, by its child, an Application that applies another object of Argo CD's, or a set that generates one.
	parents map[importer.Ref]importer.Ref
	// returns are the commands that give Argo CD its fields back.
	returns []string
}

func (h *handover) add(ref importer.Ref, stopped, taken bool) {
	if stopped || taken {
		h.stopped = append(h.stopped, ref)
	}
	if taken {
		h.taken.Insert(ref)
	}
}

func (h *handover) depth(ref importer.Ref) int {
	seen := sets.New[importer.Ref]()
	for ; ref.Name != "" && !seen.Has(ref); ref = h.parents[ref] {
		seen.Insert(ref)
	}
	return len(seen)
}

func (h *handover) steps(job *importer.Job) importer.Handover {
	const letGo = ` --type merge -p '{"metadata":{"finalizers":null},"spec":{"syncPolicy":{"automated":null}}}'`
	stop := importer.Step{Text: "In this order, end automated sync and cascading deletion."}
	remove := importer.Step{Text: "Delete the Applications. Without a finalizer, their objects stay."}
	if !job.Catalog.Live() {
		stop.Text += " Begin with any Application that applies the files given here, and end with those that the ApplicationSets have generated."
	}
	slices.SortStableFunc(h.stopped, func(a, b importer.Ref) int { return cmp.Compare(h.depth(a), h.depth(b)) })
	for _, r := range h.stopped {
		object := fmt.Sprintf("%ss.%s -n %s %s", strings.ToLower(r.Kind), group, r.Namespace, r.Name)
		patch, deletion := job.Kubectl(job.Cluster, "patch "+object+letGo), job.Kubectl(job.Cluster, "delete "+object)
		if r.Kind == "ApplicationSet" {
			stop.Commands = append(stop.Commands, deletion+" --cascade=orphan")
			continue
		}
		stop.Commands = append(stop.Commands, patch)
		if h.taken.Has(r) {
			// Something may have put the finalizer back since.
			remove.Commands = append(remove.Commands, patch+" && "+deletion)
		}
	}
	keep := importer.Step{
		Text:     "Keep a copy of Argo CD's resources.",
		Commands: []string{job.Backup(job.Cluster, "applications."+group+",applicationsets."+group+" -A", "argocd")},
	}
	fields := importer.Step{Text: "If Argo CD applies on the server side, give it back the fields of its objects, or it cannot remove them.", Commands: h.returns}
	back := importer.Step{Text: "Create the Applications and ApplicationSets again, from Git. Argo CD takes their objects back. " +
		"From the copy, create none that has ownerReferences: it would be deleted with its objects."}
	return importer.Handover{Release: []importer.Step{keep, stop}, Forget: []importer.Step{remove}, Back: []importer.Step{fields, back}}
}
