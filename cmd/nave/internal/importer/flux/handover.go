package flux

import (
	"fmt"
	"strings"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer/helm"
)

// handOver says how Flux lets go. It deletes nothing for a Kustomization or a HelmRelease that is suspended.
func handOver(report *importer.Report, units []*unit, live bool) {
	suspend := importer.Step{Text: "Suspend these in this order, so that no parent resumes a child. Flux goes on with the others."}
	if !live {
		suspend.Text += " Begin with any Kustomization that applies the files given here, such as flux-system, and leave that suspended."
	}
	remove := importer.Step{Text: "Delete them while they are suspended. Flux then leaves their objects."}
	resume := importer.Step{Text: "Create again what you have deleted, from Git or from the copy, and resume it. Flux takes its objects back."}
	var releases []importer.Ref
	for _, u := range units {
		group := map[string]string{"Kustomization": kustomizeGroup, "HelmRelease": helmGroup}[u.Kind]
		object := fmt.Sprintf("%ss.%s -n %s %s", strings.ToLower(u.Kind), group, u.Namespace, u.Name)
		if !u.Whole() && !u.holds.flux {
			continue
		}
		suspend.Commands = append(suspend.Commands, "kubectl patch "+object+` --type merge -p '{"spec":{"suspend":true}}'`)
		if !u.Whole() {
			continue
		}
		remove.Commands = append(remove.Commands, "kubectl delete "+object)
		if u.release.Name != "" {
			releases = append(releases, u.release)
		}
	}
	resume.Commands = []string{"kubectl create -f flux.yaml", "flux resume kustomization|helmrelease NAME -n NAMESPACE"}
	report.Release = []importer.Step{{
		Text:     "Keep a copy of Flux's resources, out of Git.",
		Commands: []string{"kubectl get kustomizations." + kustomizeGroup + ",helmreleases." + helmGroup + " -A -o yaml > flux.yaml"},
	}, suspend}
	report.Forget, report.Back = []importer.Step{remove}, []importer.Step{resume}
	if len(releases) > 0 {
		report.Forget, report.Back = append(report.Forget, helm.Forget(releases)), []importer.Step{helm.Restore, resume}
	}
}
