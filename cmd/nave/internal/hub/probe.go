package hub

import (
	"errors"
	"time"
)

const (
	probeInterval = 2 * time.Second
	// silentSeconds is how long the hub may send nothing at all, although it is being probed.
	silentSeconds = 9
)

var errSilent = errors.New("the hub does not answer")

// startProbes reads the controller's Lease, now and for the life of the cache. That also probes
// the hub, which an open watch cannot do: it is as quiet when nothing changes as when the hub hangs.
func (c *watchCache) startProbes() error {
	go c.failWhenSilent()
	home, err := c.uncached.findHome(c.ctx)
	if err != nil {
		return err
	}
	if err := c.probe(home); err != nil {
		return err
	}
	go func() {
		for {
			select {
			case <-c.ctx.Done():
				return
			case <-time.After(probeInterval):
			}
			if err := c.probe(home); err != nil {
				c.fail(err)
			}
		}
	}()
	return nil
}

func (c *watchCache) probe(home home) error {
	reading, err := c.uncached.readLease(c.ctx, home)
	if err == nil {
		c.lease.Store(&reading)
	}
	return err
}

// failWhenSilent takes any bytes for an answer, since a large list can delay a probe on a slow link.
// It counts ticks, and so does not blame the hub for a time in which this process did not run.
func (c *watchCache) failWhenSilent() {
	transport := c.uncached.transport
	heard := transport.lastHeard()
	for tick, quiet := time.Tick(time.Second), 0; quiet < silentSeconds; {
		select {
		case <-c.ctx.Done():
			return
		case <-tick:
		}
		quiet++
		if latest := transport.lastHeard(); !latest.Equal(heard) {
			heard, quiet = latest, 0
		}
	}
	c.fail(errSilent)
}
