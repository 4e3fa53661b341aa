package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/internal/model"
)

// modelRun plays one history on a fleet. It shares no name with another run.
type modelRun struct {
	t *testing.T
	f *harness.Fleet
	// name is that of the namespace on the spokes, and begins all other names.
	name   string
	source *harness.Source
	apps   [model.Syncs]*harness.App
	// uids are those of the last check.
	uids      [model.Spokes][model.Objects]types.UID
	strangers []modelStrangers
	// handSet holds the Secrets in which a value was set by hand, which guards them. Extended holds
	// those of them that got a key of their own, which stays.
	handSet, extended sets.Set[types.UID]
	// faults holds what ends each standing fault, should the run fail before the history does so.
	faults map[string]func()
}

func playHistory(t *testing.T, f *harness.Fleet, history model.History) {
	t.Helper()
	name, _, _ := strings.Cut(f.NewName(), "-")
	r := &modelRun{t: t, f: f, name: name, faults: map[string]func(){}}
	r.handSet, r.extended = sets.New[types.UID](), sets.New[types.UID]()
	r.source = f.NewSource(r.files(history.Steps[0].State))
	// Registered first, so that it follows the harness's description of the Syncs.
	t.Cleanup(r.clear)
	r.createSyncs()
	r.createStrangers()

	var played strings.Builder
	defer func() {
		if t.Failed() {
			t.Logf("The steps until the failure:\n%s", &played)
		}
	}()
	for _, step := range history.Steps {
		fmt.Fprintln(&played, time.Now().Format("15:04:05.000"), step.Text)
		r.play(step)
	}
}

// createSyncs gives each Sync another way to lose a cluster: at once, after a
// grace period, and with approval. Losing the last one always needs an approval.
func (r *modelRun) createSyncs() {
	for sync, unselect := range [model.Syncs]v1alpha1.Unselect{
		{MaxClusters: new(int32(1000)), Grace: &metav1.Duration{}},
		{MaxClusters: new(int32(1000)), Grace: &metav1.Duration{Duration: time.Second}},
		{MaxClusters: new(int32(0))},
	} {
		name := r.syncName(sync)
		r.apps[sync] = r.source.NewApp(harness.AsWritten, harness.Path(name), harness.Selecting(name, "true"), func(s *v1alpha1.Sync) {
			s.Name, s.Spec.Unselect, s.Spec.Prune.MaxPercent = name, unselect, new(int32(100))
		})
	}
	for _, spoke := range r.f.Spokes {
		spoke.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.name}})
	}
}

func (r *modelRun) syncName(sync int) string { return fmt.Sprintf("%s-sync-%d", r.name, sync) }

func (r *modelRun) files(state model.State) harness.Files {
	files := harness.Files{}
	for sync := range model.Syncs {
		var documents []string
		for _, object := range state.Folder(sync) {
			text, err := yaml.Marshal(r.object(object, "value", state.Version[object]))
			r.must(err)
			documents = append(documents, string(text))
		}
		if state.Broken[sync] {
			documents = append(documents, "kind: [\n")
		}
		files[r.syncName(sync)+"/kustomization.yaml"] = manifest.Kustomization("objects.yaml")
		files[r.syncName(sync)+"/objects.yaml"] = manifest.Join(documents...)
	}
	return files
}

func (r *modelRun) play(step model.Step) {
	switch step.Op {
	case model.Push:
		r.source.Push(r.files(step.State))
	case model.Relabel:
		r.f.Spokes[step.Spoke].Edit(func(s *v1alpha1.SpokeCluster) {
			for sync, app := range r.apps {
				s.Labels[app.Name] = strconv.FormatBool(step.State.Selects[sync][step.Spoke])
			}
		})
	case model.Edit, model.Extend, model.Unlabel, model.Delete:
		r.must(client.IgnoreNotFound(r.tamper(step)))
	case model.Imitate:
		r.plant(r.marked(r.object(step.Object, "stranger", 0), step.Sync))
	case model.DeleteTarget:
		r.must(r.f.Hub.Client.DeleteAllOf(r.f.Context(), &v1alpha1.SyncTarget{}, client.InNamespace(harness.Namespace),
			client.MatchingLabels{v1alpha1.SyncLabel: r.syncName(step.Sync), v1alpha1.ClusterLabel: r.f.Spokes[step.Spoke].Name}))
	case model.Suspend:
		r.f.Nave(r.scoped("suspend", step)...).OK()
	case model.Resume:
		r.f.Nave(r.scoped("resume", step)...).OK()
	case model.Freeze:
		spoke := r.f.Spokes[step.Spoke]
		spoke.Freeze()
		r.faults[spoke.Name] = spoke.Thaw
	case model.Stop:
		spoke := r.f.Spokes[step.Spoke]
		spoke.Stop()
		r.faults[spoke.Name] = spoke.Restart
	case model.Thaw, model.Restart:
		r.mend(r.f.Spokes[step.Spoke].Name)
	case model.Kill:
		r.f.Controller.Kill()
		r.faults["controller"] = func() { r.f.Controller.Start() }
	case model.Start:
		r.mend("controller")
	case model.AwaitFetch:
		r.f.Hub.Object("GitSource", harness.Namespace, r.source.Name).WaitValue("status.revision", r.source.Revision)
	case model.AwaitPlan:
		r.apps[step.Sync].Wait()
	case model.AwaitPasses:
		r.awaitPasses(r.f.Spokes[step.Spoke])
	case model.Check:
		r.check(step.State)
	case model.DeleteSyncs:
		r.deleteSyncs()
	}
}

func (r *modelRun) tamper(step model.Step) error {
	spoke, obj := r.f.Spokes[step.Spoke].Client, r.object(step.Object, "value", -1)
	switch step.Op {
	case model.Delete:
		return spoke.Delete(r.f.Context(), obj)
	case model.Extend:
		obj = r.object(step.Object, "extra", -1)
	case model.Unlabel:
		patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, v1alpha1.HubLabel)
		return spoke.Patch(r.f.Context(), obj, client.RawPatch(types.MergePatchType, patch), client.FieldOwner("kubectl-label"))
	}
	err := spoke.Patch(r.f.Context(), obj, client.Merge, client.FieldOwner("kubectl-edit"))
	if err == nil && obj.GetKind() == "Secret" {
		r.handSet.Insert(obj.GetUID())
		if step.Op == model.Extend {
			r.extended.Insert(obj.GetUID())
		}
	}
	return err
}

func (r *modelRun) scoped(command string, step model.Step) []string {
	args := []string{command}
	if step.Sync != model.All {
		args = append(args, r.syncName(step.Sync))
	}
	if step.Spoke != model.All {
		args = append(args, "--cluster", r.f.Spokes[step.Spoke].Name)
	}
	return args
}

func (r *modelRun) awaitPasses(spoke *harness.Cluster) {
	for _, app := range r.apps {
		app.Wait()
		r.f.Eventually(func() error {
			for _, target := range app.Targets() {
				if target.Spec.ClusterName == spoke.Name && target.Status.ObservedGeneration != target.Generation {
					return fmt.Errorf("the SyncTarget %s has not been acted on", target.Name)
				}
			}
			return nil
		})
	}
}

func (r *modelRun) deleteSyncs() {
	for _, app := range r.apps {
		app.Remove()
	}
	for _, app := range r.apps {
		app.WaitGone()
	}
}

func (r *modelRun) mend(fault string) {
	r.faults[fault]()
	delete(r.faults, fault)
}

// clear leaves the fleet fit for the next run, however this one ended.
func (r *modelRun) clear() {
	for fault := range r.faults {
		r.mend(fault)
	}
	for _, app := range r.apps {
		r.f.Hub.Kubectl("annotate", "sync", app.Name, "-n", harness.Namespace, v1alpha1.PruneAnnotation+"=allow") // It may have gone.
	}
	for _, kind := range []client.Object{&v1alpha1.Intervention{}, &v1alpha1.Sync{}, &v1alpha1.GitSource{}} {
		r.must(r.f.Hub.Client.DeleteAllOf(r.f.Context(), kind, client.InNamespace(harness.Namespace)))
	}
}

func (r *modelRun) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
