package passes

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func TestRendersTakeTurnsWithoutHoldingUpOtherSyncs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		named := func(name string) types.NamespacedName { return types.NamespacedName{Name: name} }
		shop, woken := named("shop"), make(chan types.NamespacedName, 2)
		turns := newTurns(func(target types.NamespacedName) { woken <- target })
		var release func()
		for i := range maxRenderingPerSync {
			var ok bool
			if release, ok = turns.take(shop, named(strconv.Itoa(i))); !ok {
				t.Fatalf("render %d has to wait", i)
			}
		}
		for _, target := range []string{"lost", "next", "next"} {
			if _, ok := turns.take(shop, named(target)); ok {
				t.Fatalf("%s may render beyond the limit", target)
			}
		}
		if _, ok := turns.take(named("blog"), named("other")); !ok {
			t.Error("another Sync has to wait")
		}

		release()
		began := time.Now()
		if first, second := <-woken, <-woken; first != named("lost") || second != named("next") {
			t.Fatalf("%s and %s were woken, want them in the order of asking", first, second)
		}
		if waited := time.Since(began); waited != turnLapses {
			t.Errorf("a turn that nobody took passed on after %s, want %s", waited, turnLapses)
		}
		if _, ok := turns.take(shop, named("next")); !ok {
			t.Error("the target that was woken may not render")
		}
		if _, ok := turns.take(shop, named("lost")); ok {
			t.Error("a turn that has lapsed can still be taken")
		}
	})
}
