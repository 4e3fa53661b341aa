package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// historyOf returns lines such as "3 Approved production by admin".
func historyOf(f *harness.Fleet, app *harness.App) (lines []string) {
	var history struct{ Events []v1alpha1.HistoryEntry }
	f.Nave("history", app.Name, "-n", app.Source.Namespace, "-o", "json").OK().JSON(&history)
	for _, e := range history.Events {
		line := strings.TrimSpace(fmt.Sprint(e.Release, " ", e.Event, " ", e.Wave))
		if e.Automatic {
			line += " by Nave"
		} else if e.By != "" {
			line += " by " + e.By
		}
		lines = append(lines, line)
	}
	return lines
}

func waitHistoryEnds(f *harness.Fleet, app *harness.App, want ...string) {
	f.Eventually(func() error {
		got := historyOf(f, app)
		return errorIf(!slices.Equal(got[max(0, len(got)-len(want)):], want), "the history is\n"+strings.Join(got, "\n"))
	})
}

// bindRole gives a user one of the shipped roles in a namespace, and waits until the hub allows what it should.
func bindRole(f *harness.Fleet, user, role, namespace, allowed string) {
	f.Hub.Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: f.NewName()},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user}},
	})
	waitAnswers(f, f.Hub, user, namespace, map[string]string{allowed: "yes"})
}

func TestTheHistorySaysWhoDecidedAndNobodyCanNameAnother(t *testing.T) {
	f := harness.Shared(t)
	app, _ := readyOnOneSpoke(f, colour("red"))
	app.Push(colour("blue"))
	app.WaitReady()
	user := f.NewName()
	bindRole(f, user, "nave-view", harness.Namespace, "list synctargets.nave.dev")
	bindRole(f, user, "nave-intervene", harness.Namespace, "create interventions.nave.dev")

	f.Nave("suspend", app.Name, "--reason", "lunch").OK()
	waitHistoryEnds(f, app, "2 Released", "2 Delivered", "0 Suspended by admin")
	pause := app.WaitInterventions(1)[0].Name
	f.Hub.Kubectl("patch", "intervention", pause, "-n", harness.Namespace, "--as", user, "--type", "merge", "-p", `{"spec": {"reason": "dinner"}}`).
		Exits(1, "spec.author must be your own user name, "+user)
	forged := fmt.Sprintf(`{apiVersion: nave.dev/v1alpha1, kind: Intervention, metadata: {name: %s, namespace: nave-system},
		spec: {action: Resume, syncRef: {name: %s}, author: somebody}}`, user, app.Name)
	f.Hub.KubectlWith(forged, "create", "-f", "-", "--as", user).Exits(1, "spec.author must be your own user name")
	t.Log("A restore keeps the authors, since an administrator could act as anybody.")
	f.Hub.KubectlWith(forged, "create", "-f", "-", "--dry-run=server").OK()

	f.Nave("resume", app.Name, "--as", user).OK()
	f.Nave("rollback", app.Name, "--as", user).OK()
	f.Nave("rollback", app.Name, "--retry").OK()
	waitHistoryEnds(f, app, "0 Resumed by "+user, "2 RolledBack by "+user, "0 Retried by admin", "2 Recovered")
	app.WaitInterventions(0)
	f.Nave("history", app.Name).OK(app.Source.Revision[:7], "lunch", user)
}

func TestAnInterventionWithoutAnAuthorIsGivenItsRequester(t *testing.T) {
	f := harness.Exclusive(t)
	folder := filepath.Join(harness.Root, "config", "authors")
	f.Hub.Kubectl("apply", "-k", folder).OK()
	t.Cleanup(func() { f.Hub.Kubectl("delete", "-k", folder).OK() })
	app, _ := readyOnOneSpoke(f, colour("red"))
	app.Push(colour("blue"))
	app.WaitReady()
	user := f.NewName()
	bindRole(f, user, "nave-tenant", harness.Namespace, "create interventions.nave.dev")
	rollback := fmt.Sprintf(`{apiVersion: nave.dev/v1alpha1, kind: Intervention, metadata: {name: %s, namespace: nave-system},
		spec: {action: Rollback, syncRef: {name: %s}}}`, user, app.Name)
	f.Eventually(func() error {
		out := f.Hub.KubectlWith(rollback, "create", "-f", "-", "--as", user, "--dry-run=server", "-o", "jsonpath={.spec.author}")
		return errorIf(out.Stdout != user, "the policy is not in force yet: "+out.String())
	})
	f.Hub.KubectlWith(rollback, "create", "-f", "-", "--as", user).OK()
	made := f.Hub.Object("Intervention", harness.Namespace, user)
	made.WaitValue("spec.from", app.Name+"-2")
	made.WantValue("spec.author", user)
	made.Patch(harness.Manager, `{"spec": {"reason": "it is slow"}}`)
	made.WantValue("spec.author", "admin")
}
