package plan

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var fiveFields = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

// openingAfter returns the first time after t at which a window opens.
func openingAfter(w v1alpha1.Window, t time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil || zone == time.Local {
		return time.Time{}, fmt.Errorf("timeZone: %q is not a time zone such as Europe/Oslo", w.TimeZone)
	}
	if strings.Contains(w.Schedule, "TZ=") {
		return time.Time{}, errors.New("schedule: give the time zone in timeZone")
	}
	schedule, err := fiveFields.Parse(w.Schedule)
	if err != nil {
		return time.Time{}, fmt.Errorf("schedule: %w", err)
	}
	opening := schedule.Next(t.In(zone))
	if opening.IsZero() {
		return opening, errors.New("schedule: no date matches it")
	}
	return opening, nil
}

// nextOpening returns when one of the windows opens. That is not after now if
// one is open, or there are none.
func nextOpening(windows []v1alpha1.Window, now time.Time) time.Time {
	if len(windows) == 0 {
		return now
	}
	first := now.AddDate(100, 0, 0) // One that Validate would refuse stays shut.
	for _, w := range windows {
		if opening, err := openingAfter(w, now.Add(-w.Duration.Duration)); err == nil && opening.Before(first) {
			first = opening
		}
	}
	return first
}

// closing returns when the last of the windows that are open now closes, or nil if none is.
func closing(windows []v1alpha1.Window, now time.Time) (last *metav1.Time) {
	for _, w := range windows {
		opening, err := openingAfter(w, now.Add(-w.Duration.Duration))
		for ; err == nil && !opening.After(now); opening, err = openingAfter(w, opening) {
			if end := opening.Add(w.Duration.Duration); last == nil || end.After(last.Time) {
				last = new(metav1.NewTime(end).Rfc3339Copy())
			}
		}
	}
	return last
}
