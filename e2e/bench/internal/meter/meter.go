// Package meter follows the CPU time and the memory of some children of this
// process, together with their own children. It needs Linux.
package meter

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"
)

const (
	samplePeriod = 50 * time.Millisecond
	// filesEvery says how seldom a sample walks the page tables, which would slow what is measured.
	filesEvery = 20
)

// A Meter samples the memory of a Family. It is safe for concurrent use.
type Meter struct {
	*Family
	closed chan struct{}

	peak, peakAnonymous atomic.Int64
}

// Start follows a new Family.
func Start(belongs func(argv []string) bool) (*Meter, error) {
	family, err := NewFamily(belongs)
	if err != nil {
		return nil, err
	}
	m := &Meter{Family: family, closed: make(chan struct{})}
	go m.follow()
	return m, nil
}

// Close ends the sampling.
func (m *Meter) Close() { close(m.closed) }

// Peak returns the most bytes that the processes have held at once. A page that
// they share, such as one of their binary, counts once.
func (m *Meter) Peak() int64 { return m.peak.Load() }

// PeakAnonymous is Peak without the pages of files, which the kernel can drop.
func (m *Meter) PeakAnonymous() int64 { return m.peakAnonymous.Load() }

func (m *Meter) follow() {
	samples := time.NewTicker(samplePeriod)
	defer samples.Stop()
	var files int64
	for n := 0; ; n++ {
		own, children, _ := m.processes() // CPU reports a /proc that cannot be read.
		all := slices.Concat(own, children)
		if n%filesEvery == 0 {
			files = filesOf(all)
		}
		anonymous := anonymousOf(all)
		m.peakAnonymous.Store(max(anonymous, m.peakAnonymous.Load()))
		m.peak.Store(max(anonymous+files, m.peak.Load()))
		select {
		case <-m.closed:
			return
		case <-samples.C:
		}
	}
}

func anonymousOf(processes []procfs.Proc) (held int64) {
	for _, p := range processes {
		if status, err := p.NewStatus(); err == nil {
			held += int64(status.RssAnon)
		}
	}
	return held
}

func filesOf(processes []procfs.Proc) (held int64) {
	for _, p := range processes {
		if pages, err := p.ProcSMapsRollup(); err == nil {
			held += int64(pages.Pss) - int64(pages.Anonymous)
		}
	}
	return held
}
