package sources

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestAwaitTakesOnlyAnAttemptThatBeganLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, key := NewStore(), KeyOf("", v1alpha1.SourceRef{Name: "fleet"})
		since, returned := time.Now(), make(chan struct{}, 2)
		for range 2 {
			go func() {
				store.Await(t.Context(), key, since)
				returned <- struct{}{}
			}()
		}
		for _, step := range []struct {
			began time.Time
			want  int
		}{{since.Add(-time.Second), 0}, {since, 2}} {
			synctest.Wait()
			store.put(key, State{Attempted: step.began})
			if synctest.Wait(); len(returned) != step.want {
				t.Errorf("an attempt that began %s later let %d go on, want %d", step.began.Sub(since), len(returned), step.want)
			}
		}
	})
}
