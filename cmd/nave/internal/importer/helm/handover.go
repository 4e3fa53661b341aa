package helm

import (
	"encoding/json"
	"fmt"

	"al.essio.dev/pkg/shellescape"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// A Record names a release in the cluster and the namespace that store it.
type Record struct {
	Cluster string
	importer.Ref
	// Last is the zero Release if the last revision could not be read.
	Last Release
}

func (r Record) file() string { return "release." + r.Namespace + "." + r.Name }

// Forget returns the Step that removes the records of some releases.
func Forget(job *importer.Job, releases []Record) importer.Step {
	step := importer.Step{Text: "Make Helm forget the releases. Never run helm uninstall, which deletes the objects."}
	for _, r := range releases {
		secrets := fmt.Sprintf("secrets -n %s -l owner=helm,name=%s", r.Namespace, r.Name)
		step.Commands = append(step.Commands, job.Backup(r.Cluster, secrets, r.file())+" && "+job.Kubectl(r.Cluster, "delete "+secrets))
	}
	return step
}

// Restore returns the Step that undoes Forget. Manager is the field manager of the program that runs Helm.
func Restore(job *importer.Job, manager string, releases []Record) importer.Step {
	step := importer.Step{Text: "Restore Helm's records, if you have deleted them, and give it back the objects and their fields."}
	for _, r := range releases {
		step.Commands = append(step.Commands, job.Kubectl(r.Cluster, "create -f ~/"+r.Cluster+"."+r.file()+".yaml"))
		step.Commands = append(step.Commands, r.giveBack(job, manager)...)
	}
	return step
}

// giveBack returns the commands that make a release's objects its own again. Its chart may drop one that is not.
func (r Record) giveBack(job *importer.Job, manager string) []string {
	objects := r.Last.placedObjects()
	patch, _ := json.Marshal(map[string]metav1.ObjectMeta{"metadata": { // It holds only strings.
		Labels:      map[string]string{"app.kubernetes.io/managed-by": "Helm"},
		Annotations: map[string]string{"meta.helm.sh/release-name": r.Name, "meta.helm.sh/release-namespace": r.Last.Namespace},
	}})
	return append(job.ReturnFields(r.Cluster, manager, objects), importer.ForEach(objects, func(arguments string) string {
		return job.Kubectl(r.Cluster, "patch --type merge -p "+shellescape.Quote(string(patch))+" "+arguments)
	})...)
}
