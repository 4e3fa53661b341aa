package pacer

import "testing"

func TestOnlyWhatIsScannedEarnsRoomToGrow(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		live, scanned uint64
		want          int
	}{{0, 0, 100}, {20 * mib, 12 * mib, 100}, {1000 * mib, 992 * mib, 100}, {40 * mib, 12 * mib, 50}, {1000 * mib, mib, leastPercent}} {
		if got := adjusted(100, c.live, c.scanned); got != c.want {
			t.Errorf("with %d of %d MiB to scan, got %d%%, want %d%%", c.scanned/mib, c.live/mib, got, c.want)
		}
	}
}
