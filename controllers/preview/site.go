package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
)

type ref = v1alpha1.ObjectRef

// site is one cluster, with all the Syncs that are or would be on it.
type site struct {
	cluster *v1alpha1.SpokeCluster
	scopes  apply.Scopes
	// spoke is nil unless the cluster is asked.
	spoke *spoke
	// members are sorted by Sync.
	members []*outcome
}

// outcomes are those of one cluster, by Sync.
type outcomes map[key]*outcome

// outcome is what becomes of one Sync on one cluster.
type outcome struct {
	apply.Prospect
	apply.Forecast
	sync key
	// target is nil if the Sync is new to the cluster, and plan if it does not use the repository.
	target *v1alpha1.SyncTarget
	plan   *syncPlan
	// ordered says that the cluster gets an order which it can follow, and changes that that is another one.
	ordered, changes  bool
	failure, obstacle status.Verdict
	// unforeseen says why the cluster may change although no step shows it.
	unforeseen string
	// createdNamespace is the one that the deployed content creates.
	createdNamespace string
	// moved says which Sync each object comes from, and given holds those that go to another.
	moved map[ref]key
	given sets.Set[ref]
}

// A forecaster works out what plans do to clusters.
type forecaster struct {
	now      time.Time
	focus    focus
	library  *library
	warnings *warnings
	// live says that the clusters are asked in the end, and spokes is nil until then.
	live   bool
	spokes *spokes
}

// forecastAll returns what becomes of some clusters, by name.
func (fc forecaster) forecastAll(
	ctx context.Context, f *fleet, plans plans, names []string,
) (map[string]outcomes, error) {
	all := make([]outcomes, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, name := range names {
		group.Go(func() (err error) {
			all[i], err = fc.forecast(ctx, f, plans, f.clusters[name])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	byName := map[string]outcomes{}
	for i, name := range names {
		byName[name] = all[i]
	}
	return byName, nil
}

// forecast reads no Bundle unless something may happen on the cluster.
func (fc forecaster) forecast(
	ctx context.Context, f *fleet, plans plans, cluster *v1alpha1.SpokeCluster,
) (outcomes, error) {
	live := fc.spokes != nil
	s := &site{cluster: cluster, scopes: func(schema.GroupVersionKind) (_, known bool) { return false, false }}
	all := outcomes{}
	for _, name := range sorted(f.syncs) {
		if o := newOutcome(f, name, plans[name], cluster); o != nil && fc.focus.includes(f, name) {
			all[name], s.members = o, append(s.members, o)
			if live {
				// Without a controller nothing is repaired, as under a suspension.
				o.Spec.Suspended = cmp.Or(o.Spec.Suspended, fc.spokes.controllerDown)
			}
		}
	}
	mayChange := func(o *outcome) bool {
		mayEndHold := o.ordered && o.target != nil && o.target.Status.Hold != nil
		return o.changes || mayEndHold || live && o.mayHaveDrifted()
	}
	if slices.ContainsFunc(s.members, mayChange) && ctx.Err() == nil {
		if err := fc.diff(ctx, f, plans, s); err != nil {
			return nil, err
		}
	}
	for _, o := range s.members {
		fc.warnOfUnchanged(o, cluster)
	}
	return all, ctx.Err()
}

// diff works out the steps of each Sync on a cluster.
func (fc forecaster) diff(ctx context.Context, f *fleet, plans plans, s *site) error {
	live := fc.spokes != nil
	if live {
		s.spoke = fc.spokes.connect(ctx, f, s.cluster)
		defer s.spoke.close()
		s.scopes = s.spoke.scopes
	}
	for _, o := range s.members {
		if err := fc.load(ctx, f, s, o); apierrors.IsNotFound(err) && !o.changes {
			fc.warnings.add("conflicts with Sync " + o.sync.String() + " are not looked for: " + err.Error())
		} else if err != nil {
			return err
		}
	}
	s.arbitrate(plans)
	for _, o := range s.members {
		// Without a hub every object counts as new, while the cluster has the CRDs already.
		if live && fc.spokes.direct != nil {
			maps.DeleteFunc(o.Arriving, func(r ref, _ sets.Empty) bool { return r.Kind == "CustomResourceDefinition" })
		}
		if o.ordered {
			o.conclude(apply.Diff(o.Prospect, fc.now))
		}
		if live && (o.changes || len(o.Steps) > 0 || o.mayHaveDrifted()) {
			s.spoke.dryRun(ctx, o, fc.spokes.subject(f, o.sync))
		}
		o.trim()
	}
	return nil
}

// warnOfUnchanged says why a cluster whose objects stay the same may still differ from Git.
func (fc forecaster) warnOfUnchanged(o *outcome, cluster *v1alpha1.SpokeCluster) {
	if o.changes {
		return
	}
	name, command := "Sync "+o.sync.String(), o.sync.Name+" -n "+o.sync.Namespace
	if o.plan != nil && len(o.Steps) == 0 && plan.Condition(o.target, v1alpha1.ConditionHeld).IsTrue() {
		fc.warnings.addAbout(o.sync, "earlier changes of "+name+" wait for an approval; see: nave status "+command)
	}
	if !o.ordered {
		return
	}
	if reasons.Of(o.obstacle.Reason).Final {
		fc.warnings.addAbout(o.sync, name+" would be stalled: "+o.obstacle.Message)
	}
	if o.target != nil && slices.ContainsFunc(o.target.Status.Errors, o.remains) {
		fc.warnings.addAbout(o.sync, "some objects of "+name+" cannot be applied now, "+
			"and this change leaves them so; see: nave status "+command)
	}
	if fc.spokes != nil && meta.IsStatusConditionFalse(cluster.Status.Conditions, v1alpha1.ConditionReady) {
		fc.warnings.addAbout(o.sync, "the cluster "+cluster.Name+" is not ready, so its drift is neither known nor shown")
	}
}

// remains reports whether an object would still fail. A conflict ends if the object moves to this Sync.
func (o *outcome) remains(failure v1alpha1.ObjectMessage) bool {
	for moved := range o.moved {
		if same(failure.Object, moved) {
			return false
		}
	}
	return true
}

// mayHaveDrifted reports whether the Sync is suspended on the cluster, so that nothing has repaired its objects.
func (o *outcome) mayHaveDrifted() bool {
	return o.ordered && o.target != nil && o.Spec.Suspended != ""
}

// conclude takes a forecast. Under the same order, what stays held is no news.
func (o *outcome) conclude(forecast apply.Forecast) {
	if o.Forecast = forecast; !o.changes {
		o.Steps, o.Hold = slices.DeleteFunc(o.Steps, func(step apply.Step) bool { return step.Held }), ""
	}
}

// trim forgets the objects that the Report will not name. A fleet has millions.
func (o *outcome) trim() {
	had, wanted := apply.Objects{}, apply.Objects{}
	for _, step := range o.Steps {
		had[step.Object], wanted[step.Object] = o.Had[step.Object], o.Wanted[step.Object]
	}
	for moved := range o.moved {
		had[moved], wanted[moved] = o.Had[moved], o.Wanted[moved]
	}
	o.Prospect = apply.Prospect{Had: had, Wanted: wanted}
}

// newOutcome returns nil for a Sync that has nothing to do with the cluster.
func newOutcome(f *fleet, name key, p *syncPlan, cluster *v1alpha1.SpokeCluster) *outcome {
	o := &outcome{
		sync: name, plan: p, target: f.targets[name][cluster.Name], moved: map[ref]key{}, given: sets.New[ref](),
	}
	var next order
	if p != nil {
		next = p.orders[cluster.Name]
	}
	if o.target == nil && next == (order{}) {
		return nil
	}
	o.failure, o.obstacle = next.failure, next.obstacle
	if next.spec != nil {
		delivered := f.delivered(name, cluster)
		o.Spec, o.ordered = *next.spec, true
		o.changes = o.Spec.Remove != "" || delivered == nil || delivered.ID() != o.Spec.Content.ID() ||
			(delivered.Decryption == nil) != (o.Spec.Content.Decryption == nil)
	}
	return o
}

// load fills in what a Sync has, and what it would want.
func (fc forecaster) load(ctx context.Context, f *fleet, s *site, o *outcome) error {
	if err := fc.readDeployed(ctx, f, s, o); err != nil {
		return err
	}
	if !o.ordered {
		o.Wanted = maps.Clone(o.Had)
		return nil
	}
	if o.Spec.Remove != "" {
		return nil
	}
	content, err := fc.library.get(ctx, o.sync.Namespace, o.Spec.Content)
	if err != nil {
		return err
	}
	if content.failure.IsFalse() {
		o.refuse(content.failure)
		return nil
	}
	o.Wanted, o.Masked = content.objects(s.scopes), sets.New[ref]()
	for wanted := range o.Wanted {
		if content.masked.Has(ref{Group: wanted.Group, Kind: wanted.Kind, Name: wanted.Name}) {
			o.Masked.Insert(wanted)
		}
	}
	if content.stored.Recipe != nil && (o.changes || o.mayHaveDrifted()) {
		fc.qualify(ctx, f, s, o, content)
	}
	return nil
}
