package clusters

import (
	"testing"
	"time"
)

func TestOnlyAQuickClusterIsGivenUpQuickly(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{
		time.Millisecond: 5 * time.Second, 2 * time.Second: 5 * time.Second,
		3 * time.Second: 10 * time.Second, 15 * time.Second: 10 * time.Second,
	} {
		if got := timeoutAfter(took); got != want {
			t.Errorf("after a probe of %s the next has %s, want %s", took, got, want)
		}
	}
}
