package await

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// A judge holds the hub's objects against a goal.
type judge struct {
	goal       Goal
	controller fleet.Controller
	syncs      map[string]*v1alpha1.Sync
	sets       map[string]*v1alpha1.SyncSet
	approvals  approvals
	// sources are by the Key of a reference to them.
	sources map[string]v1alpha1.Source
	// reached holds the sources that have had the goal's revision. They
	// themselves forget it after ten more commits.
	reached map[string]bool
	// needsFetch holds those of which only another fetch can tell whether a push has just
	// come: all if the goal has no revision, and else those that were past it at first.
	needsFetch map[string]bool
}

func (j *judge) setSources(sources ...v1alpha1.Source) {
	j.sources = map[string]v1alpha1.Source{}
	first := j.reached == nil
	if first {
		j.reached, j.needsFetch = map[string]bool{}, map[string]bool{}
	}
	for _, object := range sources {
		source := object.View()
		name := source.Ref.Key()
		j.sources[name] = object
		switch {
		case j.goal.Revision == "":
			j.reached[name] = true
			if first {
				j.needsFetch[name] = true
			}
		case j.wants(source.Status.Revision):
			j.reached[name] = true
			delete(j.needsFetch, name)
		case slices.ContainsFunc(source.Status.PreviousRevisions, j.wants):
			j.reached[name] = true
			if first {
				j.needsFetch[name] = true
			}
		}
	}
}

func (j *judge) wants(revision string) bool {
	return revision != "" && (strings.HasPrefix(revision, j.goal.Revision) || strings.HasPrefix(revision, "sha256:"+j.goal.Revision))
}

// progress judges every Sync that the goal concerns, in order of name.
func (j *judge) progress() []Progress {
	all := append([]Progress{}, j.pendingSets()...)
	for _, name := range slices.Sorted(maps.Keys(j.syncs)) {
		sync := j.syncs[name]
		if !j.concerns(sync) {
			continue
		}
		p := j.judgeSync(sync)
		if j.controller.Down() && p.Outcome != Failed {
			// Its clusters may have changed since the status was written. A restart or a standby may still come.
			p = p.with(Waiting, j.controller.Cause())
		}
		// What the Sync needs is no answer to a wave's name that is wrong, or to a commit that is too old.
		if p.Outcome != Succeeded && (j.goal.Wave == "" || j.hasWave(sync) && !j.superseded(sync)) {
			p.Next = fleet.NewSync(sync, nil).Next
		}
		all = append(all, p)
	}
	return all
}

func (j *judge) concerns(sync *v1alpha1.Sync) bool {
	if len(j.goal.Syncs) > 0 {
		set := sync.Labels[v1alpha1.SetLabel]
		return slices.Contains(j.goal.Syncs, sync.Name) ||
			sync.DeletionTimestamp == nil && j.syncs[set] == nil && slices.Contains(j.goal.Syncs, set)
	}
	return sync.DeletionTimestamp == nil && (j.goal.Revision == "" || j.reached[j.sourceOfCommits(sync).Key()])
}

// needs reports whether a Sync or a SyncSet that the goal concerns has a source.
func (j *judge) needs(source string) bool {
	for _, sync := range j.syncs {
		parent := j.parent(sync)
		ofSpec := parent != nil && mayLagItsSpec(sync) && parent.Spec.SourceRef.Key() == source
		if (sync.Spec.SourceRef.Key() == source || ofSpec) && j.concerns(sync) {
			return true
		}
	}
	for _, set := range j.sets {
		if set.Spec.Paths != nil && set.Spec.SourceRef().Key() == source && j.concernsSet(set) {
			return true
		}
	}
	return false
}

func (j *judge) judgeSync(sync *v1alpha1.Sync) Progress {
	p := j.judgeStatus(sync)
	if awaited := j.awaitedSpec(sync); awaited != "" && p.Outcome != Waiting && sync.DeletionTimestamp == nil {
		return p.with(Waiting, awaited)
	}
	if p.Outcome == Failed && j.approvals.unreported(sync) {
		return p.with(Waiting, "the controller has not reported on an approval")
	}
	return p
}

// judgeStatus takes a Sync's spec for the wanted one.
func (j *judge) judgeStatus(sync *v1alpha1.Sync) Progress {
	p := Progress{Name: sync.Name}
	observed := sync.Status.ObservedGeneration == sync.Generation
	stalled := condition(sync, v1alpha1.ConditionStalled)
	switch {
	case sync.DeletionTimestamp != nil:
		return p.with(Failed, "it is being deleted")
	case observed && sync.Status.Revision == "" && stalled.Status == metav1.ConditionTrue:
		// It stalled before it came to any commit, so only another spec can mend it.
		return p.with(Failed, "stalled: "+cause(stalled))
	case sync.Spec.SourceRef.IsZero() && !observed:
		return p.with(Waiting, "the controller has not reported on its latest spec")
	case sync.Spec.SourceRef.IsZero():
		return j.judgeConditions(p, sync, "")
	}
	source, lacking := j.sourceAtGoal(sync.Spec.SourceRef)
	if lacking != "" {
		return p.with(Waiting, lacking)
	}
	p.Revision = source.Status.Revision
	switch {
	case !observed:
		return p.with(Waiting, "the controller has not reported on its latest spec"+whyNotFetching(source))
	case sync.Status.Revision != p.Revision:
		return p.with(Waiting, "it has not come to this commit yet"+whyNotFetching(source))
	}
	return j.judgeConditions(p, sync, whyNotFetching(source))
}

// sourceAtGoal returns a source that is known to have the goal's revision or a later one, or else says what is lacking.
func (j *judge) sourceAtGoal(ref v1alpha1.SourceRef) (source v1alpha1.SourceView, lacking string) {
	key, name := ref.Key(), ref.String()
	if j.sources[key] == nil && ref.Kind == v1alpha1.OCISourceKind {
		return source, name + " does not exist, or you may not list OCISources"
	} else if j.sources[key] == nil {
		return source, name + " does not exist"
	}
	switch source = j.sources[key].View(); {
	case source.Status.ObservedGeneration != source.Generation:
		lacking = "the controller has not reported on the latest spec of " + name
	case source.Status.Revision == "":
		lacking = name + " has fetched nothing yet" + whyNotFetching(source)
	case !j.reached[key]:
		lacking = fmt.Sprintf("%s is at %s and has not seen %s%s",
			name, fleet.Short(source.Status.Revision), fleet.Short(j.goal.Revision), whyNotFetching(source))
	case j.needsFetch[key] && j.goal.Revision == "" && source.Suspend:
		lacking = name + " is suspended, so it cannot look for a newer commit; resume it, or pass --revision"
	case j.needsFetch[key] && j.goal.Revision == "":
		lacking = name + " has yet to look for a newer commit" + whyNotFetching(source)
	case j.needsFetch[key]:
		lacking = name + " had this commit earlier; its next fetch tells whether it has returned to it" + whyNotFetching(source)
	}
	return source, lacking
}

// judgeConditions judges a Sync whose status speaks of the wanted commit.
func (j *judge) judgeConditions(p Progress, sync *v1alpha1.Sync, sourceNote string) Progress {
	if j.goal.Wave != "" {
		return j.judgeWave(p, sync, sourceNote)
	}
	wanted, counts := condition(sync, j.goal.Condition), sync.Status.Clusters
	word := strings.ToLower(j.goal.Condition)
	done := counts.Ready
	if j.goal.Condition == v1alpha1.ConditionSynced {
		done = counts.Synced
	}
	tally := fmt.Sprintf("%d/%d clusters %s", done, counts.Total, word)

	// Held alone is no failure: a prune is also held while an apply is being retried.
	stalled := condition(sync, v1alpha1.ConditionStalled)
	p.Release, p.Waves = v1alpha1.ReleaseNumber(sync.Status.Release), fleet.WavesOf(sync)
	switch stop, soak := stopped(sync), soaking(p.Waves); {
	case stop != "":
		return p.with(Failed, stop)
	case wanted.Status == metav1.ConditionTrue && wanted.Type == v1alpha1.ConditionReady && soak != "":
		tally += "; " + soak
	case wanted.Status == metav1.ConditionTrue:
		return p.with(Succeeded, tally+sourceNote)
	case stalled.Reason == v1alpha1.ReasonUnhealthy && wanted.Type == v1alpha1.ConditionSynced && wanted.Reason != v1alpha1.ReasonPruneHeld:
		tally += "; " + cause(wanted) // One cluster's health does not keep the others from syncing.
	case stalled.Status == metav1.ConditionTrue:
		return p.with(Failed, "stalled: "+cause(stalled))
	case wanted.Type != "":
		tally += "; " + cause(wanted)
	}
	return p.with(Waiting, tally+sourceNote)
}

// idle says why the goal concerns no Sync yet.
func (j *judge) idle() string {
	if j.controller.Down() {
		return j.controller.Cause()
	}
	var text strings.Builder
	text.WriteString("no Sync has a source that has seen " + fleet.Short(j.goal.Revision))
	for _, name := range slices.Sorted(maps.Keys(j.sources)) {
		text.WriteString(whyNotFetching(j.sources[name].View()))
	}
	return text.String()
}

// overtaken says, for each source of a concerned Sync, that it is past the goal's revision.
func (j *judge) overtaken() map[string]string {
	notes := map[string]string{}
	for _, sync := range j.syncs {
		key := sync.Spec.SourceRef.Key()
		if !j.concerns(sync) || j.sources[key] == nil || !j.reached[key] || j.needsFetch[key] {
			continue
		}
		if at := j.sources[key].View().Status.Revision; at != "" && !j.wants(at) {
			notes[key] = fmt.Sprintf("%s has moved past %s; waiting for %s instead",
				sync.Spec.SourceRef, fleet.Short(j.goal.Revision), fleet.Short(at))
		}
	}
	return notes
}

// whyNotFetching is a clause on why a source does not fetch, or nothing.
func whyNotFetching(source v1alpha1.SourceView) string {
	if source.Suspend {
		return "; " + source.Ref.String() + " is suspended"
	}
	if ready := meta.FindStatusCondition(source.Status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Status == metav1.ConditionFalse {
		return "; " + source.Ref.String() + " is failing: " + cause(*ready)
	}
	return ""
}

// condition returns the zero Condition for one that is absent.
func condition(sync *v1alpha1.Sync, conditionType string) metav1.Condition {
	if c := meta.FindStatusCondition(sync.Status.Conditions, conditionType); c != nil {
		return *c
	}
	return metav1.Condition{}
}

func cause(c metav1.Condition) string {
	return fleet.Verdict{Reason: c.Reason, Message: c.Message}.Cause()
}
