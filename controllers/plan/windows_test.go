package plan

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func window(schedule string, hours int, zone string) v1alpha1.Window {
	return v1alpha1.Window{Schedule: schedule, Duration: metav1.Duration{Duration: time.Duration(hours) * time.Hour}, TimeZone: zone}
}

func TestAWindowIsOpenFromItsScheduleForItsDuration(t *testing.T) {
	windows := []v1alpha1.Window{window("0 9 * * 1-4", 8, "Europe/Oslo"), window("0 22 * * 6", 4, "UTC")}
	for now, want := range map[string]string{
		"2026-01-05T07:59:59Z": "2026-01-05T08:00:00Z", // A Monday in winter.
		"2026-01-05T08:00:00Z": "open",
		"2026-01-05T15:59:59Z": "open",
		"2026-01-05T16:00:00Z": "2026-01-06T08:00:00Z",
		"2026-07-06T07:00:00Z": "open", // In summer.
		"2026-01-08T16:00:00Z": "2026-01-10T22:00:00Z",
		"2026-01-11T01:00:00Z": "open", // Past midnight.
	} {
		at, err := time.Parse(time.RFC3339, now)
		if err != nil {
			t.Fatal(err)
		}
		got := "open"
		if opens := nextOpening(windows, at); opens.After(at) {
			got = clock(opens)
		}
		if got != want {
			t.Errorf("at %s: got %s, want %s", now, got, want)
		}
	}
}

func TestAFaultInAWaveIsNamed(t *testing.T) {
	with := func(w v1alpha1.Window) []v1alpha1.Wave {
		return []v1alpha1.Wave{{Name: "a", Windows: []v1alpha1.Window{w}}}
	}
	for want, waves := range map[string][]v1alpha1.Wave{
		`waves[0].name: a later wave is also called "a"`:    {{Name: "a"}, {Name: "a"}},
		`waves[1].name: a later wave is also called "rest"`: {{Name: "a"}, {Name: "rest"}},
		"waves[0].clusterSelector":                          {{Name: "a", ClusterSelector: byEnv("no spaces")}},
		"windows[0].schedule: expected exactly 5 fields":    with(window("0 9 * *", 1, "")),
		"windows[0].schedule: parser does not accept":       with(window("@every 1h", 1, "")),
		"windows[0].schedule: no date":                      with(window("0 0 30 2 *", 1, "")),
		"windows[0].schedule: give the time zone":           with(window("TZ=UTC", 1, "")),
		`windows[0].timeZone: "Oslo"`:                       with(window("0 9 * * *", 1, "Oslo")),
		`windows[0].timeZone: "Local"`:                      with(window("0 9 * * *", 1, "Local")),
	} {
		if err := validateSpec(v1alpha1.SyncSpec{Rollout: &v1alpha1.Rollout{Waves: waves}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
