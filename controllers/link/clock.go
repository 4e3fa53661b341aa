package link

import (
	"sync/atomic"
	"time"
)

// tolerance is how far two clocks may differ unnoticed. The delays of a network
// must not move the offset, since every time in every status would move with it.
const tolerance = 5 * time.Second

// A Clock knows how far the hub's time is from this machine's. The zero Clock is ready for concurrent use.
type Clock struct {
	offset atomic.Int64
}

// Offset returns what is added to a time of this machine's to give the hub's.
func (c *Clock) Offset() time.Duration { return time.Duration(c.offset.Load()) }

// Hub returns the hub's time.
func (c *Clock) Hub() time.Time { return time.Now().Add(c.Offset()) }

func (c *Clock) set(hub time.Time) {
	if offset := time.Until(hub); (offset - c.Offset()).Abs() > tolerance {
		c.offset.Store(int64(offset.Round(time.Second)))
	}
}
