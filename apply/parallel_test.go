package apply

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestAPassTakesMoreRequestsAsTheClustersOtherPassesEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var passes, running, ended atomic.Int32
		finish := make(chan struct{})
		passes.Store(16)
		go within(func() int { return shareOf(int(passes.Load())) }, make([]*item, 40), func(*item) {
			running.Add(1)
			<-finish
			running.Add(-1)
			ended.Add(1)
		})
		for _, step := range []struct{ want, next int32 }{{4, 4}, {8, 1}, {16, 8}, {15, 8}} {
			if synctest.Wait(); running.Load() != step.want {
				t.Errorf("beside %d passes, %d requests are in flight, want %d", passes.Load(), running.Load(), step.want)
			}
			passes.Store(step.next)
			finish <- struct{}{}
		}
		close(finish)
		if synctest.Wait(); ended.Load() != 40 {
			t.Errorf("%d of 40 objects have had their turn", ended.Load())
		}
	})
}
