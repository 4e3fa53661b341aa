package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A Step is one of a handover, or of the way back.
type Step struct {
	Text     string
	Commands []string
}

// A Handover is what a user does to the old tool.
type Handover struct {
	// Release makes the old tool stop, and Forget removes it once Nave has taken over. Back returns to it.
	Release, Forget, Back []Step
}

// Kubectl returns a command for a cluster. It always names the context, since the steps go back and forth between clusters.
func (j *Job) Kubectl(cluster, args string) string {
	return "kubectl " + j.Connection(cluster) + " " + args
}

// Backup returns a command that saves some objects in the user's home folder. It replaces no file.
func (j *Job) Backup(cluster, objects, name string) string {
	return fmt.Sprintf("(umask 077; set -C; %s > ~/%s.%s.yaml)", j.Kubectl(cluster, "get "+objects+" -o yaml"), cluster, name)
}

// ForEach returns, for each namespace, the command that format makes of the arguments that name some objects to kubectl.
func ForEach(objects []v1alpha1.ObjectRef, format func(arguments string) string) (commands []string) {
	byNamespace := map[string][]string{}
	for _, ref := range objects {
		kind := strings.ToLower(schema.GroupKind{Group: ref.Group, Kind: ref.Kind}.String())
		byNamespace[ref.Namespace] = append(byNamespace[ref.Namespace], kind+"/"+ref.Name)
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		commands = append(commands, format(shellescape.QuoteCommand(append([]string{"--namespace=" + namespace, "--"}, byNamespace[namespace]...))))
	}
	return commands
}

// ReturnFields returns the commands that give Nave's fields of some objects to another manager, which could not else remove them.
func (j *Job) ReturnFields(cluster, manager string, objects []v1alpha1.ObjectRef) []string {
	return ForEach(objects, func(arguments string) string {
		return fmt.Sprintf(`%s | sed 's/^\( *manager:\) nave$/\1 %s/' | %s`,
			j.Kubectl(cluster, "get --show-managed-fields -o yaml "+arguments), manager, j.Kubectl(cluster, "replace -f -"))
	})
}

// Steps returns the lines that give the order of the handover, and the way back.
func (j *Job) Steps() []string {
	prepare := Step{Text: "Join each cluster, and create the Secrets on the hub. If it has a SpokeCluster, label that, and take it out of the output."}
	for _, cluster := range j.Output.clusters {
		how := "--spoke-context CONTEXT"
		if cluster.Spec.Local {
			how = "--local"
		}
		prepare.Commands = append(prepare.Commands, fmt.Sprintf("nave join %s --context HUB %s --label %s=%[1]s", cluster.Name, how, clusterLabel))
	}
	if len(j.Output.Secrets.all) > 0 {
		prepare.Commands = append(prepare.Commands, "kubectl --context HUB create -f SECRETS")
	}
	check := Step{Text: "Run this import with --check, until it shows no change that you do not want."}
	apply := Step{
		Text:     "Apply the output to the hub, where it must replace nothing of yours, and wait for it. Approve each Sync that waits for that.",
		Commands: append([]string{"kubectl --context HUB apply --server-side -f FILE"}, j.Output.waits()...),
	}
	orphan := Step{
		Text: "Delete the Syncs and keep their objects. For those of a SyncSet, first delete that with kubectl, which holds them.",
	}
	for _, d := range j.Output.deliveries {
		if d.items == nil {
			orphan.Commands = append(orphan.Commands, fmt.Sprintf("nave delete %s --context HUB -n %s --orphan", d.GetName(), d.GetNamespace()))
		}
	}
	return slices.Concat(
		numbered("The handover", slices.Concat([]Step{prepare, check}, j.Handover.Release, []Step{apply}, j.Handover.Forget)),
		numbered("The way back", append([]Step{orphan}, j.Handover.Back...)),
	)
}

// waits returns the commands that wait for all that is not suspended.
func (o *Output) waits() (commands []string) {
	names := map[string][]string{}
	for _, d := range o.deliveries {
		if !d.spec.Suspend {
			names[d.GetNamespace()] = append(names[d.GetNamespace()], d.GetName())
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(names)) {
		commands = append(commands, fmt.Sprintf("nave wait --context HUB -n %s %s", namespace, strings.Join(names[namespace], " ")))
	}
	return commands
}

func numbered(heading string, steps []Step) []string {
	lines := []string{"", heading + ":"}
	for i, step := range steps {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, step.Text))
		for _, command := range step.Commands {
			lines = append(lines, "       "+command)
		}
	}
	return lines
}
