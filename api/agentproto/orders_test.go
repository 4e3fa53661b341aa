package agentproto

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestAnOrderIsTooNewIfItsMeaningMayBeLost(t *testing.T) {
	for order, want := range map[string]string{
		`{"version": 1, "hint": 1, "target": {"status": {"later": 1}, "spec": {"syncName": "a", "decision": {"later": 1}}}}`: "",
		`{"version": 2, "target": {"spec": {"syncName": "a"}}}`:                                                              "version 2",
		`{"version": 1, "target": {"spec": {"syncName": "a", "spare": []}}}`:                                                 "spec.spare",
		`{"version": 1, "target": {"spec": {"syncName": "a", "content": {"prune": {"never": true}}}}}`:                       "spec.content.prune.never",
	} {
		got, err := DecodeOrder([]byte(order))
		_, tooNew := errors.AsType[TooNewError](err)
		if got.Target.Spec.SyncName != "a" || (want == "") != (err == nil) || want != "" && (!tooNew || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %q and %v, want %q", order, got.Target.Spec.SyncName, err, want)
		}
	}
}

func TestAReportThatWouldTripTheHubIsMalformed(t *testing.T) {
	hold := func(h v1alpha1.Hold) Report { return Report{Status: &v1alpha1.SyncTargetStatus{Hold: &h}} }
	one := []v1alpha1.ObjectRef{{Kind: "Secret", Name: "a"}}
	for name, c := range map[string]struct {
		report Report
		valid  bool
	}{
		"a hold":                  {hold(v1alpha1.Hold{Count: 3, Objects: one}), true},
		"an empty hold":           {hold(v1alpha1.Hold{}), true},
		"a count without objects": {hold(v1alpha1.Hold{Count: 1}), false},
		"a negative count":        {hold(v1alpha1.Hold{Count: -1}), false},
		"a counter that falls":    {Report{Activity: Activity{Repaired: -1}}, false},
		"a reason with a newline": {Report{Activity: Activity{Events: []Event{{Reason: "A\nB"}}}}, false},
		"too many Events":         {Report{Activity: Activity{Events: slices.Repeat([]Event{{Reason: "A"}}, MaxEvents+1)}}, false},
	} {
		if err := c.report.Validate(); (err == nil) != c.valid {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSettingsSurviveAnEditor(t *testing.T) {
	want := Settings{Cluster: "shop", Gateway: "https://nave.example.com", Token: "T"}
	data := want.Data()
	for key, value := range data {
		data[key] = slices.Concat([]byte("\ufeff"), value, []byte("\r\n"))
	}
	if got, err := SettingsIn(data); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	for want, settings := range map[string]Settings{
		"https://":   {Cluster: "a", Gateway: "http://nave.example.com"},
		"a user":     {Cluster: "a", Gateway: "https://u:hunter2@nave.example.com"},
		"proxy":      {Cluster: "a", Gateway: "https://nave.example.com", Proxy: "u:hunter2@proxy:3128"},
		"PEM":        {Cluster: "a", Gateway: "https://nave.example.com", HostCA: "text"},
		"no cluster": {Gateway: "https://nave.example.com"},
	} {
		if err := settings.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
