package helm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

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

// Restore returns the Step that undoes Forget.
func Restore(job *importer.Job, releases []Record) importer.Step {
	step := importer.Step{Text: "Restore Helm's records, if you have deleted them, and its marks on the objects."}
	for _, r := range releases {
		step.Commands = append(step.Commands, job.Kubectl(r.Cluster, "create -f ~/"+r.Cluster+"."+r.file()+".yaml"))
		step.Commands = append(step.Commands, r.mark(job)...)
	}
	return step
}

// mark returns the commands that make a release's objects its own again. Its chart may drop one that is not.
func (r Record) mark(job *importer.Job) (commands []string) {
	byNamespace := map[string][]string{}
	for _, obj := range parse(r.Last.Manifest) {
		namespace, kind := cmp.Or(obj.GetNamespace(), r.Last.Namespace), strings.ToLower(obj.GroupVersionKind().GroupKind().String())
		byNamespace[namespace] = append(byNamespace[namespace], kind+"/"+obj.GetName())
	}
	patch, _ := json.Marshal(map[string]metav1.ObjectMeta{"metadata": { // It holds only strings.
		Labels:      map[string]string{"app.kubernetes.io/managed-by": "Helm"},
		Annotations: map[string]string{"meta.helm.sh/release-name": r.Name, "meta.helm.sh/release-namespace": r.Last.Namespace},
	}})
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		args := append([]string{"patch", "--namespace=" + namespace, "--type", "merge", "-p", string(patch), "--"}, byNamespace[namespace]...)
		commands = append(commands, job.Kubectl(r.Cluster, shellescape.QuoteCommand(args)))
	}
	return commands
}
