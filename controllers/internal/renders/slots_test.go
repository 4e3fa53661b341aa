package renders

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/types"
)

func TestNobodyTakesAllRenderSlots(t *testing.T) {
	// Each Sync in turn asks for ten slots, and keeps those that it gets.
	for name, c := range map[string]struct {
		cores int
		syncs []string
		want  []int32
	}{
		"one tenant":  {4, []string{"a/one", "a/two", "b/one"}, []int32{1, 0, 1}},
		"all tenants": {2, []string{"a/one", "b/one", "c/one", "own/one"}, []int32{1, 1, 0, 1}},
		"one core":    {1, []string{"a/one", "b/one", "own/one"}, []int32{1, 1, 1}},
		"one Sync":    {4, []string{"own/one", "own/two"}, []int32{4, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSlots("own", c.cores)
				// The second round shows that the first has given everything back.
				for round := range 2 {
					ctx, cancel := context.WithCancel(t.Context())
					var got []int32
					for _, sync := range c.syncs {
						got = append(got, occupy(ctx, s, sync))
					}
					if !slices.Equal(got, c.want) {
						t.Errorf("in round %d, %v got %v slots, want %v", round, c.syncs, got, c.want)
					}
					cancel()
					synctest.Wait()
				}
			})
		})
	}
}

func occupy(ctx context.Context, s *slots, sync string) int32 {
	var held atomic.Int32
	namespace, name, _ := strings.Cut(sync, "/")
	for range 10 {
		go func() {
			if release, err := s.acquire(ctx, types.NamespacedName{Namespace: namespace, Name: name}); err == nil {
				defer release()
				held.Add(1)
				<-ctx.Done()
			}
		}()
	}
	synctest.Wait()
	return held.Load()
}
