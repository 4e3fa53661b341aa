package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
)

// Hook is a point at which the extension is called.
type Hook string

// Hooks.
const (
	AfterRender Hook = "AfterRender"
	BeforeWave  Hook = "BeforeWave"
)

// Ruling is how a call to the extension ended.
type Ruling string

// Rulings. All but CallError are verdicts of the extension's.
const (
	CallAllow  Ruling = "allow"
	CallReject Ruling = "reject"
	CallDelay  Ruling = "delay"
	CallFail   Ruling = "fail"
	CallError  Ruling = "error"
)

var extensionCalls = newExtensionCalls()

func newExtensionCalls() *prometheus.CounterVec {
	calls := registry.NewCounterVec(prometheus.CounterOpts{
		Name: "nave_extension_calls_total", Help: "Calls to the extension, by result: allow, reject, delay, fail or error.",
	}, []string{"hook", "result"})
	// A rate cannot see the first event of a series that begins with it.
	for hook, rulings := range map[Hook][]Ruling{
		AfterRender: {CallAllow, CallReject, CallError},
		BeforeWave:  {CallAllow, CallDelay, CallFail, CallError},
	} {
		for _, ruling := range rulings {
			calls.WithLabelValues(string(hook), string(ruling))
		}
	}
	return calls
}

// Count records the end of a call.
func (h Hook) Count(ruling Ruling) { extensionCalls.WithLabelValues(string(h), string(ruling)).Inc() }
