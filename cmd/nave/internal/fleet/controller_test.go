package fleet

import (
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

func TestTheLeaseSaysWhetherTheControllerReconciles(t *testing.T) {
	now := time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	entry := func(age time.Duration, fields string) metav1.ManagedFieldsEntry {
		e := metav1.ManagedFieldsEntry{Time: new(metav1.NewTime(now.Add(-age))), FieldsV1: &metav1.FieldsV1{}}
		e.FieldsV1.SetRawBytes([]byte(fields))
		return e
	}
	renewed := func(age time.Duration, edits ...func(*coordinationv1.Lease)) hub.LeaseReading {
		lease := &coordinationv1.Lease{}
		lease.Spec.HolderIdentity, lease.Spec.RenewTime = new("pod"), new(metav1.NewMicroTime(now.Add(-age)))
		lease.ManagedFields = []metav1.ManagedFieldsEntry{
			entry(0, `{"f:metadata":{"f:labels":{}}}`), entry(age, `{"f:spec":{"f:renewTime":{}}}`),
		}
		for _, edit := range edits {
			edit(lease)
		}
		return hub.LeaseReading{Lease: lease, HubTime: now}
	}
	clockOff := func(by time.Duration) func(*coordinationv1.Lease) {
		return func(l *coordinationv1.Lease) { l.Spec.RenewTime.Time = l.Spec.RenewTime.Add(by) }
	}
	released := func(l *coordinationv1.Lease) { l.Spec.HolderIdentity = new("") }
	forAnHour := func(l *coordinationv1.Lease) { l.Spec.LeaseDurationSeconds = new(int32(3600)) }
	unmanaged := func(l *coordinationv1.Lease) { l.ManagedFields = nil }
	stuck := func(l *coordinationv1.Lease) {
		l.Annotations = map[string]string{v1alpha1.StuckAnnotation: "2026-05-01T11:50:00Z"}
	}

	for name, c := range map[string]struct {
		reading hub.LeaseReading
		state   ControllerState
		says    string
	}{
		"renewed":                {renewed(time.Second), ControllerRunning, ""},
		"late":                   {renewed(20 * time.Second), ControllerRunning, ""},
		"hangs":                  {renewed(21 * time.Second), ControllerNotRunning, "since 2026-05-01T11:59:39Z"},
		"hangs with a long term": {renewed(time.Minute, forAnHour), ControllerNotRunning, "since 2026-05-01T11:59:00Z"},
		"its clock is behind":    {renewed(time.Second, clockOff(-time.Hour)), ControllerRunning, ""},
		"its clock is ahead":     {renewed(time.Minute, clockOff(time.Hour)), ControllerNotRunning, "11:59:00Z"},
		"no managed fields":      {renewed(time.Minute, unmanaged), ControllerNotRunning, "11:59:00Z"},
		"scaled to zero":         {renewed(time.Second, released), ControllerNotRunning, "stopped at 2026-05-01T11:59:59Z"},
		"renews, but is stuck":   {renewed(time.Second, stuck), ControllerStuck, "stuck since 2026-05-01T11:50:00Z"},
		"never started":          {hub.LeaseReading{Namespace: "a", Installed: true}, ControllerNotRunning, "a/nave"},
		"may be elsewhere":       {hub.LeaseReading{}, ControllerUnknown, "there is no Lease"},
		"forbidden":              {hub.LeaseReading{Forbidden: true, Installed: true}, ControllerUnknown, "may not read"},
	} {
		if got := newController(c.reading); got.State != c.state || !strings.Contains(got.Message, c.says) {
			t.Errorf("%s: got %+v, want %s with %q", name, got, c.state, c.says)
		}
	}
}
