// Package checks measures the checks of waves in the background, so that no planning waits for a server.
//
// Readings live in memory only. After a restart a check's soak begins again,
// since nobody can say that it has held in between.
package checks

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/check"
)

const (
	timeout = 10 * time.Second
	// perSync bounds the measurements that one Sync has under way.
	perSync = 32
)

// A Measure makes one measurement for a Sync of a namespace.
type Measure func(ctx context.Context, namespace string, check v1alpha1.Check) v1alpha1.CheckResult

// FromHub returns the Measure that asks real servers. Own is Nave's namespace, and secrets bypasses the cache.
func FromHub(cache, secrets client.Reader, own string) Measure {
	var servers check.Client
	return func(ctx context.Context, namespace string, c v1alpha1.Check) v1alpha1.CheckResult {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		allowed, err := tenancy.EgressOf(ctx, cache, own, namespace)
		if err != nil {
			return check.Unknown(c, err)
		}
		var secret corev1.Secret
		if ref := c.Server().SecretRef; ref != nil {
			if err := secrets.Get(ctx, types.NamespacedName{Namespace: namespace, Name: ref.Name}, &secret); err != nil {
				return check.Unknown(c, fmt.Errorf("its Secret cannot be read: %w", err))
			}
		}
		return servers.Measure(ctx, c, secret.Data, allowed)
	}
}

// A Prober is safe for concurrent use.
type Prober struct {
	ctx     context.Context
	measure Measure
	changed func(sync types.NamespacedName)
	slots   limiter.Limiter[types.NamespacedName]

	mu sync.Mutex
	// series holds each Sync's, by a digest of their checks.
	series map[types.NamespacedName]map[string]*series
}

// NewProber returns a Prober that works until ctx ends. It calls changed when a Sync has new readings.
func NewProber(ctx context.Context, measure Measure, changed func(sync types.NamespacedName)) *Prober {
	return &Prober{
		ctx: ctx, measure: measure, changed: changed,
		slots: limiter.Limiter[types.NamespacedName]{PerKey: perSync}, series: map[types.NamespacedName]map[string]*series{},
	}
}

// Readings returns those of a Sync's probes, by their IDs.
func (p *Prober) Readings(sync types.NamespacedName) map[string]plan.Reading {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := map[string]plan.Reading{}
	for _, s := range p.series[sync] {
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
	kept := map[string]*series{}
	for key, group := range groups {
		if kept[key] = p.series[sync][key]; kept[key] == nil {
			kept[key] = startSeries(p.ctx, p.measurer(sync, group[0]), func() { p.changed(sync) })
		}
		kept[key].keep(group)
	}
	for key, s := range p.series[sync] {
		if kept[key] == nil {
			s.stop()
		}
	}
	if p.series[sync] = kept; len(kept) == 0 {
		delete(p.series, sync)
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
