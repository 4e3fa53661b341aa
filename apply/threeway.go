package apply

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// statusPatience is how long a controller has to react to a change, if its status names no generation.
const statusPatience = 30 * time.Second

// A threeWay is one object as Git, the inventory and the cluster have it. Its methods change nothing and make no request.
type threeWay struct {
	ref     ref
	mapping *meta.RESTMapping
	// manifest is nil for a stale object, and rule for one that no health rule judges.
	manifest *manifest.Manifest
	rule     *health.Rule

	// entry goes into the inventory if listed is set.
	entry  inventory.Entry
	listed bool

	live Live
	// version is the resourceVersion of live.
	version string
	scaling scaling
}

// changed reports whether the manifest has yet to be applied.
func (o *threeWay) changed() bool { return o.entry.Digest != o.manifest.Digest }

// fingerprint is that of the live object under the present ignore rules: a
// baseline from other rules may hold a change that now counts.
func (o *threeWay) fingerprint() string {
	rules := slices.Concat(slices.Concat(o.manifest.Ignored...), o.manifest.IgnoredManagers)
	if len(rules) == 0 {
		return o.live.fingerprint
	}
	return shortDigest(slices.Insert(rules, 0, o.live.fingerprint))
}

// atBaseline reports whether the live object is as the last apply left it.
func (o *threeWay) atBaseline() bool {
	return o.live.uid == o.entry.UID && o.fingerprint() == o.entry.Fingerprint
}

// frozen returns the mark that forbids changing the live object, or "". A mark that
// Nave applied counts only while Git has it.
func (o *threeWay) frozen() string {
	if !o.live.exists() || o.live.terminating {
		return ""
	}
	return cmp.Or(o.manifest.Marks.CreateOnly, o.live.byHand().CreateOnly, o.live.byHand().Skip)
}

// driftIgnored reports whether a mark leaves the object's drift in place.
func (o *threeWay) driftIgnored() bool {
	return o.manifest.Marks.IgnoreDrift != "" || o.live.byHand().IgnoreDrift != ""
}

// added reports whether the object came after the last content that was delivered whole.
func (o *threeWay) added() bool { return !o.listed || o.entry.Added }

func (o *threeWay) adopts(live *unstructured.Unstructured) bool {
	return o.entry.UID != live.GetUID() || o.entry.Shared
}

// adoptedAt returns the entry's time of adoption. If the first apply was never
// recorded, the age of the object tells whether that apply created it.
func (o *threeWay) adoptedAt() time.Time {
	if o.entry.UID == "" && !o.entry.Adopted && o.live.created >= o.entry.AdoptedAt.Unix() {
		return time.Time{}
	}
	return o.entry.AdoptedAt
}

func (o *threeWay) address() address { return address{o.mapping.Resource, o.ref.Namespace, o.ref.Name} }

// finishes reports whether the object runs to an end: it is a Job, or a hook.
func (o *threeWay) finishes() bool { return manifest.KindOf(o.ref) == health.Job || o.manifest.Hook }

// collected reports whether an absent object has had its run, so that it is not created again.
func (o *threeWay) collected() bool {
	return !o.live.exists() && o.finishes() && (o.entry.Outcome != "" || o.manifest.SelfDeleting)
}

// judged reports whether the live object has the verdict that counts.
func (o *threeWay) judged() bool { return o.rule == nil || o.live.ruling.rule == o.rule.ID }

func (o *threeWay) health() health.Verdict {
	switch {
	case !o.statusDeadline().IsZero():
		return health.Verdict{
			Message: "has changed, and its status, which names no generation, is still that from before",
		}
	case o.live.exists() && o.rule != nil:
		return o.live.ruling.verdict
	case o.live.exists() && !o.scaling.until.IsZero():
		return health.Verdict{State: health.Healthy}
	case o.live.exists():
		return o.live.health
	case o.entry.Outcome == inventory.Failed:
		return health.Verdict{State: health.Failed, Message: "failed, and has been deleted"}
	case o.entry.Outcome == inventory.Running:
		return health.Verdict{
			State: health.Failed, Message: "was deleted before its outcome was seen; to run it again, run nave reconcile",
		}
	case o.collected():
		return health.Verdict{State: health.Healthy}
	}
	return health.Verdict{State: health.Failed, Message: "has been deleted"}
}

// statusDeadline returns until when the status of a changed object is taken for that of its earlier spec, or the zero time.
func (o *threeWay) statusDeadline() time.Time {
	deadline := o.entry.ChangedAt.Add(statusPatience)
	if o.entry.StatusBefore == "" || o.entry.StatusBefore != o.live.undated.Digest || !time.Now().Before(deadline) {
		return time.Time{}
	}
	return deadline
}
