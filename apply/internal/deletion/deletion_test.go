package deletion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var now = time.Date(2026, 1, 8, 0, 0, 0, 0, time.UTC)

type trait func(*Object)

// object is of a kind such as "Deployment.apps", and lives in the namespace "shop" unless it holds others.
func object(kind, name string, traits ...trait) Object {
	gk := schema.ParseGroupKind(kind)
	o := Object{Ref: ref{Group: gk.Group, Kind: gk.Kind, Namespace: "shop", Name: name}, UID: types.UID(kind + name)}
	if o.IsContainer() {
		o.Ref.Namespace = ""
	}
	for _, set := range traits {
		set(&o)
	}
	return o
}

func configMap(name string, traits ...trait) Object { return object("ConfigMap", name, traits...) }
func claim(traits ...trait) Object                  { return object("PersistentVolumeClaim", "data", traits...) }
func database(traits ...trait) Object               { return object("Database.example.com", "db", traits...) }
func namespace(traits ...trait) Object              { return object("Namespace", "shop", traits...) }

func deployment(name string, traits ...trait) Object {
	return object("Deployment.apps", name, append([]trait{running(name)}, traits...)...)
}

func statefulSet(traits ...trait) Object {
	return object("StatefulSet.apps", "db", append([]trait{running("db")}, traits...)...)
}

func running(images string) trait { return func(o *Object) { o.Images = images } }
func shaped(shape string) trait   { return func(o *Object) { o.Shapes[1] = shape } }
func inStage(stage int) trait     { return func(o *Object) { o.Stage = stage } }
func needing(ids string) trait    { return func(o *Object) { o.Dependencies = ids } }

func adoptedAgo(d time.Duration) trait {
	return func(o *Object) { o.Adopted, o.AdoptedAt = true, now.Add(-d) }
}

func taking(others ...Object) trait {
	return func(o *Object) {
		for _, other := range others {
			o.Dependents = append(o.Dependents, Dependent{Ref: other.Ref, UID: other.UID, Keep: other.Keep, Managed: other.Images != ""})
		}
	}
}

func allowed(o *Object)       { o.Allow = true }
func kept(o *Object)          { o.Keep = "a keep" }
func confirmed(o *Object)     { o.Confirm = "a confirm" }
func finalized(o *Object)     { o.Finalized = true }
func deletesClaims(o *Object) { o.DeletesClaims = true }
func foreignValue(o *Object)  { o.ForeignValue = true }
func hook(o *Object)          { o.AnyHook = true }
func terminating(o *Object)   { o.Terminating = true }
func moving(o *Object)        { o.Moves, o.Waits = true, true }
func added(o *Object)         { o.Added = true }
func reverted(o *Object)      { o.Reverted = true }
func cleared(o *Object)       { o.Cleared = true }
func reselecting(o *Object)   { o.Reselects = true }
func unsurveyed(o *Object)    { o.Unsurveyed = "no list" }

// pruneOf is a prune from a Sync of 100 objects and 10 workloads.
func pruneOf(objects ...Object) Change {
	return Change{Now: now, Objects: objects, Delivery: Delivery{Objects: 100, Workloads: 10}}
}

func actions(d Decision) string {
	names := map[Action]string{Delete: "delete", Orphan: "orphan", Offer: "offer", Wait: "wait", Hold: "hold"}
	var words []string
	for _, v := range d.Verdicts {
		if words = append(words, names[v.Action]); v.OrphanDependents {
			words[len(words)-1] += "-alone"
		}
	}
	return strings.Join(words, " ")
}

func approve(t *testing.T, c Change) Change {
	t.Helper()
	hold := Decide(c).Hold
	if hold == nil {
		t.Fatal("nothing is held")
	}
	c.Approved = hold.ID
	return c
}

func TestOneRuleCoversEveryWayOfDeleting(t *testing.T) {
	const day = 24 * time.Hour
	const unguarded, guarded, keep = "delete delete delete delete", "hold hold orphan delete", "orphan orphan orphan orphan"
	for name, test := range map[string]struct {
		object Object
		// want is for a prune, a recreation, an emptying that nobody approved, and one that somebody did.
		want string
	}{
		"a ConfigMap":                           {configMap("a"), unguarded},
		"a ConfigMap with a finalizer":          {configMap("a", finalized), unguarded},
		"an Ingress with a finalizer":           {object("Ingress.networking.k8s.io", "a", finalized), unguarded},
		"a Deployment with its Pods":            {deployment("a", taking(object("Pod", "a"))), unguarded},
		"a custom resource":                     {database(), unguarded},
		"a Namespace":                           {namespace(), guarded},
		"a CRD":                                 {object("CustomResourceDefinition.apiextensions.k8s.io", "a"), guarded},
		"a claim":                               {claim(), guarded},
		"a volume":                              {object("PersistentVolume", "a"), guarded},
		"a Sync":                                {object("Sync.nave.dev", "a"), guarded},
		"a SyncSet":                             {object("SyncSet.nave.dev", "a"), guarded},
		"a SpokeCluster":                        {object("SpokeCluster.nave.dev", "a"), guarded},
		"the owner of a Secret":                 {database(taking(object("Secret", "key"))), guarded},
		"the owner of a Secret, with allow":     {database(taking(object("Secret", "key")), allowed), unguarded},
		"the owner of a claim":                  {configMap("a", taking(claim())), guarded},
		"a custom resource with a finalizer":    {database(finalized), guarded},
		"a snapshot with a finalizer":           {object("VolumeSnapshot.snapshot.storage.k8s.io", "a", finalized), guarded},
		"a Secret with a value not in Git":      {object("Secret", "a", foreignValue), guarded},
		"a workload that could not be surveyed": {deployment("a", unsurveyed), guarded},
		"a ConfigMap that could not be":         {configMap("a", unsurveyed), unguarded},
		"a StatefulSet that deletes its claims": {statefulSet(deletesClaims), "hold delete-alone orphan delete"},
		"the same, with another selector":       {statefulSet(deletesClaims, reselecting), guarded},
		"a StatefulSet that keeps them":         {statefulSet(), unguarded},
		"adopted six days ago":                  {configMap("a", adoptedAgo(6*day)), "hold delete orphan delete"},
		"adopted seven days ago":                {configMap("a", adoptedAgo(7*day)), unguarded},
		"an adopted hook":                       {configMap("a", adoptedAgo(day), hook), unguarded},
		"a claim with allow":                    {claim(allowed), unguarded},
		"the owner of a claim, with allow":      {database(finalized, taking(claim()), allowed), unguarded},
		"an adopted Namespace with allow":       {namespace(adoptedAgo(9*day), allowed), guarded},
		"an unsurveyed Namespace with allow":    {namespace(unsurveyed, allowed), guarded},
		"confirm":                               {configMap("a", confirmed), guarded},
		"confirm and allow":                     {configMap("a", confirmed, allowed), guarded},
		"keep":                                  {configMap("a", kept), keep},
		"keep and allow":                        {claim(kept, allowed), keep},
		"the owner of a kept claim":             {database(allowed, taking(claim(kept))), keep},
		"a Namespace with something kept":       {namespace(allowed, taking(configMap("a", kept))), keep},
		"a keep that a controller has copied":   {deployment("a", taking(object("ReplicaSet.apps", "a", running("a"), kept))), unguarded},
		"a claim that is terminating":           {claim(terminating), unguarded},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, purpose := range []Purpose{Prune, Recreate, Empty} {
				c := pruneOf(test.object)
				c.Purpose = purpose
				got = append(got, actions(Decide(c)))
			}
			shown := Change{Purpose: Empty, Now: now, Objects: []Object{test.object}, HoldCause: "the Sync was deleted"}
			approved := approve(t, shown)
			approved.HoldCause = ""
			if diff := gocmp.Diff(test.want, strings.Join(append(got, actions(Decide(approved))), " ")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestADisposableSyncTakesWhatItCreated(t *testing.T) {
	crd := object("CustomResourceDefinition.apiextensions.k8s.io", "a", taking(database()))
	crd.Defines = schema.GroupKind{Group: "example.com", Kind: "Database"}
	for name, test := range map[string]struct {
		object Object
		want   string
	}{
		"a claim":                         {claim(), "delete"},
		"a Namespace with a claim":        {namespace(taking(claim())), "delete"},
		"what it adopted long ago":        {configMap("a", adoptedAgo(1000*time.Hour)), "orphan"},
		"a keep":                          {claim(kept), "orphan"},
		"a Namespace that it cannot list": {namespace(unsurveyed), "orphan"},
		"a CRD with somebody's resources": {crd, "orphan"},
	} {
		if got := actions(Decide(Change{Purpose: Empty, Now: now, Disposable: true, Objects: []Object{test.object}})); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestPrunes(t *testing.T) {
	a, b, c := configMap("a"), configMap("b"), configMap("c")
	web := deployment("web")
	of := func(objects, workloads int, successors ...Object) Delivery {
		return Delivery{Objects: objects, Workloads: workloads, Added: successors}
	}
	unhealthy := Delivery{Objects: 9, Workloads: 9, Unhealthy: "Deployment shop/new"}
	overdue := unhealthy
	overdue.Overdue = true

	for name, test := range map[string]struct {
		objects  []Object
		delivery Delivery
		settings v1alpha1.PruneSettings
		doubt    string
		staying  []ref
		// cause is a part of that of the hold.
		want, cause string
	}{
		"half of the objects":           {objects: []Object{a, b}, delivery: of(4, 0), want: "delete delete"},
		"more than half":                {objects: []Object{a, b}, delivery: of(3, 0), want: "hold hold", cause: "more than 50% of the 3 objects"},
		"half of the workloads":         {objects: []Object{web}, delivery: of(17, 2), want: "delete"},
		"the only workload":             {objects: []Object{a, web}, delivery: of(17, 1), want: "hold hold", cause: "of the 1 workload last"},
		"a hook is no workload":         {objects: []Object{deployment("web", hook)}, delivery: of(17, 0), want: "delete"},
		"no limit":                      {objects: []Object{a, web}, delivery: of(2, 1), settings: v1alpha1.PruneSettings{MaxPercent: new(int32(100))}, want: "delete delete"},
		"no tolerance":                  {objects: []Object{a}, delivery: of(900, 0), settings: v1alpha1.PruneSettings{MaxPercent: new(int32(0))}, want: "hold", cause: "0%"},
		"allow lifts no limit":          {objects: []Object{claim(allowed)}, delivery: of(1, 0), want: "hold", cause: "50%"},
		"what stays does not count":     {objects: []Object{a, configMap("b", kept), configMap("c", moving)}, delivery: of(3, 0), want: "delete orphan offer"},
		"an earlier prune does not":     {objects: []Object{a, claim(cleared)}, delivery: of(2, 0), want: "delete hold", cause: "holds data"},
		"pruning is disabled":           {objects: []Object{a}, delivery: of(1, 0), settings: v1alpha1.PruneSettings{Enabled: new(false)}, want: "orphan"},
		"a kind in prune.allow":         {objects: []Object{database(finalized)}, delivery: of(2, 0), settings: allow("example.com", "Database"), want: "delete"},
		"that kind in another group":    {objects: []Object{database(finalized)}, delivery: of(2, 0), settings: allow("", "Database"), want: "hold", cause: "finalizer"},
		"a new hash":                    {objects: []Object{configMap("a-2bd4fg5h6k")}, delivery: of(1, 0, configMap("a-7km8t9bc2d")), want: "delete"},
		"a suffix that is no hash":      {objects: []Object{configMap("a-production")}, delivery: of(1, 0, configMap("a-staging")), want: "hold", cause: "50%"},
		"a new name":                    {objects: []Object{configMap("a", shaped("x"))}, delivery: of(1, 0, configMap("b", shaped("x"))), want: "delete"},
		"a new name and content":        {objects: []Object{configMap("a", shaped("x"))}, delivery: of(1, 0, configMap("b", shaped("y"))), want: "hold", cause: "50%"},
		"the same images":               {objects: []Object{web}, delivery: of(1, 1, deployment("shop", running("web"))), want: "delete"},
		"the same images, another kind": {objects: []Object{web}, delivery: of(1, 1, statefulSet(running("web"))), want: "hold", cause: "50%"},
		"one successor for three": {
			objects:  []Object{web, deployment("b", running("web")), deployment("c", running("web"))},
			delivery: of(9, 3, deployment("new", running("web"))), want: "hold hold hold", cause: "3 workloads",
		},
		"a successor to what was overwritten": {
			objects: []Object{deployment("web", adoptedAgo(0), func(o *Object) { o.BackedUp = true })}, delivery: of(1, 1, deployment("b", running("web"))),
			want: "hold", cause: "restore its backup",
		},
		"adopted by a change that never completed": {
			objects: []Object{configMap("a", func(o *Object) { o.Adopted, o.Added = true, true })}, delivery: of(9, 0), want: "hold", cause: "never completed",
		},
		"an adopted object's successor": {objects: []Object{deployment("web", adoptedAgo(0))}, delivery: of(1, 1, deployment("b", running("web"))), want: "delete"},
		"a claim's successor":           {objects: []Object{claim(shaped("x"))}, delivery: of(1, 0, object("PersistentVolumeClaim", "b", shaped("x"))), want: "hold", cause: "holds data"},
		"the revert of a held change":   {objects: []Object{configMap("a", added), configMap("b", added)}, delivery: of(2, 0), want: "delete delete"},
		"the revert of most there is":   {objects: []Object{configMap("a", added), configMap("b", added)}, delivery: of(1, 0), want: "hold hold", cause: "of the 3"},
		"a revert with one more":        {objects: []Object{a, configMap("b", added), configMap("c", added)}, delivery: of(4, 0), want: "delete delete delete"},
		"a revert hides no loss":        {objects: []Object{a, b, configMap("c", added)}, delivery: of(3, 0), want: "hold hold hold", cause: "of the 3"},
		"hashes of attempts that stalled": {
			objects:  []Object{configMap("a-2222222222", added), configMap("a-4444444444", added), configMap("a-5555555555")},
			delivery: of(1, 0, configMap("a-6666666666")), want: "delete delete delete",
		},
		"a rename at the second attempt": {
			objects:  []Object{deployment("a", running("web"), added), web},
			delivery: of(1, 1, deployment("b", running("web"))), want: "delete delete",
		},
		"held since its adoption":    {objects: []Object{configMap("a", adoptedAgo(AdoptionGuard), cleared)}, delivery: of(9, 0), want: "hold", cause: "adopted"},
		"an empty render":            {objects: []Object{a}, delivery: Delivery{Objects: 9, Empty: true}, want: "hold", cause: "empty"},
		"a failed apply":             {objects: []Object{a}, delivery: Delivery{Objects: 9, Failed: "X"}, want: "hold", cause: "X could not be applied"},
		"a lost kustomization":       {objects: []Object{a}, delivery: Delivery{Objects: 9, LostKustomization: true}, want: "hold", cause: "kustomization"},
		"a doubt":                    {objects: []Object{a, configMap("b", cleared)}, delivery: of(9, 0), doubt: "who knows", want: "hold hold", cause: "who knows"},
		"a doubt hides no share":     {objects: []Object{a}, delivery: of(1, 0), doubt: "who knows", want: "hold", cause: "1 object last delivered, and who knows"},
		"a guarded Namespace in use": {objects: []Object{namespace()}, delivery: of(9, 0), staying: []ref{a.Ref}, want: "hold", cause: "only orphan"},
		"not healthy yet":            {objects: []Object{a, claim(), configMap("c", cleared)}, delivery: unhealthy, want: "wait hold delete", cause: "holds data"},
		"not healthy in time":        {objects: []Object{a}, delivery: overdue, want: "hold", cause: "Deployment shop/new"},
		"a rollback": {
			objects:  []Object{deployment("web", reverted), claim(reverted), configMap("c", reverted, kept)},
			delivery: Delivery{Objects: 3, Workloads: 1, Unhealthy: "X", Overdue: true}, want: "delete hold orphan", cause: "holds data",
		},
		"a rollback over older objects":   {objects: []Object{a, b}, delivery: of(3, 0), want: "hold hold", cause: "50%"},
		"a finalizer's operator":          {objects: []Object{database(finalized), web, c}, delivery: of(9, 9), want: "hold hold hold", cause: "finalizer"},
		"what a finalizer depends on":     {objects: []Object{database(finalized, needing("/namespaces/shop/ConfigMap/c")), c}, delivery: of(9, 9), want: "hold hold", cause: "finalizer"},
		"a finalizer's bystander":         {objects: []Object{database(finalized), c}, delivery: of(9, 9), want: "hold delete", cause: "finalizer"},
		"a Namespace with a held claim":   {objects: []Object{namespace(allowed), claim()}, delivery: of(9, 0), want: "orphan hold", cause: "holds data"},
		"a Namespace with a kept object":  {objects: []Object{namespace(), configMap("a", kept)}, delivery: of(9, 0), want: "orphan orphan"},
		"a Namespace with a moved object": {objects: []Object{namespace(allowed), configMap("a", moving)}, delivery: of(9, 0), want: "orphan offer"},
		"a Namespace in use":              {objects: []Object{namespace(allowed)}, delivery: of(9, 0), staying: []ref{a.Ref}, want: "orphan"},
		"a Namespace whose content waits": {objects: []Object{namespace(allowed, cleared), a}, delivery: unhealthy, want: "wait wait"},
	} {
		t.Run(name, func(t *testing.T) {
			d := Decide(Change{Now: now, Objects: test.objects, Delivery: test.delivery, Settings: test.settings, HoldCause: test.doubt, Staying: test.staying})
			if got := actions(d); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if cause := cmp.Or(d.Hold, &v1alpha1.Hold{}).Cause; (cause == "") != (test.cause == "") || !strings.Contains(cause, test.cause) {
				t.Errorf("the cause of the hold is %q, want %q in it", cause, test.cause)
			}
		})
	}
}

func allow(group, kind string) v1alpha1.PruneSettings {
	return v1alpha1.PruneSettings{Allow: []v1alpha1.GroupKind{{Group: group, Kind: kind}}}
}

func TestAnApprovalCoversWhatWasShownAndNoMore(t *testing.T) {
	pod, otherClaim := object("Pod", "a", running("a")), object("PersistentVolumeClaim", "other")
	recreated := func(o *Object) { o.UID = "new" }
	approved := approve(t, pruneOf(namespace(taking(claim())))).Approved
	for name, test := range map[string]struct {
		objects []Object
		want    string
	}{
		"the same":          {[]Object{namespace(taking(claim()))}, "delete"},
		"a Pod more":        {[]Object{namespace(taking(claim(), pod))}, "delete"},
		"a claim more":      {[]Object{namespace(taking(claim(), otherClaim))}, "hold"},
		"a Secret more":     {[]Object{namespace(taking(claim(), object("Secret", "a")))}, "hold"},
		"another claim":     {[]Object{namespace(taking(claim(recreated)))}, "hold"},
		"another Namespace": {[]Object{namespace(taking(claim()), recreated)}, "hold"},
		"an object more":    {[]Object{namespace(taking(claim())), database(finalized)}, "hold hold"},
	} {
		c := pruneOf(test.objects...)
		if c.Approved = approved; actions(Decide(c)) != test.want {
			t.Errorf("%s: got %q, want %q", name, actions(Decide(c)), test.want)
		}
	}
}

func TestAnEmptyingThatHasGrownSinceItsApprovalIsHeldAgain(t *testing.T) {
	c := approve(t, Change{Purpose: Empty, Now: now, Objects: []Object{configMap("a")}, HoldCause: "the Sync was deleted"})
	c.HoldCause, c.Objects = "", append(c.Objects, claim())
	if got := actions(Decide(c)); got != "hold hold" {
		t.Errorf("got %q, want both held", got)
	}
}

func TestAHoldNamesWhatLosesMostFirstAndStaysSmall(t *testing.T) {
	var objects, pods []Object
	for i := range 150 {
		objects, pods = append(objects, configMap(fmt.Sprint(i))), append(pods, object("Pod", fmt.Sprint(i), running("a")))
	}
	holder := namespace(taking(slices.Concat(objects, pods, []Object{claim()})...))
	hold := Decide(pruneOf(append(objects, holder)...)).Hold
	want := &v1alpha1.Hold{
		ID: hold.ID, Scope: v1alpha1.HoldPrune, Cause: "that is more than 50% of the 100 objects last delivered",
		Count: 151, Objects: append([]ref{holder.Ref}, hold.Objects[1:maxListed]...),
		Guarded:        []v1alpha1.ObjectMessage{{Object: holder.Ref, Message: "it takes PersistentVolumeClaim shop/data along"}},
		DependentCount: 151, Dependents: append([]v1alpha1.Dependent{{Object: claim().Ref, Of: holder.Ref}}, hold.Dependents[1:maxListed]...),
	}
	if diff := gocmp.Diff(want, hold); diff != "" {
		t.Error(diff)
	}
}

func TestDeletionsRunAgainstTheDeclaredOrder(t *testing.T) {
	for name, inOrder := range map[string][]Object{
		"by kind":  {database(), deployment("a"), configMap("a"), object("Role.rbac.authorization.k8s.io", "a"), namespace()},
		"by stage": {configMap("a", inStage(2)), deployment("a"), database(inStage(-1)), namespace(inStage(5))},
		"by depends-on": {
			configMap("a", needing("example.com/namespaces/shop/Database/db")),
			database(needing("apps/namespaces/shop/Deployment/a")), deployment("a"),
		},
		"a chain of resources before their operator": {
			object("Database.example.com", "user", needing("example.com/namespaces/shop/Database/db")), database(), deployment("a"),
		},
	} {
		backwards := slices.Clone(inOrder)
		slices.Reverse(backwards)
		ranks := Ranks(backwards)
		for i, o := range inOrder[1:] {
			if ranks[inOrder[i].Ref].Compare(ranks[o.Ref]) >= 0 {
				t.Errorf("%s: %s does not go before %s", name, inOrder[i].Ref, o.Ref)
			}
		}
	}
}

func TestADeferredDeletionNeitherDeletesNorAsks(t *testing.T) {
	alreadyApproved := func(o *Object) { o.Approved = true }
	for _, purpose := range []Purpose{Prune, Empty} {
		c := pruneOf(configMap("a"), claim(), configMap("b", kept), configMap("c", alreadyApproved), namespace(allowed))
		c.Purpose, c.Deferred = purpose, "Git has been asked"
		d := Decide(c)
		if got, want := actions(d), "wait wait orphan delete orphan"; got != want || d.Hold != nil {
			t.Errorf("purpose %d: got %q and the hold %v, want %q and none", purpose, got, d.Hold, want)
		}
	}
}

func TestAScaleDownHoldsItsClaimsEvenWithoutPruning(t *testing.T) {
	c := Change{Purpose: ScaleDown, Settings: v1alpha1.PruneSettings{Enabled: new(false)}}
	c.Objects = []Object{claim(), claim(allowed), claim(kept)}
	if got, want := actions(Decide(c)), "hold delete orphan"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := actions(Decide(approve(t, c))), "delete delete orphan"; got != want {
		t.Errorf("with an approval, got %q, want %q", got, want)
	}
}
