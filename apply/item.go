package apply

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// item is one object during one pass: wanted, or left over if it has no
// manifest. Only one goroutine at a time works on it.
type item struct {
	ref      ref
	manifest *manifest.Manifest
	mapping  *meta.RESTMapping
	watch    Watch
	// rule judges the object, unless it is nil.
	rule *health.Rule

	// entry goes into the inventory if listed is set.
	entry  inventory.Entry
	listed bool
	live   Live
	// version is the resourceVersion of live.
	version   string
	retry     retryState
	reading   reading
	diagnosis diagnosis
	scaling   scaling

	state state
	// tried says that the pass has done what it can for this object.
	tried bool
	did   deed
	// note says why the object is pending, or was released.
	note   string
	repair v1alpha1.Drift
	// created says that this pass made the object.
	created bool
	// decided says that the stale object is no part of a prune that has yet to pass.
	decided bool
	// outdated says that the stale object has changed since its deletion was decided, and may have gained a finalizer.
	outdated bool
	// admitted, if not nil, replaces fields of the manifest by what the cluster makes of them in a new object.
	admitted map[string]any
	// heldRecreation says that the object is guarded, and cannot be applied unless it is recreated.
	heldRecreation bool
	// scaleDown is the hold on the claims that applying the manifest would delete.
	scaleDown *v1alpha1.Hold
	// reselects says that the manifest would not select the Pods of the live object.
	reselects bool
	// formerTool is the field manager from which this pass adopted the object.
	formerTool string
	// changedOnAdoption are the paths of the fields that its first apply changed.
	changedOnAdoption []string
	// backup is the copy that this pass made of it, or nil. Pinned says that an apply
	// must fail if the object has changed since, and sent that one has succeeded.
	backup       *Backup
	pinned, sent bool
}

type state uint8

const (
	pending state = iota
	settled
	drifted
	failed
)

type deed uint8

const (
	nothing deed = iota
	applied
	recreated
	repaired
	deleted
	released
)

// refresh takes the object from the watch.
func (it *item) refresh() {
	it.live, it.version, _ = it.watch.Get(it.ref.Namespace, it.ref.Name)
}

// observe takes the object from a response; nil says that it is absent.
func (it *item) observe(obj *unstructured.Unstructured) {
	if obj == nil {
		it.live, it.version = Live{}, ""
		return
	}
	it.watch.Observe(obj)
	// The watch has summed it up, unless it lacks the label or has changed again.
	if it.refresh(); it.version == "" || it.version != obj.GetResourceVersion() {
		it.live, it.version = reduce(obj), obj.GetResourceVersion()
	}
	it.live.ruling = rulingOf(it.rule, obj)
}

// changed reports whether the manifest has yet to be applied.
func (it *item) changed() bool { return it.entry.Digest != it.manifest.Digest }

// fingerprint is that of the live object under the present ignore rules: a
// baseline from other rules may hold a change that now counts.
func (it *item) fingerprint() string {
	rules := slices.Concat(slices.Concat(it.manifest.Ignored...), it.manifest.IgnoredManagers)
	if len(rules) == 0 {
		return it.live.fingerprint
	}
	return shortDigest(slices.Insert(rules, 0, it.live.fingerprint))
}

// atBaseline reports whether the live object is as the last apply left it.
func (it *item) atBaseline() bool {
	return it.live.uid == it.entry.UID && it.fingerprint() == it.entry.Fingerprint
}

// delivered reports whether the object has had its manifest, so that its health counts.
func (it *item) delivered() bool { return it.state == settled || it.state == drifted }

func (it *item) ready() bool { return it.delivered() && it.health().State == health.Healthy }

// ignored returns the fields that an apply must leave as they are.
func (it *item) ignored() []fields.Pointer {
	ignored := slices.Clip(it.manifest.Ignored)
	if mark := it.live.byHand().Keep; mark != "" && mark != it.manifest.Marks.Keep {
		ignored = append(ignored, markPointers(mark)...)
	}
	// Dropping the count would reset it to one, under whatever scales the workload now.
	// A count of zero does go: an autoscaler leaves that alone, so nothing would start it again.
	if it.live.ownsReplicas && !it.manifest.SetsReplicas {
		ignored = append(ignored, replicasPointer)
	}
	return ignored
}

// aksEnforcer adds to the namespaceSelector of every webhook on AKS, and does so again after each change.
const aksEnforcer = "admissionsenforcer"

// ignoredManagers returns the field managers whose fields an apply must leave as they are.
func (it *item) ignoredManagers() []string {
	if it.manifest.Phase == manifest.Interceptors && !it.changed() {
		return append(slices.Clip(it.manifest.IgnoredManagers), aksEnforcer)
	}
	return it.manifest.IgnoredManagers
}

// fieldsOf reads a version of the object by its managers.
func (it *item) fieldsOf(obj *unstructured.Unstructured) fields.Object {
	return fields.Read(obj).Exempting(it.ignoredManagers())
}

// frozen returns the mark that forbids changing the live object, or "". A mark that
// Nave applied counts only while Git has it.
func (it *item) frozen() string {
	if !it.live.exists() || it.live.terminating {
		return ""
	}
	return cmp.Or(it.manifest.Marks.CreateOnly, it.live.byHand().CreateOnly, it.live.byHand().Skip)
}

// driftIgnored reports whether a mark leaves the object's drift in place.
func (it *item) driftIgnored() bool {
	return it.manifest.Marks.IgnoreDrift != "" || it.live.byHand().IgnoreDrift != ""
}

// wait leaves an object to a watch event. A retry that was due has lost its point.
func (it *item) wait(note string) {
	it.state, it.note, it.retry.retryAt = pending, note, time.Time{}
}
