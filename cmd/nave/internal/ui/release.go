package ui

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// An eventList is some of a Sync's history, the newest first.
type eventList struct {
	fleet.Scope
	Events []fleet.Event
}

func newEventList(sync *syncReport, keep func(fleet.Event) bool) eventList {
	events := slices.DeleteFunc(fleet.EventsOf(&sync.snapshot.Syncs[0]), func(e fleet.Event) bool { return !keep(e) })
	slices.Reverse(events)
	return eventList{sync.Scope(), events}
}

func anyEvent(fleet.Event) bool { return true }

func historyScreen(_ *survey, sync *syncReport, _ request) page {
	return page{status: http.StatusOK, Title: sync.Name + "’s history", template: "history", content: newEventList(sync, anyEvent)}
}

// releaseDetail is the page of one release.
type releaseDetail struct {
	eventList
	Number int64
	Commit v1alpha1.HistoryCommit
	Stages []stage
	// Others are the releases that it can be compared with. There are none once the hub has dropped it.
	Others []fleet.Release
	Newest bool
}

// A stage is a release's way through one wave. Each event is the last of its kind, or nil.
type stage struct {
	Name                               string
	Approved, Reached, Passed, Stopped *fleet.Event
	// Look is a state whose colour and shape it has, and Word says how it stands.
	Look, Word string
}

func releaseScreen(_ *survey, sync *syncReport, r request) page {
	number, _ := strconv.ParseInt(r.PathValue("number"), 10, 64) // An error leaves 0, which no release has.
	d := releaseDetail{Number: number, Newest: number == v1alpha1.ReleaseNumber(sync.Release)}
	d.eventList = newEventList(sync, func(e fleet.Event) bool { return e.Release == number && number > 0 })
	if len(d.Events) > 0 {
		d.Commit = d.Events[len(d.Events)-1].HistoryCommit
	}
	releases := sync.Report.Releases
	i := slices.IndexFunc(releases, func(r fleet.Release) bool { return r.Number == number })
	if i >= 0 {
		d.Commit.Revision, d.Commit.Subject = releases[i].Revision, releases[i].Subject
		d.Others = slices.Concat(releases[i+1:], releases[:i])
	} else if len(d.Events) == 0 {
		return notFound(fmt.Sprintf("Nothing is known of a release %s of %s.", r.PathValue("number"), sync.Scope()))
	}
	for _, wave := range sync.Waves {
		d.Stages = append(d.Stages, stageOf(wave, d.Newest, d.Events))
	}
	return page{status: http.StatusOK, Title: fmt.Sprintf("%s #%d", sync.Name, number), template: "release-page", content: d}
}

// stageOf takes the wave as it stands with the newest release.
func stageOf(wave v1alpha1.WaveStatus, newest bool, newestFirst []fleet.Event) stage {
	s := stage{Name: wave.Name}
	for _, e := range slices.Backward(newestFirst) {
		switch {
		case e.Event == v1alpha1.EventApproved && (e.Wave == wave.Name || e.Wave == ""):
			s.Approved = &e
		case e.Event == v1alpha1.EventRecovered:
			s.Stopped = nil
		case e.Wave != wave.Name:
		case e.Event == v1alpha1.EventWaveStarted:
			s.Reached, s.Passed, s.Stopped = &e, nil, nil
		case e.Event == v1alpha1.EventWavePassed:
			s.Passed, s.Stopped = &e, nil
		case e.Event == v1alpha1.EventFailed, e.Event == v1alpha1.EventRolledBack:
			s.Stopped = &e
		}
	}
	// The history may have begun after the rollout, or have dropped its beginning.
	followed := slices.ContainsFunc(newestFirst, func(e fleet.Event) bool { return e.Event == v1alpha1.EventReleased }) &&
		slices.ContainsFunc(newestFirst, func(e fleet.Event) bool {
			return e.Event == v1alpha1.EventWaveStarted || e.Event == v1alpha1.EventWavePassed
		})
	switch {
	case s.Stopped != nil:
		s.Look, s.Word = "Failed", "Failed"
	case newest && wave.Failing > 0:
		word, look := reasons.OfWave(wave)
		s.Look, s.Word = string(look), word
	case s.Passed != nil, newest && wave.State == v1alpha1.WavePassed:
		s.Look, s.Word = "Ready", "Passed"
	case s.Reached != nil:
		s.Look, s.Word = "Progressing", "Reached"
	case followed, newest && wave.Updated == 0:
		s.Look, s.Word = "Waiting", "Not reached"
	default:
		s.Look, s.Word = "Pending", "Not recorded"
	}
	return s
}

// differenceDetail is the page that compares two releases.
type differenceDetail struct {
	inspection
	Releases []fleet.Release
	// Groups hold the clusters for which the two differ. Those of a group have the same difference.
	Groups [][]string
}

func differenceScreen(_ *survey, sync *syncReport, r request) page {
	query, releases := r.URL.Query(), sync.Report.Releases
	d := differenceDetail{Releases: releases, inspection: inspection{Scope: sync.Scope()}}
	p := page{status: http.StatusOK, Title: "Releases of " + sync.Name + " compared", template: "difference", content: &d, Still: true}
	if len(releases) < 2 {
		d.Problem = "There are no two releases to compare."
		return p
	}
	to, toErr := fleet.FindRelease(releases, cmp.Or(query.Get("to"), releases[0].Name))
	before := releases[min(len(releases)-1, 1+slices.IndexFunc(releases, func(r fleet.Release) bool { return r.Name == to.Name }))]
	from, err := fleet.FindRelease(releases, cmp.Or(query.Get("from"), before.Name))
	if err := cmp.Or(toErr, err, sync.snapshot.Require("SyncTarget")); err != nil {
		p.status, d.Problem = http.StatusNotFound, err.Error()
		return p
	}
	d.Question = v1alpha1.InspectionSpec{View: v1alpha1.ViewDifference, From: from.Number, To: to.Number}
	if d.Groups = differing(sync.snapshot.Targets, from.Number, to.Number); len(d.Groups) > 0 {
		scope := sync.Scope()
		scope.Cluster = cmp.Or(query.Get("cluster"), d.Groups[0][0])
		d.inspection, p.status = r.inspect(scope, d.Question)
	}
	return p
}

// differing groups the clusters to which two releases give other objects.
func differing(targets []v1alpha1.SyncTarget, from, to int64) (groups [][]string) {
	index := map[[2]string]int{}
	for _, target := range targets {
		none, decision := &v1alpha1.Objects{}, target.Spec.Decision
		had, has := cmp.Or(decision.ObjectsIn(from), none), cmp.Or(decision.ObjectsIn(to), none)
		pair := [2]string{had.ID(), has.ID()}
		if pair[0] == pair[1] {
			continue
		}
		if _, known := index[pair]; !known {
			index[pair], groups = len(groups), append(groups, nil)
		}
		groups[index[pair]] = append(groups[index[pair]], target.Spec.ClusterName)
	}
	return groups
}
