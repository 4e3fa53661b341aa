package tunnel

import (
	"bytes"
	"io"
	"sync"
)

// outbox is a writer that never waits for its reader. SSH answers some packets
// from the loop that reads them, so two ends with full pipes would wait for
// each other forever. SSH's windows limit how much can be pending.
type outbox struct {
	io.WriteCloser

	mu      sync.Mutex
	pending [][]byte // The first is being written.
	err     error
}

func (o *outbox) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return 0, o.err
	}
	o.pending = append(o.pending, bytes.Clone(p))
	if len(o.pending) == 1 {
		go o.drain()
	}
	return len(p), nil
}

func (o *outbox) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.pending) > 0 && o.err == nil {
		next := o.pending[0]
		o.mu.Unlock()
		_, err := o.WriteCloser.Write(next)
		o.mu.Lock()
		o.pending, o.err = o.pending[1:], err
	}
}
