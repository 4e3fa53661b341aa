// Package checks measures the checks of waves in the background, so that no planning waits for a server.
//
// Readings live in memory only. After a restart a check's soak begins again,
// since nobody can say that it has held in between.
package checks

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/check"
)

const (
	// valuePause keeps values that change no verdict from costing a round of planning each.
	valuePause = 15 * time.Second
	// perSync bounds the measurements that one Sync has under way.
	perSync = 32
)

// A Prober is safe for concurrent use.
type Prober struct {
	ctx     context.Context
	measure Measure
	changed func(sync types.NamespacedName)
	slots   limiter.Limiter[types.NamespacedName]

	mu    sync.Mutex
	syncs map[types.NamespacedName]*watch
}

// A watch is what is measured for one Sync.
type watch struct {
	// series are by a digest of their checks.
	series map[string]*series
	// told is when the Sync last heard of readings, and untold is what has changed since.
	told   time.Time
	untold news
}

// NewProber returns a Prober that works until ctx ends. It calls changed when a Sync has new readings.
func NewProber(ctx context.Context, measure Measure, changed func(sync types.NamespacedName)) *Prober {
	return &Prober{
		ctx: ctx, measure: measure, changed: changed,
		slots: limiter.Limiter[types.NamespacedName]{PerKey: perSync}, syncs: map[types.NamespacedName]*watch{},
	}
}

// Readings returns those of a Sync's probes, by their IDs.
func (p *Prober) Readings(sync types.NamespacedName) map[string]plan.Reading {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := map[string]plan.Reading{}
	for _, s := range cmp.Or(p.syncs[sync], &watch{}).series {
		s.copyReadings(all)
	}
	return all
}

// Keep measures these probes for a Sync from now on, and forgets its others.
func (p *Prober) Keep(sync types.NamespacedName, probes []plan.Probe) {
	groups := map[string][]plan.Probe{}
	for _, probe := range probes {
		key := digest.Of(probe.Check) + fmt.Sprint(probe.Err)
		groups[key] = append(groups[key], probe)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	w, kept := cmp.Or(p.syncs[sync], &watch{}), map[string]*series{}
	for key, group := range groups {
		kept[key] = w.series[key]
		if kept[key] == nil {
			kept[key] = startSeries(p.ctx, p.measurer(sync, group[0]), func(n news) { p.tell(sync, w, n) })
		}
		kept[key].keep(group)
	}
	for key, s := range w.series {
		if kept[key] == nil {
			s.stop()
		}
	}
	w.series, p.syncs[sync] = kept, w
	if len(kept) == 0 {
		delete(p.syncs, sync)
	}
}

func (p *Prober) tell(sync types.NamespacedName, w *watch, n news) {
	p.mu.Lock()
	w.untold = max(w.untold, n)
	due := w.untold == newVerdict || w.untold == newValue && time.Since(w.told) >= valuePause
	if due {
		w.told, w.untold = time.Now(), nothingNew
	}
	p.mu.Unlock()
	if due {
		p.changed(sync)
	}
}

func (p *Prober) measurer(sync types.NamespacedName, probe plan.Probe) func(context.Context) v1alpha1.CheckResult {
	return func(ctx context.Context) v1alpha1.CheckResult {
		if probe.Err != nil {
			return check.Unknown(probe.Check, probe.Err)
		}
		release, err := p.slots.Acquire(ctx, sync)
		if err != nil {
			return check.Unknown(probe.Check, err)
		}
		defer release()
		result := p.measure(ctx, sync.Namespace, probe.Check)
		result.Message = status.Text(result.Message)
		return result
	}
}
