package ui

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

func TestAStageClaimsOnlyWhatIsKnown(t *testing.T) {
	for _, c := range []struct {
		// events are the oldest first, each with its wave after a slash.
		events string
		newest bool
		want   string
	}{
		{"Released WaveStarted/eu", false, "Reached"},
		{"Released WaveStarted/eu WavePassed/eu", false, "Passed"},
		{"Released WaveStarted/eu RolledBack/eu", false, "Failed"},
		{"Released WaveStarted/eu WavePassed/eu Failed/eu Recovered", false, "Passed"},
		{"Released WaveStarted/canary RolledBack/canary", false, "Not reached"},
		{"", false, "Not recorded"},
		{"Released", false, "Not recorded"},
		{"WavePassed/rest Delivered", false, "Not recorded"},
		{"Released", true, "Passed"},
	} {
		var events []fleet.Event
		for word := range strings.FieldsSeq(c.events) {
			event, wave, _ := strings.Cut(word, "/")
			events = slices.Insert(events, 0, fleet.Event{Event: v1alpha1.HistoryEvent(event), Wave: wave})
		}
		if got := stageOf(v1alpha1.WaveStatus{Name: "eu", State: v1alpha1.WavePassed}, c.newest, events).Word; got != c.want {
			t.Errorf("after %q the wave is %q, want %q", c.events, got, c.want)
		}
	}
}

func TestAClusterOffersLogsOnlyOfARollbackThatMayHaveConcernedIt(t *testing.T) {
	events := []fleet.Event{
		{Event: v1alpha1.EventRolledBack, Release: 1, Clusters: []string{"eu-1"}},
		{Event: v1alpha1.EventWaveStarted, Release: 2, Wave: "canary"},
		{Event: v1alpha1.EventRolledBack, Release: 2, Automatic: true, Clusters: []string{"dev-1"}},
	}
	for _, c := range []struct {
		cluster, wave string
		want          int64
	}{{"dev-1", "canary", 2}, {"dev-2", "canary", 2}, {"eu-1", "production", 1}, {"us-1", "production", 0}} {
		if got := cmp.Or(lastRollback(events, c.cluster, c.wave), &fleet.Event{}).Release; got != c.want {
			t.Errorf("%s offers those of release %d, want %d", c.cluster, got, c.want)
		}
	}
}
