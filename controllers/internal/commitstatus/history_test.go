package commitstatus

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nave-gitops/nave/source/forge"
)

// replay wants each report in turn, a step apart, and returns those that are sent.
func replay(wants []report, step time.Duration, rewordsPending bool) (sent []report) {
	var h history
	now := time.Unix(0, 0)
	for _, want := range wants {
		for next, due, ok := h.next(want, rewordsPending); ok && !now.Before(due); next, due, ok = h.next(want, rewordsPending) {
			h.recordSent(next, now)
			sent = append(sent, next)
		}
		now = now.Add(step)
	}
	return sent
}

func TestOnlyNewsIsSent(t *testing.T) {
	pending, further := report{"a", forge.Pending, "0/2"}, report{"a", forge.Pending, "1/2"}
	success, failure, successor := report{"a", forge.Success, "2/2"}, report{"a", forge.Failure, "1/2"}, report{"b", forge.Pending, "0/2"}
	for name, c := range map[string]struct {
		wants, sent []report
		gitlab      bool
	}{
		"repeats":            {wants: []report{pending, pending, further, success, success}, sent: []report{pending, further, success}},
		"GitLab":             {wants: []report{pending, further, success}, sent: []report{pending, success}, gitlab: true},
		"an outcome stands":  {wants: []report{success, further, success, failure, further, success}, sent: []report{success, failure, success}},
		"superseded":         {wants: []report{pending, successor}, sent: []report{pending, {"a", forge.Canceled, "Superseded by b"}, successor}},
		"followed once done": {wants: []report{failure, successor}, sent: []report{failure, successor}},
	} {
		if got := replay(c.wants, time.Hour, !c.gitlab); !slices.Equal(got, c.sent) {
			t.Errorf("%s: sent %v, want %v", name, got, c.sent)
		}
	}
}

func TestAThousandClustersMakeAFewStatusesAndTheOutcomeDoesNotWait(t *testing.T) {
	var wants []report
	for ready := range 1000 {
		wants = append(wants, report{"a", forge.Pending, fmt.Sprint(ready, "/1000")})
	}
	success := report{"a", forge.Success, "1000/1000"}
	if sent := replay(append(wants, success), time.Second, true); len(sent) != 6 || sent[5] != success {
		t.Errorf("sent %v", sent)
	}
}

func TestASyncThatFlapsForADayStaysFarBelowGitHubsLimit(t *testing.T) {
	wants := slices.Repeat([]report{{"a", forge.Success, "2/2"}, {"a", forge.Failure, "1/2"}}, 24*60*6/2)
	if sent := replay(wants, 10*time.Second, true); len(sent) < changesWithoutPause || len(sent) > 50 {
		t.Errorf("sent %d statuses", len(sent))
	}
}

func TestARecordSurvivesItsAnnotationAndAForeignOneIsIgnored(t *testing.T) {
	written := record{report{strings.Repeat("a", 40), forge.Pending, "0/2"}, "digest", "main", 7}
	if got := parseRecord(written.String()); got != written {
		t.Errorf("got %v, want %v", got, written)
	}
	for _, annotation := range []string{"", "text", `{"commit": "../../user", "state": "pending"}`} {
		if got := parseRecord(annotation); got != (record{}) {
			t.Errorf("%q gives %v", annotation, got)
		}
	}
}
