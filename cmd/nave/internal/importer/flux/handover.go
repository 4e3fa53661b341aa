package flux

import (
	"fmt"
	"strings"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer/helm"
)

// handover says how Flux lets go. It deletes nothing for a Kustomization or a HelmRelease that is suspended.
func handover(job *importer.Job, units []*unit) importer.Handover {
	suspend := importer.Step{Text: "Suspend these in this order, so that no parent resumes a child. Flux goes on with the others."}
	if !job.Catalog.Live() {
		suspend.Text += " Begin with any Kustomization that applies the files given here, such as flux-system, and leave that suspended."
	}
	remove := importer.Step{Text: "Delete them while they are suspended. Flux then leaves their objects."}
	fields := importer.Step{Text: "Give Flux back the fields of its objects, or it cannot remove them."}
	if !job.Catalog.Live() {
		fields.Text += " An import from the cluster prints the commands."
	}
	var releases []helm.Record
	for _, u := range units {
		group := map[string]string{"Kustomization": kustomizeGroup, "HelmRelease": helmGroup}[u.Kind]
		object := fmt.Sprintf("%ss.%s -n %s %s", strings.ToLower(u.Kind), group, u.Namespace, u.Name)
		patch := job.Kubectl(job.Cluster, "patch "+object+` --type merge -p '{"spec":{"suspend":true}}'`)
		if u.Transferable() || u.holds.flux {
			suspend.Commands = append(suspend.Commands, patch)
		}
		if !u.Transferable() {
			continue
		}
		// Something may have resumed it since.
		remove.Commands = append(remove.Commands, patch+" && "+job.Kubectl(job.Cluster, "delete "+object))
		if u.release.Name != "" {
			releases = append(releases, u.release)
		} else {
			fields.Commands = append(fields.Commands, job.ReturnFields(u.cluster, "kustomize-controller", u.holds.objects)...)
		}
	}
	keep := importer.Step{
		Text:     "Keep a copy of Flux's resources.",
		Commands: []string{job.Backup(job.Cluster, "kustomizations."+kustomizeGroup+",helmreleases."+helmGroup+" -A", "flux")},
	}
	resume := importer.Step{
		Text:     "Create again what you have deleted, from Git or from the copy, and resume it. Flux takes its objects back.",
		Commands: []string{job.Kubectl(job.Cluster, "create -f ~/"+job.Cluster+".flux.yaml")},
	}
	h := importer.Handover{Release: []importer.Step{keep, suspend}, Forget: []importer.Step{remove}, Back: []importer.Step{fields, resume}}
	if len(releases) > 0 {
		h.Forget, h.Back = append(h.Forget, helm.Forget(job, releases)), []importer.Step{helm.Restore(job, "helm-controller", releases), fields, resume}
	}
	return h
}
