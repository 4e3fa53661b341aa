package synctarget

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func TestAFightOverManyObjectsIsSummedUp(t *testing.T) {
	var d driftEvents
	shop, other := types.NamespacedName{Name: "shop"}, types.NamespacedName{Name: "other"}
	start, repairs := time.Now(), slices.Repeat([]driftEvent{{reason: "DriftRepaired", note: "repaired"}}, 200)
	recorded := 0
	for second := range 10 {
		admitted, next := d.admit(shop, repairs, start.Add(time.Duration(second)*time.Second))
		recorded += len(admitted)
		if !next.Equal(start.Add(driftEventWindow)) {
			t.Errorf("after %d s, the sum is due at %s", second, next)
		}
	}
	if recorded != driftEventLimit {
		t.Errorf("2,000 repairs made %d Events", recorded)
	}
	if admitted, next := d.admit(other, repairs[:1], start); len(admitted) != 1 || !next.IsZero() {
		t.Errorf("another target's one repair gave %v, and a sum at %s", admitted, next)
	}
	sum, next := d.admit(shop, nil, start.Add(driftEventWindow))
	if len(sum) != 1 || !strings.HasPrefix(sum[0].note, "1980 more Events") || !next.IsZero() {
		t.Errorf("at the end of the minute, got %v, and another sum at %s", sum, next)
	}
}
