package agent

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/randfill"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
)

var web = types.NamespacedName{Namespace: "nave-system", Name: "web"}

// The sample is a record of format 1, which holds an encrypted Secret and a pause.
func TestAStoredOrderOpensWhole(t *testing.T) {
	plain, err := os.ReadFile("testdata/order-1.json")
	if err != nil {
		t.Fatal(err)
	}
	open := func(plain []byte) (*record, error) {
		packed, err := secretstore.Pack(plain, maxRecordBytes)
		if err != nil {
			t.Fatal(err)
		}
		return decodeRecord(packed)
	}
	r, err := open(plain)
	if err != nil {
		t.Fatal(err)
	}
	supply, obstacle := newSupply(t.Context(), r.Order, r.Bundle, nil)
	if supply == nil {
		t.Fatal(obstacle.Message)
	}
	objects := supply.content.Set.Objects(func(schema.GroupVersionKind) (_, known bool) { return true, true })
	found, _ := json.Marshal(objects[v1alpha1.ObjectRef{Kind: "Secret", Namespace: "shop", Name: "db"}].Content())
	if !bytes.Contains(found, []byte(base64.StdEncoding.EncodeToString([]byte("hunter2")))) || r.Suspension.Until.IsZero() || r.Order.Hub.ID == "" {
		t.Errorf("it holds %s and %+v", found, r.Suspension)
	}

	for want, damaged := range map[string]string{
		"cannot read format 2": strings.Replace(string(plain), `"format": 1`, `"format": 2`, 1),
		"spec.later":           strings.Replace(string(plain), `"syncName"`, `"later": true, "syncName"`, 1),
		"damaged":              string(plain[:len(plain)/2]),
	} {
		if _, err := open([]byte(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyTheHubsWordLiftsAPauseOrEndsATarget(t *testing.T) {
	pause, given := &agentproto.Suspension{Message: "incident"}, &order{digest: "1"}
	in := newInbox(func(types.NamespacedName) {})
	want := func(step string, known, ordered, paused bool) {
		t.Helper()
		if e, ok := in.get(web); ok != known || (e.order != nil) != ordered || (e.suspension != nil) != paused {
			t.Errorf("%s: the entry is %+v, %t", step, e, ok)
		}
	}
	in.restore([]*record{{Order: &order{Order: agentproto.Order{Target: v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Namespace: web.Namespace, Name: web.Name}}}}, Suspension: pause}})
	want("at the start", true, false, true)
	in.replace(map[types.NamespacedName]entry{web: {}})
	want("from a new leader", true, false, true)
	in.replace(map[types.NamespacedName]entry{web: {order: given}})
	want("with an order", true, true, false)
	in.disconnect()
	want("offline", true, false, false)
	in.replace(map[types.NamespacedName]entry{web: {suspension: pause}})
	want("paused without an order", true, false, true)
	in.replace(nil)
	want("once it is gone", false, false, false)
}

func TestAWeekOfReportsTakesBoundedRoom(t *testing.T) {
	o, key := newOutbox(nil), agentproto.Key(web)
	o.put(agentproto.Report{Key: key, Epoch: "1", Status: &v1alpha1.SyncTargetStatus{Objects: 1}})
	unsent := o.take(agentproto.MaxReportsCost)
	o.put(agentproto.Report{Key: key, Epoch: "2", Status: &v1alpha1.SyncTargetStatus{Objects: 2}})
	for range 1000 {
		o.put(agentproto.Report{Key: key, Activity: agentproto.Activity{Repaired: 1, Repairs: []v1alpha1.Drift{{}}, Events: []agentproto.Event{{Reason: "Applied"}}}})
	}
	o.putBack(unsent)
	got := o.take(agentproto.MaxReportsCost)
	if len(got) != 1 || got[0].Epoch != "2" || got[0].Status.Objects != 2 || got[0].Activity.Repaired != 1000 || got[0].Validate() != nil {
		t.Errorf("the outbox holds %+v", got)
	}
}

// A time that is left out would be compared with the hub's clock as it is.
func TestEveryTimeInAStatusIsShifted(t *testing.T) {
	var s v1alpha1.SyncTargetStatus
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	randfill.New().NilChance(0).NumElements(1, 1).Funcs(
		func(t *metav1.Time, _ randfill.Continue) { t.Time = noon },
		func(t *metav1.MicroTime, _ randfill.Continue) { t.Time = noon },
	).Fill(&s)
	s.Lapsed = nil // It repeats a time of the hub's.
	if text, err := json.Marshal(shifted(s, time.Hour)); err != nil || bytes.Contains(text, []byte("T12:00")) || !bytes.Contains(text, []byte("T13:00")) {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestTheInboxWakesATargetOnlyWhenItsSuspensionChanges(t *testing.T) {
	woken, key, noon := 0, types.NamespacedName{Name: "web"}, time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	in := newInbox(func(types.NamespacedName) { woken++ })
	for i, step := range []struct {
		until time.Time
		want  int
	}{{noon, 1}, {noon.In(time.FixedZone("", 3600)), 1}, {noon.Add(time.Hour), 2}, {time.Time{}, 3}, {time.Time{}, 3}} {
		in.replace(map[types.NamespacedName]entry{key: {suspension: &agentproto.Suspension{Message: "paused", Until: step.until}}})
		if woken != step.want {
			t.Fatalf("after step %d it has been woken %d times, want %d", i, woken, step.want)
		}
	}
}

func TestReportsThatKeepFailingBecomeAProblemOfTheCluster(t *testing.T) {
	o, start, refused := newOutbox(make(chan struct{}, 1)), time.Now(), errors.New("403 Forbidden")
	if o.fail(refused, start) || o.fail(refused, start.Add(time.Second)) || o.problem() != "" {
		t.Errorf("a short failure gives %q", o.problem())
	}
	if !o.fail(refused, start.Add(time.Minute)) || !strings.Contains(o.problem(), "403 Forbidden") || len(o.news) == 0 {
		t.Errorf("a long failure gives %q", o.problem())
	}
	if o.excuse(); o.fail(refused, start.Add(time.Hour)) || o.problem() != "" {
		t.Errorf("after a success it is %q", o.problem())
	}
}

func TestSettingTheClockDoesNotChangeHowLongObjectsHaveBeenHealthy(t *testing.T) {
	const slow = 10 * time.Minute
	d, hubs := &delivery{}, time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	d.rebase(slow)
	d.status.Health = &v1alpha1.HealthRecord{HealthySince: new(metav1.NewMicroTime(hubs.Add(-slow)))}
	if d.rebase(0); !d.status.Health.HealthySince.Time.Equal(hubs) {
		t.Errorf("it is healthy since %s, want %s", d.status.Health.HealthySince, hubs)
	}
}
