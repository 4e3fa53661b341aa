//go:build servers

package servers

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func previewPullRequests(f *harness.Fleet, g *gitea) {
	spoke, repo := f.Spokes[0], g.newRepository(f, colour("main"))
	secret, ref := repo.Secret(g.login(g.token("read:repository,read:user")))
	repo.Register(repo.onGitea, func(s *v1alpha1.GitSource) { s.Spec.SecretRef = ref })
	var label struct{ ID int }
	g.call(http.MethodPost, repo.api+"/labels", `{"name": "preview", "color": "#00ff00"}`, &label)
	addLabel := func(number int) {
		g.call(http.MethodPost, fmt.Sprint(repo.api, "/issues/", number, "/labels"), fmt.Sprintf(`{"labels": [%d]}`, label.ID), nil)
	}
	open := func(head string) (number int) {
		var pull struct{ Number int }
		g.call(http.MethodPost, repo.api+"/pulls", fmt.Sprintf(`{"title": "A change", "base": "main", "head": %q}`, head), &pull)
		return pull.Number
	}
	files := colour("red")
	files["claim.yaml"] = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	repo.Commit(files)

	// Git allows all of this in a branch's name.
	const branch = `Fix/"a",{b},'c'#${vars.secret}`
	repo.publish("main:refs/heads/" + branch)
	g.call(http.MethodPost, "/orgs", `{"username": "outsiders", "visibility": "private"}`, nil)
	g.call(http.MethodPost, repo.api+"/forks", `{"organization": "outsiders"}`, nil)
	fork := open("outsiders:" + branch)
	addLabel(fork)
	repo.publish("main:refs/for/main/no-branch")
	branchless := fork + 1
	addLabel(branchless)
	// These fill the first page.
	var fillers []string
	for i := range 50 {
		fillers = append(fillers, fmt.Sprint("main:refs/heads/filler-", i))
	}
	repo.publish(fillers...)
	for i := range fillers {
		open(fmt.Sprint("filler-", i))
	}
	number := open(branch)
	addLabel(number)

	set := repo.NewSet(func(set *v1alpha1.SyncSet) {
		set.Spec.Paths, set.Spec.PullRequests = nil, &v1alpha1.PullRequestItems{SourceRef: v1alpha1.LocalRef{Name: repo.Name}, Label: "preview"}
		template := &set.Spec.Template
		template.Metadata.Name = set.Name + "-${item.number}"
		template.Spec.Path, template.Spec.TargetNamespace = ".", template.Metadata.Name
		template.Spec.ClusterSelector, template.Spec.Vars = harness.Selector("name", spoke.Name), map[string]string{"secret": "leaked"}
		template.Spec.Health.Rules = []v1alpha1.HealthRule{{Kind: "PersistentVolumeClaim", Current: "true"}}
		template.Spec.Patches = []v1alpha1.Patch{{
			Target: &v1alpha1.Selector{Kind: "ConfigMap"},
			Patch:  `[{"op": "add", "path": "/data/about", "value": "${item.branch} ${item.slug} ${item.commit}"}]`,
		}}
	})
	list := func() harness.Result { return f.Nave("reconcile", "set/"+set.Name) }
	app := set.App(fmt.Sprint(number))
	settings := spoke.Object("ConfigMap", app.Name, "settings")
	app.WaitReady()
	settings.WantValue("data.about", branch+" fix-a-b-c-vars-secret "+repo.Revision)
	if got := set.Wait(harness.Ready).Status.Syncs; got != 1 {
		g.t.Errorf("the set has %d Syncs, so a fork, a push to refs/for or a pull request without the label got one", got)
	}

	repo.Commit(colour("blue"))
	repo.publish("main:refs/heads/" + branch)
	f.Eventually(func() error {
		if list().OK(); settings.Value("data.colour") != "blue" {
			return errors.New("the push has not arrived")
		}
		return nil
	})
	f.Nave("wait", app.Name, "--revision", repo.Revision).OK()
	if releases := app.Releases(); len(releases) != 2 {
		g.t.Errorf("two commits gave %d releases, so one of them is a mixture", len(releases))
	}

	secret.Patch("test", "stringData: {password: wrong}")
	list().Exits(1, v1alpha1.ReasonListFailed, "no Sync is changed")
	if app.Get().Leaves() {
		g.t.Fatal("a listing that failed has ended the preview")
	}

	secret.Patch("test", fmt.Sprintf("stringData: {password: %q}", g.admin))
	g.call(http.MethodPatch, fmt.Sprint(repo.api, "/pulls/", number), `{"state": "closed"}`, nil)
	list().OK()
	app.WaitGone()
	spoke.Object("Namespace", "", app.Name).WaitGone()
	f.Hub.Object("GitSource", harness.Namespace, app.Name).WaitGone()
}
