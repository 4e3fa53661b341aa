package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/internal/model/truth"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

func TestViewsStayTrueThroughRandomHistories(t *testing.T) {
	run := newTruthRun(t)
	playHistories(t, truth.Draw, func(t *testing.T, history truth.History) {
		t.Helper()
		for i, step := range history {
			t.Logf("step %d: %+v", i+1, step)
			run.play(t, step)
		}
	})
}

// truthRun is one fleet, on which each history goes on from the last.
type truthRun struct {
	f      *harness.Fleet
	spokes [truth.Spokes]*harness.Cluster
	source *harness.Source
	shop   *harness.App
	sync   string
	// head is the last commit, and resumes holds the arguments that end the pauses.
	head    truthCommit
	resumes [][]string
	// commits are by their revisions.
	commits map[string]truthCommit

	mu sync.Mutex
	// committed holds the inputs of each commit, and seen all that each spoke has ever had.
	committed sets.Set[string]
	seen      [truth.Spokes]sets.Set[string]
}

type truthCommit struct {
	spec, manifest           int
	invalid, unhealthy, typo bool
}

func (c truthCommit) fails() bool { return c.invalid || c.unhealthy }

// inputs is what a cluster's ConfigMap holds for the commit.
func (c truthCommit) inputs() string {
	return fmt.Sprintf("spec %d, manifest %d, fails %t", c.spec, c.manifest, c.fails())
}

func newTruthRun(t *testing.T) *truthRun {
	t.Helper()
	f, files := harness.NewFleet(t, harness.Options{}), selfManagedSample(t)
	r := &truthRun{f: f, source: f.NewRepo(gitserver.Options{}, files), committed: sets.New(truthCommit{}.inputs())}
	files["hub/hub.yaml"] = strings.Replace(files["hub/hub.yaml"], "https://example.com/team/fleet.git", r.source.Repo.URL(), 1)
	r.source.Name, r.sync = "fleet", files["hub/syncs/shop.yaml"]
	r.commits = map[string]truthCommit{r.source.Commit(andFiles(files, r.files())): r.head}
	for i := range r.spokes {
		r.spokes[i] = f.NewCluster(false)
		r.watch(t, i)
	}
	f.Nave("join", truthClusters[1], "--spoke-kubeconfig", r.spokes[1].KubeconfigPath(), "--label", "env=prod", "--label", "ring=last").OK()
	_, r.shop = bootstrap(f, r.spokes[0], r.source, files)
	return r
}

var truthClusters = [truth.Spokes]string{"eu-1", "us-1"}

func (r *truthRun) files() harness.Files {
	files := harness.Files{
		"hub/syncs/shop.yaml": r.sync + fmt.Sprintf(`  vars: {spec: "%d"}
  rollout:
    onFailure: Rollback
    waves: [{name: canary, clusterSelector: {matchExpressions: [{key: ring, operator: DoesNotExist}]}}]
`, r.head.spec),
		"apps/shop/settings.yaml": manifest.ConfigMap("settings", "inputs",
			fmt.Sprintf("spec ${vars.spec}, manifest %d, fails %t", r.head.manifest, r.head.fails())),
		"apps/shop/other.yaml": manifest.ConfigMap("other", "key", "value"),
		"hub/other.yaml":       "",
	}
	if r.head.invalid {
		files["apps/shop/other.yaml"] = manifest.ConfigMap("other", "not a key", "value")
	}
	if r.head.unhealthy {
		// Only this commit has the short timeout, which a sound one might miss on a busy machine.
		files["hub/syncs/shop.yaml"] += "  health: {timeout: 1s, rules: [{kind: ConfigMap, current: '!has(data.sick)'}]}\n"
		files["apps/shop/other.yaml"] = manifest.ConfigMap("other", "sick", "yes")
	}
	if r.head.typo {
		files["hub/other.yaml"] = "a: [\n"
	}
	return files
}

// watch notes each state of a spoke's ConfigMap, however short.
func (r *truthRun) watch(t *testing.T, spoke int) {
	t.Helper()
	r.seen[spoke] = sets.New[string]()
	note := func(obj any) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.seen[spoke].Insert(obj.(*corev1.ConfigMap).Data["inputs"])
	}
	core := typedcorev1.NewForConfigOrDie(r.spokes[spoke].Config()).RESTClient()
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(core, "configmaps", "shop-prod", fields.OneTermEqualSelector("metadata.name", "settings")),
		ObjectType:    &corev1.ConfigMap{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, obj any) { note(obj) }},
	})
	go informer.RunWithContext(t.Context())
}

func (r *truthRun) play(t *testing.T, step truth.Step) {
	t.Helper()
	f := r.f.For(t)
	pause := func(args ...string) {
		f.Nave(append([]string{"suspend"}, args...)...).OK()
		if !slices.ContainsFunc(r.resumes, func(earlier []string) bool { return slices.Equal(earlier, args) }) {
			r.resumes = append(r.resumes, args)
		}
	}
	switch step.Op {
	case truth.Push:
		r.push(step)
	case truth.PauseSpoke:
		pause("shop", "--cluster", truthClusters[step.Spoke])
	case truth.PauseParent:
		pause("hub")
	case truth.Restart:
		f.Controller.Kill()
		f.Controller.Start()
	case truth.Rest:
		for _, args := range r.resumes {
			f.Nave(append([]string{"resume"}, args...)...).OK()
		}
		r.resumes = nil
		f.Eventually(func() error { return r.checkViews(f) })
		// Ready has just been held against the clusters, and at rest the first answer has to agree with it.
		code := 1
		if meta.IsStatusConditionTrue(r.shop.Get().Status.Conditions, v1alpha1.ConditionReady) {
			code = 0
		}
		f.Nave("wait", "shop", "--timeout", "30s").Exits(code)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for spoke, seen := range r.seen {
		if mixed := seen.Difference(r.committed); len(mixed) > 0 {
			t.Fatalf("%s has had %q, which no commit has", truthClusters[spoke], sets.List(mixed))
		}
	}
	if slices.ContainsFunc(sets.List(r.seen[1]), func(inputs string) bool { return strings.HasSuffix(inputs, "fails true") }) {
		t.Fatalf("a release that fails has passed the canary: %q", sets.List(r.seen[1]))
	}
}

func (r *truthRun) push(step truth.Step) {
	if step.NewSpec {
		r.head.spec++
	}
	if step.NewManifest {
		r.head.manifest++
	}
	r.head.invalid, r.head.unhealthy, r.head.typo = step.Invalid, step.Unhealthy, step.Typo
	r.mu.Lock()
	r.committed.Insert(r.head.inputs())
	r.mu.Unlock()
	r.commits[r.source.Push(r.files())] = r.head
}

// has returns the inputs that a cluster holds.
func (r *truthRun) has(cluster string) string {
	return r.spokes[slices.Index(truthClusters[:], cluster)].Object("ConfigMap", "shop-prod", "settings").Value("data.inputs")
}

// checkViews passes once the waves have their verdicts, and nave status and the Ready conditions say of each cluster what is so.
func (r *truthRun) checkViews(f *harness.Fleet) error {
	var view statusView
	f.Nave("status", "shop", "-o", "json").OK().JSON(&view)
	shown, targets := view.Syncs[0], r.shop.Targets()
	if shown.Revision != r.source.Revision || len(view.Targets) != truth.Spokes || len(targets) != truth.Spokes || len(shown.Waves) != truth.Spokes {
		return fmt.Errorf("the last commit is not planned: %+v", view)
	}
	canary, last := shown.Waves[0].State, shown.Waves[1].State
	passed := canary == v1alpha1.WavePassed && last == v1alpha1.WavePassed
	if !passed && canary != v1alpha1.WaveRolledBack {
		return fmt.Errorf("a wave has no verdict: %+v", shown)
	}
	released, stopped := r.head, r.head.typo && shown.Reason == v1alpha1.ReasonSpecUnknown
	if stopped { // Nothing of the commit goes out, and the Sync says so. The rest speaks of the newest release.
		releases := r.shop.Releases()
		released = r.commits[releases[len(releases)-1].Spec.Revision]
	}
	var errs []error
	sound, conditions := !released.fails(), r.shop.Get().Status.Conditions
	if ready := sound && !stopped; passed != sound || (shown.State == "Ready") != ready || meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady) != ready {
		errs = append(errs, fmt.Errorf("for the commit %+v, nave status says %+v, and the Sync %+v", r.head, shown, conditions))
	}
	if counted := r.shop.Get().Status.Clusters.Ready; stopped && counted > 0 {
		errs = append(errs, fmt.Errorf("%d clusters count as ready, and none has the commit", counted))
	}
	for _, row := range view.Targets {
		has := r.has(row.Cluster)
		if current := has == released.inputs(); current != sound || (row.State == "Ready") != (current && !stopped) || row.Behind == current {
			errs = append(errs, fmt.Errorf("%s has %q, the release has %q, and nave status says %+v", row.Cluster, has, released.inputs(), row))
		}
		if named, known := r.commits[row.Release.Revision]; !known || has != named.inputs() {
			errs = append(errs, fmt.Errorf("%s has %q, and its row names a commit with %q: %+v", row.Cluster, has, named.inputs(), row))
		}
	}
	return errors.Join(append(errs, r.checkTargets(released, stopped))...)
}

// checkTargets holds the SyncTargets' Ready conditions against the clusters. Stopped says that the last commit is not the released one.
func (r *truthRun) checkTargets(released truthCommit, stopped bool) error {
	var errs []error
	for _, target := range r.shop.Targets() {
		has, ready := r.has(target.Spec.ClusterName), meta.FindStatusCondition(target.Status.Conditions, v1alpha1.ConditionReady)
		// After a rollback a cluster is ready with older content, and its reason says so.
		if ready == nil || (ready.Status == metav1.ConditionTrue && ready.Reason != v1alpha1.ReasonRolledBack) != (has == released.inputs() && !stopped) {
			errs = append(errs, fmt.Errorf("%s has %q, the release has %q, and its SyncTarget says %+v", target.Spec.ClusterName, has, released.inputs(), ready))
		}
	}
	return errors.Join(errs...)
}
