package preview

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/plan"
)

// pastContent is content that a target may have had, and where it came from if that is known.
type pastContent struct {
	v1alpha1.Content
	origin string
}

// history returns the contents that a target may have had, the latest first.
func history(
	target *v1alpha1.SyncTarget, releases []*v1alpha1.SyncReleaseSpec, cluster *v1alpha1.SpokeCluster,
) []pastContent {
	all := []pastContent{{target.Spec.Content, target.Spec.Origin}}
	for _, release := range releases {
		if content, err := plan.ContentFor(release, cluster); err == nil {
			all = append(all, pastContent{content, plan.OriginFor(release, cluster)})
		}
	}
	if past := target.Spec.LastHealthy; past != nil {
		all = append(all, pastContent{
			Content: v1alpha1.Content{Objects: past.Objects, Settings: target.Spec.Content.Settings},
		})
	}
	return all
}

// delivered returns the content that a target's last pass worked on, or nil if
// it has had none. A suspended or unreachable cluster has been ordered more than that.
func (f *fleet) delivered(sync key, cluster *v1alpha1.SpokeCluster) *v1alpha1.Content {
	target := f.targets[sync][cluster.Name]
	if target == nil || target.Status.Content == "" {
		return nil
	}
	if target.Status.Content != digest.Of(target.Spec.Content) {
		for _, past := range history(target, f.releases[sync], cluster) {
			if digest.Of(past.Content) == target.Status.Content {
				return &past.Content
			}
		}
	}
	return &target.Spec.Content
}

// readDeployed fills in what a Sync has on the cluster.
func (fc forecaster) readDeployed(ctx context.Context, f *fleet, s *site, o *outcome) error {
	delivered := f.delivered(o.sync, s.cluster)
	if o.Had = (apply.Objects{}); delivered == nil {
		return nil
	}
	content, err := fc.library.get(ctx, o.sync.Namespace, *delivered)
	if err != nil {
		return err
	}
	if content.failure.IsFalse() {
		fc.warnings.addUnknown(o.sync, content.failure.Message)
	} else if recipe := content.stored.Recipe; recipe != nil && recipe.Failure != "" && o.changes && s.spoke == nil {
		fc.warnings.addUnknown(o.sync, "with stand-in answers, "+recipe.Failure)
	} else if digest.Of(*delivered) != o.target.Status.Content && o.plan != nil {
		fc.warnings.addAbout(o.sync, "some clusters have yet to get what Sync "+o.sync.String()+" last ordered, which is taken for deployed")
	}
	o.Had, o.createdNamespace = content.objects(s.scopes), delivered.CreateNamespace
	o.Whole = apply.Whole{Objects: maps.Clone(o.Had), Origin: o.target.Spec.Origin, Kustomized: !delivered.Plain}
	o.Failing = sets.New[ref]()
	for _, failure := range o.target.Status.Errors {
		o.Failing.Insert(failure.Object)
	}
	if hold := o.target.Status.Hold; hold != nil && !slices.Contains(noPrunes, hold.Scope) {
		return fc.addHeld(ctx, f, s, o)
	}
	return nil
}

// addHeld adds the objects that have left Git, and whose deletion waits. An earlier content has them.
func (fc forecaster) addHeld(ctx context.Context, f *fleet, s *site, o *outcome) error {
	hold, delivered := o.target.Status.Hold, len(o.Had)
	o.Cleared = sets.New[ref]()
	for _, past := range history(o.target, f.releases[o.sync], s.cluster) {
		content, err := fc.library.get(ctx, o.sync.Namespace, past.Content)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return err
		}
		objects := content.objects(s.scopes)
		whole := maps.Clone(objects)
		maps.DeleteFunc(objects, func(ref v1alpha1.ObjectRef, _ apply.Object) bool {
			_, has := o.Had[ref]
			held := slices.ContainsFunc(hold.Objects, func(held v1alpha1.ObjectRef) bool { return same(held, ref) })
			return has || int(hold.Count) == len(hold.Objects) && !held
		})
		if hold.Scope == v1alpha1.HoldGuarded {
			o.Cleared.Insert(slices.Collect(maps.Keys(objects))...)
		} else if len(objects) > 0 && len(o.Had) == delivered {
			// Nothing has been delivered whole since.
			o.Whole = apply.Whole{Objects: whole, Origin: past.origin, Kustomized: !past.Plain}
		}
		maps.Copy(o.Had, objects)
	}
	return nil
}

// same compares a reference that a cluster has given with one whose scope may not be known.
func same(exact, guess v1alpha1.ObjectRef) bool {
	if exact.Namespace == "" || exact.Namespace == "default" && guess.Namespace == "" {
		guess.Namespace = exact.Namespace
	}
	return exact == guess
}

// lost reports whether a target's status says that another Sync has an object which both want.
func lost(target *v1alpha1.SyncTarget, ref v1alpha1.ObjectRef, to key) bool {
	return target != nil &&
		(slices.Contains(target.Status.ConflictsWith, to.String()) && len(target.Status.Errors) == maxErrors ||
			slices.ContainsFunc(target.Status.Errors, func(m v1alpha1.ObjectMessage) bool { return same(m.Object, ref) }))
}

// maxErrors is how many a SyncTarget lists.
const maxErrors = 10

// noPrunes are the scopes of holds on objects that have not left Git.
var noPrunes = []v1alpha1.HoldScope{v1alpha1.HoldEmptying, v1alpha1.HoldRecreation, v1alpha1.HoldScaleDown}
