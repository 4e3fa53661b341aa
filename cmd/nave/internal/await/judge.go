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
	sources    map[string]*v1alpha1.GitSource
	// reached holds the GitSources that have had the goal's revision. They
	// themselves forget it after ten more commits.
	reached map[string]bool
	// doubted holds those of which only another fetch can tell whether a push has just
	// come: all if the goal has no revision, and else those that were past it at first.
	doubted map[string]bool
}

func (j *judge) setSources(sources map[string]*v1alpha1.GitSource) {
	j.sources = sources
	first := j.reached == nil
	if first {
		j.reached, j.doubted = map[string]bool{}, map[string]bool{}
	}
	for name, source := range sources {
		switch {
		case j.goal.Revision == "":
			j.reached[name] = true
			if source.Spec.Suspend {
				delete(j.doubted, name)
			} else if first {
				j.doubted[name] = true
			}
		case j.wants(source.Status.Revision):
			j.reached[name] = true
			delete(j.doubted, name)
		case slices.ContainsFunc(source.Status.PreviousRevisions, j.wants):
			j.reached[name] = true
			if first {
				j.doubted[name] = true
			}
		}
	}
}

func (j *judge) wants(revision string) bool {
	return revision != "" && strings.HasPrefix(revision, j.goal.Revision)
}

// progress judges every Sync that the goal concerns, in order of name.
func (j *judge) progress() []Progress {
	all := []Progress{}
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
		if p.Outcome != Succeeded {
			p.Next = fleet.NewSync(sync, nil).Next
		}
		all = append(all, p)
	}
	return all
}

func (j *judge) concerns(sync *v1alpha1.Sync) bool {
	if len(j.goal.Syncs) > 0 {
		return slices.Contains(j.goal.Syncs, sync.Name)
	}
	return sync.DeletionTimestamp == nil && (j.goal.Revision == "" || j.reached[sync.Spec.SourceRef.Name])
}

// needs reports whether a Sync that the goal concerns has a source.
func (j *judge) needs(source string) bool {
	for _, sync := range j.syncs {
		if sync.Spec.SourceRef.Name == source && j.concerns(sync) {
			return true
		}
	}
	return false
}

func (j *judge) judgeSync(sync *v1alpha1.Sync) Progress {
	name := sync.Spec.SourceRef.Name
	source := j.sources[name]
	p := Progress{Name: sync.Name}
	observed := sync.Status.ObservedGeneration == sync.Generation
	stalled := condition(sync, v1alpha1.ConditionStalled)
	switch {
	case sync.DeletionTimestamp != nil:
		return p.with(Failed, "it is being deleted")
	case observed && sync.Status.Revision == "" && stalled.Status == metav1.ConditionTrue:
		// It stalled before it came to any commit, so no commit can mend it.
		return p.with(Failed, "stalled: "+cause(stalled))
	case source == nil:
		return p.with(Waiting, "GitSource "+name+" does not exist")
	case source.Status.ObservedGeneration != source.Generation:
		return p.with(Waiting, "the controller has not reported on the latest spec of GitSource "+name)
	case !j.reached[name] || source.Status.Revision == "":
		return p.with(Waiting, j.lacking(source))
	case j.doubted[name] && j.goal.Revision == "":
		return p.with(Waiting, "GitSource "+name+" has yet to look for a newer commit"+trouble(source))
	case j.doubted[name]:
		return p.with(Waiting, "GitSource "+name+" had this commit earlier; its next fetch tells whether it has returned to it"+trouble(source))
	}
	p.Revision = source.Status.Revision
	switch {
	case !observed:
		return p.with(Waiting, "the controller has not reported on its latest spec"+trouble(source))
	case sync.Status.Revision != p.Revision:
		return p.with(Waiting, "it has not come to this commit yet"+trouble(source))
	}
	return j.judgeConditions(p, sync, source)
}

// judgeConditions judges a Sync whose status speaks of the wanted commit.
func (j *judge) judgeConditions(p Progress, sync *v1alpha1.Sync, source *v1alpha1.GitSource) Progress {
	wanted, counts := condition(sync, j.goal.Condition), sync.Status.Clusters
	word := strings.ToLower(j.goal.Condition)
	done := counts.Ready
	if j.goal.Condition == v1alpha1.ConditionSynced {
		done = counts.Synced
	}
	tally := fmt.Sprintf("%d/%d clusters %s", done, counts.Total, word)

	// Held alone is no failure: a prune is also held while an apply is being retried.
	stalled := condition(sync, v1alpha1.ConditionStalled)
	p.Waves = fleet.WavesOf(sync)
	switch stop, soak := stopped(sync), soaking(p.Waves); {
	case stop != "":
		return p.with(Failed, stop)
	case wanted.Status == metav1.ConditionTrue && wanted.Type == v1alpha1.ConditionReady && soak != "":
		tally += "; " + soak
	case wanted.Status == metav1.ConditionTrue:
		return p.with(Succeeded, tally+trouble(source))
	case stalled.Reason == v1alpha1.ReasonUnhealthy && wanted.Type == v1alpha1.ConditionSynced && wanted.Reason != v1alpha1.ReasonPruneHeld:
		tally += "; " + cause(wanted) // One cluster's health does not keep the others from syncing.
	case stalled.Status == metav1.ConditionTrue:
		return p.with(Failed, "stalled: "+cause(stalled))
	case wanted.Type != "":
		tally += "; " + cause(wanted)
	}
	return p.with(Waiting, tally+trouble(source))
}

// lacking says that a source does not have the goal's revision.
func (j *judge) lacking(source *v1alpha1.GitSource) string {
	if source.Status.Revision == "" {
		return "GitSource " + source.Name + " has fetched nothing yet" + trouble(source)
	}
	return fmt.Sprintf("GitSource %s is at %s and has not seen %s%s",
		source.Name, fleet.Short(source.Status.Revision), fleet.Short(j.goal.Revision), trouble(source))
}

// idle says why the goal concerns no Sync yet.
func (j *judge) idle() string {
	if j.controller.Down() {
		return j.controller.Cause()
	}
	var text strings.Builder
	text.WriteString("no Sync has a GitSource that has seen " + fleet.Short(j.goal.Revision))
	for _, name := range slices.Sorted(maps.Keys(j.sources)) {
		text.WriteString(trouble(j.sources[name]))
	}
	return text.String()
}

// overtaken says, for each source of a concerned Sync, that it is past the goal's revision.
func (j *judge) overtaken() map[string]string {
	notes := map[string]string{}
	for _, sync := range j.syncs {
		source := j.sources[sync.Spec.SourceRef.Name]
		if j.concerns(sync) && source != nil && j.reached[source.Name] && !j.doubted[source.Name] && source.Status.Revision != "" && !j.wants(source.Status.Revision) {
			notes[source.Name] = fmt.Sprintf("GitSource %s has moved past %s; waiting for %s instead",
				source.Name, fleet.Short(j.goal.Revision), fleet.Short(source.Status.Revision))
		}
	}
	return notes
}

// trouble is a clause on why a source does not fetch, or nothing.
func trouble(source *v1alpha1.GitSource) string {
	if source.Spec.Suspend {
		return "; GitSource " + source.Name + " is suspended"
	}
	if ready := meta.FindStatusCondition(source.Status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Status == metav1.ConditionFalse {
		return "; GitSource " + source.Name + " is failing: " + cause(*ready)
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
