package link

import (
	"sync"
	"time"
)

// tolerance is how far two clocks may differ unnoticed. The delays of a network
// must not move the offset, since every time in every status would move with it.
const tolerance = 5 * time.Second

// A Clock knows how far the hub's time is from this machine's. The zero Clock is ready for concurrent use.
type Clock struct {
	mu     sync.Mutex
	offset time.Duration
	// told is the hub's time as it was last heard, and heard is this machine's at that moment.
	told, heard time.Time
}

// Offset returns what is added to a time of this machine's to give the hub's.
// It counts on from the last answer by the monotonic clock, and so follows at once if this machine's time is set.
func (c *Clock) Offset() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if offset := time.Until(c.told.Add(time.Since(c.heard))); !c.heard.IsZero() && (offset-c.offset).Abs() > tolerance {
		c.offset = offset.Round(time.Second)
	}
	return c.offset
}

// Hub returns the hub's time.
func (c *Clock) Hub() time.Time { return time.Now().Add(c.Offset()) }

func (c *Clock) set(hub time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.told, c.heard = hub, time.Now()
}
