package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/model/mistakes"
)

const staleBranch = "stale"

// mistakesRun plays one history of mistakes on a fleet. It shares no name with another run.
type mistakesRun struct {
	t *testing.T
	// second is another hub, on which the same spokes are registered.
	f, second *harness.Fleet
	// name begins the names of all Syncs and namespaces.
	name   string
	source *harness.Source
	apps   [mistakes.Apps]*harness.App
	// staleRevision is the first commit.
	staleRevision string
	// kubeconfigs are the right ones.
	kubeconfigs [mistakes.Spokes][]byte
	killed      bool

	// before is what the spokes had when the last step ended.
	before sightings
	// precious are all objects seen so far that are guarded or marked to be kept.
	precious sightings
	// approved are the objects that some approval has shown.
	approved sets.Set[types.UID]
}

// newSecondHub registers the spokes with their administrators' kubeconfigs, which leaves the first hub's tokens alone.
func newSecondHub(f *harness.Fleet) *harness.Fleet {
	second := f.NewHub()
	for _, spoke := range f.Spokes {
		second.Hub.Create(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: spoke.Name, Namespace: harness.Namespace},
			Data:       map[string][]byte{"value": spoke.Kubeconfig()},
		})
		second.Hub.Create(&v1alpha1.SpokeCluster{
			ObjectMeta: metav1.ObjectMeta{Name: spoke.Name},
			Spec:       v1alpha1.SpokeClusterSpec{KubeconfigRef: &v1alpha1.KubeconfigRef{Name: spoke.Name}},
		})
	}
	return second
}

func playMistakes(t *testing.T, f, second *harness.Fleet, history mistakes.History) {
	t.Helper()
	name, _, _ := strings.Cut(f.NewName(), "-")
	r := &mistakesRun{t: t, f: f, second: second, name: name, precious: sightings{}, approved: sets.New[types.UID]()}
	var played strings.Builder
	defer func() {
		if t.Failed() {
			t.Logf("The steps until the failure:\n%s", &played)
		}
	}()
	r.begin(history)
	for _, step := range history.Steps {
		fmt.Fprintln(&played, time.Now().Format("15:04:05.000"), step.Text)
		r.play(step)
	}
	r.everywhere(func(spoke *harness.Cluster, app int) {
		r.item(spoke, "Secret", app, mistakes.Password).WantValue("data.password", handSetValue)
	})
}

// begin delivers the first two commits, and gives the apps what Git could not give back.
func (r *mistakesRun) begin(history mistakes.History) {
	for i, spoke := range r.f.Spokes {
		r.kubeconfigs[i] = hubSecret(r.t, r.f, spoke.Name).Data["value"]
	}
	r.source = r.f.NewSource(r.files(history.First))
	r.source.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+staleBranch)
	r.staleRevision = r.source.Revision
	// Registered first, so that it follows the harness's description of the Syncs.
	r.t.Cleanup(r.clear)
	r.second.Hub.Create(&v1alpha1.GitSource{
		ObjectMeta: metav1.ObjectMeta{Name: r.source.Name, Namespace: harness.Namespace},
		Spec:       v1alpha1.GitSourceSpec{URL: r.source.Repo.URL(), Ref: branchRef(mistakes.Stale)},
	})
	for app := range r.apps {
		r.apps[app] = r.source.App(r.appName(app))
		r.f.Hub.Create(r.sync(app, mistakes.App{}))
	}
	r.check(mistakes.Step{State: history.First, Ordinary: true})

	r.everywhere(r.createAdopted)
	r.play(mistakes.Step{Op: mistakes.Push, State: history.Start, Ordinary: true})
	r.everywhere(func(spoke *harness.Cluster, app int) {
		for _, object := range r.addWhatGitLacks(spoke, app) {
			uid := object.UID()
			r.precious[uid] = r.before[uid]
		}
	})
	r.check(mistakes.Step{State: history.Start, Ordinary: true})
}

func (r *mistakesRun) everywhere(do func(spoke *harness.Cluster, app int)) {
	for _, spoke := range r.f.Spokes {
		for app := range mistakes.Apps {
			do(spoke, app)
		}
	}
}

func (r *mistakesRun) play(step mistakes.Step) {
	if step.Kill == mistakes.Before {
		r.kill()
	}
	r.act(step)
	if step.Kill == mistakes.Planned {
		r.f.Eventually(func() error { return r.planned(step.State) })
		r.kill()
	}
	r.revive()
	if step.Hasty {
		r.f.Eventually(func() error { return r.planned(step.State) })
	} else {
		r.check(step)
	}
}

func (r *mistakesRun) kill() {
	r.f.Controller.Kill()
	r.killed = true
}

func (r *mistakesRun) revive() {
	if r.killed {
		r.f.Controller.Start()
		r.killed = false
	}
}

func (r *mistakesRun) act(step mistakes.Step) {
	app, sync := r.apps[step.App], r.sync(step.App, step.State.Apps[step.App])
	switch step.Op {
	case mistakes.Push:
		r.source.Push(r.files(step.State))
	case mistakes.EditSync:
		app.Edit(func(s *v1alpha1.Sync) {
			s.Spec.Path, s.Spec.TargetNamespace = sync.Spec.Path, sync.Spec.TargetNamespace
			s.Spec.ClusterSelector = sync.Spec.ClusterSelector
		})
	case mistakes.EditSource:
		r.source.Edit(func(s *v1alpha1.GitSource) { s.Spec.Ref = branchRef(step.State.Branch) })
	case mistakes.StoreKubeconfig:
		r.storeKubeconfig(step.Spoke, step.State.Kubeconfigs[step.Spoke])
	case mistakes.DeleteSync:
		app.Delete()
	case mistakes.RestoreSync:
		r.orphan(r.f, step.App)
		r.f.Hub.Create(sync)
	case mistakes.CopySync:
		r.second.Hub.Create(r.sync(step.App, mistakes.App{}))
	case mistakes.DeleteCopy:
		r.second.Hub.Object("Sync", harness.Namespace, app.Name).Delete()
	}
}

// sync returns the Sync of an app. It sets nothing that bears on deletion.
func (r *mistakesRun) sync(app int, choices mistakes.App) *v1alpha1.Sync {
	name, neighbour := r.appName(app), r.appName((app+1)%mistakes.Apps)
	places := map[mistakes.Choice]string{
		mistakes.Right: name, mistakes.Typo: name + "x", mistakes.Neighbour: neighbour, mistakes.Subfolder: name + "/extras",
	}
	selectors := map[mistakes.Choice]metav1.LabelSelector{
		mistakes.Typo:       harness.Selector("env", "prdo"),
		mistakes.FirstSpoke: harness.Selector("name", r.f.Spokes[0].Name),
	}
	sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: harness.Namespace}}
	sync.Spec.SourceRef.Name, sync.Spec.ClusterSelector = r.source.Name, selectors[choices.Selector]
	sync.Spec.Path, sync.Spec.TargetNamespace = places[choices.Path], places[choices.Namespace]
	return sync
}

func branchRef(choice mistakes.Choice) *v1alpha1.GitRef {
	return map[mistakes.Choice]*v1alpha1.GitRef{
		mistakes.Stale: {Branch: staleBranch}, mistakes.Typo: {Branch: "mian"},
	}[choice]
}

func (r *mistakesRun) storeKubeconfig(spoke int, choice mistakes.Choice) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: r.f.Spokes[spoke].Name, Namespace: harness.Namespace}}
	patch := client.MergeFrom(secret.DeepCopy())
	secret.Data = map[string][]byte{"value": map[mistakes.Choice][]byte{
		mistakes.Right:     r.kubeconfigs[spoke],
		mistakes.Neighbour: r.kubeconfigs[(spoke+1)%mistakes.Spokes],
		mistakes.Hub:       r.f.Hub.Kubeconfig(),
	}[choice]}
	r.must(r.f.Hub.Client.Patch(r.f.Context(), secret, patch))
}

// orphan makes the requests of `nave delete --orphan`. The Sync may have gone already.
func (r *mistakesRun) orphan(on *harness.Fleet, app int) {
	sync := r.sync(app, mistakes.App{})
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"deletionPolicy":"Orphan"}}`))
	r.must(client.IgnoreNotFound(on.Hub.Client.Patch(r.f.Context(), sync, patch)))
	r.must(client.IgnoreNotFound(on.Hub.Client.Delete(r.f.Context(), sync)))
	on.Hub.Object("Sync", harness.Namespace, sync.Name).WaitGone()
}

// clear leaves the fleet fit for the next run, however this one ended.
func (r *mistakesRun) clear() {
	r.revive()
	for spoke := range mistakes.Spokes {
		r.storeKubeconfig(spoke, mistakes.Right)
	}
	for _, on := range []*harness.Fleet{r.second, r.f} {
		for app := range mistakes.Apps {
			r.orphan(on, app)
		}
		for _, kind := range []client.Object{&v1alpha1.Intervention{}, &v1alpha1.GitSource{}} {
			r.must(on.Hub.Client.DeleteAllOf(r.f.Context(), kind, client.InNamespace(harness.Namespace)))
		}
	}
	noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
	for _, seen := range r.observe() {
		switch spoke := seen.spoke.Client; seen.Kind {
		case "Gizmo":
			r.must(client.IgnoreNotFound(spoke.Patch(r.f.Context(), seen.PartialObjectMetadata, noFinalizers)))
		case "Namespace":
			r.must(client.IgnoreNotFound(spoke.Delete(r.f.Context(), seen.PartialObjectMetadata)))
		}
	}
}

func (r *mistakesRun) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
