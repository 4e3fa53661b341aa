package e2e

import (
	"encoding/base64"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func syncPath(app *harness.App) string { return "/syncs/" + app.Key().String() }

func cellPath(app *harness.App, spoke *harness.Cluster) string {
	return syncPath(app) + "/clusters/" + spoke.Name
}

func TestTheConsoleShowsEachActionFirstAndRecordsItsAuthor(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"), throughCanary(f))
	app.WaitReady()
	app.EditWave(1, needsApproval)
	console := f.StartConsole(t)

	app.Push(colour("blue"))
	console.Wait("/?sync="+app.Name, "for the wave production (2 clusters: spoke-2, spoke-3)")
	stale := console.Wait(syncPath(app), "Approve release 2").Follow("Approve", "Let release 2", "into the wave production (2 clusters)")
	stale.Follow("See what changes on spoke-2", "data.colour red to blue")
	t.Log("What was shown before a later push approves nothing.")
	app.Push(colour("green"))
	console.Wait(syncPath(app), "Approve release 3")
	current := stale.Confirm().Want(http.StatusConflict, "nothing was done", "Let release 3")
	console.Do(http.MethodPost, current.URL.String(), current.Form(), http.Header{"Sec-Fetch-Site": {"cross-site"}}).Want(http.StatusForbidden)
	app.WaitInterventions(0)
	current.Confirm().Want(http.StatusOK)
	app.WaitReady()
	console.Wait(syncPath(app)+"/releases/3", "canary Passed", "production Passed", "Approved by admin")
	console.Wait(syncPath(app)+"/difference?from=1&to=3", "spoke-1, spoke-2, spoke-3", "data.colour red to green")

	console.Wait(cellPath(app, f.Spokes[1])).Follow("Pause", "Stop delivery", "on cluster spoke-2").Confirm("reason", "<b>lunch", "for", "1h").Want(http.StatusOK)
	app.Target(f.Spokes[1]).WaitSuspended()
	console.Wait(cellPath(app, f.Spokes[1]), "Resume").Follow("Resume", "Lift the pause", "<b>lunch").Confirm().Want(http.StatusOK)
	console.Wait(syncPath(app)).Follow("Reconcile", "Fetch the source").Confirm().Want(http.StatusOK)
	console.Wait(syncPath(app)+"/releases/1").Follow("Roll back to this", "back to release 1").Confirm("reason", "slow").Want(http.StatusOK)
	app.Everywhere("ConfigMap", "settings").WaitValue("data.colour", "red")
	console.Wait(syncPath(app), "Try again").Follow("Try again", "Lift the rollback", "by admin: slow").Confirm().Want(http.StatusOK)
	console.Wait(syncPath(app)+"/history", "Suspended admin on spoke-2", "Resumed admin on spoke-2", "Reconciled admin", "RolledBack admin to release 1; slow", "Retried admin")

	app.EditWave(1, func(w *v1alpha1.Wave) { w.Approval = false })
	app.WaitReady()
	app.Push(harness.Files{"README.md": "Empty"}, "settings.yaml")
	console.Wait(syncPath(app), "Review the deletion of 1 object on 1 cluster (spoke-1): ConfigMap "+app.Namespace+"/settings").
		Follow("Approve the deletions", "delete 1 object").Confirm().Want(http.StatusOK)
	app.Object(f.Spokes[0], "ConfigMap", "settings").WaitGone()
}

func TestTheConsoleShowsObjectsDownToLogsButNoSecretValue(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(harness.Files{"web.yaml": manifest.Deployment("web", "web:1"), "login.yaml": manifest.Secret("login", "password", "hunter2")})
	app.WaitReady()
	f.NewApp(harness.Files{"web.yaml": manifest.Deployment("other", "web:1")}, intoNamespaceOf(app)).WaitReady()
	app.Push(harness.Files{"web.yaml": manifest.Deployment("web", "faulty:2"), "login.yaml": manifest.Secret("login", "password", "hunter3")})
	app.WaitReady()
	f.Nave("suspend", app.Name).OK()
	console := f.StartConsole(t)
	secrets := []string{"hunter", base64.StdEncoding.EncodeToString([]byte("hunter"))}
	console.Wait(syncPath(app)+"/difference", "data.password changed (hidden)", "image web:1 to faulty:2").Without(secrets...)

	// The last spoke has an agent.
	for _, spoke := range []*harness.Cluster{f.Spokes[0], f.Spokes[2]} {
		app.Target(spoke).WaitSuspended()
		web := app.Object(spoke, "Deployment", "web")
		web.Patch("kubectl-scale", `{"spec": {"replicas": 2}}`)
		app.Object(spoke, "Secret", "login").Patch("kubectl-edit", `{"stringData": {"password": "hunter4"}}`)
		spoke.Create(&corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "slow"}, Type: corev1.EventTypeWarning, Reason: "Slow", Message: "it takes <b>long",
			InvolvedObject: corev1.ObjectReference{Kind: "Deployment", Namespace: app.Namespace, Name: "web", UID: web.UID()},
		})
		in := app.Namespace + "/"
		console.Wait(cellPath(app, spoke)+"/objects", "Deployment "+in+"web Drifted")
		tree := console.Wait(cellPath(app, spoke)).Follow("Objects", "Healthy ReplicaSet "+in+"web-", "Healthy Pod "+in+"web-").Without(in + "other")
		tree.Follow("Deployment", "- replicas: 2 + replicas: 1", "it takes <b>long", "image: faulty:2").Without("managedFields")
		tree.Follow("Secret", "password: (hidden)", "password: (hidden, changed)").Without(secrets...)
		tree.Follow("Pod", "it is not in Git", "phase: Running")
		tree.Follow("Log", "started faulty:2", "GET /ready 500")
		for _, foreign := range []string{"group=apps&kind=Deployment&namespace=" + app.Namespace + "&name=other", "kind=Namespace&name=kube-system"} {
			console.Wait(cellPath(app, spoke)+"/object?"+foreign, "the Sync has no").Without("resourceVersion")
		}
	}

	t.Log("The logs of the Pods that a rollback deletes are kept, until the Sync leaves.")
	f.Nave("resume", app.Name).OK()
	f.Nave("rollback", app.Name).OK()
	for _, spoke := range []*harness.Cluster{f.Spokes[0], f.Spokes[2]} {
		console.Wait(cellPath(app, spoke), "rollback of #2").Follow("Logs from before", app.Name+"-2 was rolled back", "GET /ready 500")
	}
	kept := f.Spokes[0].Object("Secret", harness.Namespace, secretstore.Kind("logs").Name("default/"+app.Key().String()))
	kept.WaitExists()
	app.Remove()
	app.WaitGone()
	kept.WantAbsent()
}

func TestTheConsoleShowsATenantOnlyWhatItsAccountMayRead(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	app := team.newApp(colour("red"))
	app.WaitReady()
	neighbour, _ := team.neighbour()
	member, viewer := f.NewName(), f.NewName()
	bindRole(f, member, "nave-tenant", team.name, "create inspections.nave.dev")
	bindRole(f, viewer, "nave-view", team.name, "list syncs.nave.dev")

	console := f.StartConsole(t, "-n", team.name, "--as", member)
	console.Wait(cellPath(app, team.spoke), "Objects").Follow("Objects", "ConfigMap").Follow("ConfigMap", "colour: red", "as Git has them", team.user())
	console.Wait(cellPath(app, team.spoke)+"/object?kind=ConfigMap&name=private&namespace="+neighbour.Namespace, "forbidden").Without("platform")
	console.Wait(cellPath(neighbour, team.spoke)+"/objects", "No Sync")

	t.Log("It may read no Bundle, and is still told what a rollback deletes.")
	app.Push(harness.Files{"extra.yaml": manifest.ConfigMap("extra", "a", "1")})
	app.WaitReady()
	console.Wait(syncPath(app), "Roll back").Follow("Roll back", "this prunes ConfigMap", "extra")

	console = f.StartConsole(t, "-n", team.name, "--as", viewer)
	console.Wait(cellPath(app, team.spoke)+"/objects", "The role nave-inspect", "Healthy ConfigMap").Follow("ConfigMap", "You may not see").Without("colour")
	console.Wait(syncPath(app)).Follow("Pause", "you may not do this").Without("shown").Confirm().Want(http.StatusForbidden)
	app.WaitInterventions(0)
}
