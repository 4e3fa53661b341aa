// Package await waits for Syncs to deliver a commit or a rollback. It never takes
// a status that describes an earlier spec or an earlier commit for an answer,
// nor one that a controller which is down has left behind.
package await

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// ErrTimeout means that the deadline came first.
var ErrTimeout = errors.New("timed out")

// Goal is what to wait for.
type Goal struct {
	// Syncs are names. None means all that the revision concerns.
	Syncs []string
	// Revision is a prefix of a commit hash, in lower case. If it is empty, the
	// goal is what each source finds when it next fetches.
	Revision string
	// Condition is the type of the condition that must be true.
	Condition string
	// Wave, if set, must have passed in place of that.
	Wave string
}

// Outcome is how a wait ended, or how one Sync stands in it.
type Outcome string

// Outcomes. Only a Sync can be Waiting, and only a whole wait TimedOut.
const (
	Succeeded Outcome = "Succeeded"
	Failed    Outcome = "Failed"
	Waiting   Outcome = "Waiting"
	TimedOut  Outcome = "TimedOut"
)

// Result is the output of `nave wait -o json`.
type Result struct {
	Outcome Outcome    `json:"outcome"`
	Syncs   []Progress `json:"syncs"`
	// Controller is set if the controller is down.
	Controller fleet.Controller `json:"controller,omitzero"`
}

// Progress is how one Sync stands.
type Progress struct {
	// Kind is SyncSet for one that has yet to make its Syncs, or cannot. It is empty for a Sync.
	Kind    string  `json:"kind,omitempty"`
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	// Revision is the commit waited for, once the source has it.
	Revision string `json:"revision,omitempty"`
	Message  string `json:"message"`
	// Next says what to do about a Sync that has failed, or that waits for a person.
	Next string `json:"next,omitempty"`
	// Release is the number of the newest one, and Waves are those of its rollout, once the Sync has come to that commit.
	Release int64                 `json:"release,omitempty"`
	Waves   []v1alpha1.WaveStatus `json:"waves,omitempty"`
}

func (p Progress) with(outcome Outcome, message string) Progress {
	p.Outcome, p.Message = outcome, message
	return p
}

func (p Progress) subject() string { return cmp.Or(p.Kind, "Sync") + " " + p.Name }

func (p Progress) String() string {
	if p.Revision == "" {
		return p.subject() + ": " + p.Message
	}
	return p.subject() + " at " + fleet.Short(p.Revision) + ": " + p.Message
}

// Run waits until the goal is met, a Sync fails it or ctx ends, and calls report
// with each piece of news. The Result is nil if the wait had no outcome.
func Run(ctx context.Context, h *hub.Client, goal Goal, report func(string)) (*Result, error) {
	w := &waiter{judge: judge{goal: goal}, hub: h, report: report, said: map[string]string{}, fetches: map[string]fetch{}}
	var result *Result
	// The two watches may lag behind each other. That can only delay the outcome,
	// since a Sync is judged only once its status names the commit of its source.
	err := h.Follow(ctx, func(ctx context.Context, h *hub.Client) (_ bool, err error) {
		if err := w.read(ctx, h); err != nil {
			return false, err
		}
		if err := w.awaitFetches(ctx); err != nil {
			return false, err
		}
		result, err = w.step()
		return result != nil, err
	}, func(outage error) {
		w.restartPolls()
		report(hub.DescribeOutage(outage))
	})
	if result == nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return w.expire(err)
	}
	return result, err
}

type waiter struct {
	judge
	hub    *hub.Client
	report func(string)
	said   map[string]string // The last line on each subject.
	// fetches are those awaited for the sources that need one.
	fetches map[string]fetch
}

func (w *waiter) read(ctx context.Context, h *hub.Client) error {
	var syncs v1alpha1.SyncList
	if err := h.List(ctx, &syncs); err != nil {
		return err
	}
	sources, err := h.Sources(ctx)
	if err != nil {
		return err
	}
	sets, err := h.Sets(ctx)
	if err != nil {
		return err
	}
	interventions, err := h.InterventionsIfAble(ctx)
	if err != nil {
		return err
	}
	controller, err := fleet.ReadController(ctx, h)
	if err != nil {
		return err
	}
	w.approvals.set(interventions)
	w.syncs, w.sets, w.controller = byName(syncs.Items), byName(sets), controller
	w.setSources(sources...)
	return nil
}

func byName[T any, P interface {
	*T
	GetName() string
}](objects []T) map[string]P {
	named := make(map[string]P, len(objects))
	for i := range objects {
		named[P(&objects[i]).GetName()] = &objects[i]
	}
	return named
}

func (w *waiter) say(subject, line string) {
	if w.said[subject] != line {
		w.said[subject] = line
		w.report(line)
	}
}

// step returns neither a result nor an error while the wait goes on.
func (w *waiter) step() (*Result, error) {
	isWaiting := func(p Progress) bool { return p.Outcome == Waiting }
	if name := w.missing(); name != "" && !slices.ContainsFunc(w.pendingSets(), isWaiting) {
		return nil, w.hub.NotFound(hub.Sync, name)
	}
	if w.controller.State == fleet.ControllerUnknown {
		w.say("controller", "It is not known whether the controller runs: "+w.controller.Message)
	}
	overtaken := w.overtaken()
	for _, name := range slices.Sorted(maps.Keys(overtaken)) {
		w.say("source/"+name, overtaken[name])
	}
	all := w.progress()
	for _, p := range all {
		w.sayWaves(p)
		w.say(p.subject(), fmt.Sprintf("%-9s  %s", p.Outcome, p))
	}
	switch failed := having(all, Failed); {
	case len(all) == 0 && w.goal.Revision == "":
		return nil, fmt.Errorf("there is no Sync to wait for in namespace %s; pass another with -n", w.hub.Namespace)
	case len(all) == 0:
		w.say("idle", fmt.Sprintf("%-9s  %s", Waiting, w.idle()))
	case failed != "":
		return w.result(Failed, all), errors.New(failed)
	case having(all, Waiting) == "" && w.goal.Wave != "" && !slices.ContainsFunc(all, func(p Progress) bool { return p.Waves != nil }):
		return w.result(Failed, all), fmt.Errorf("no Sync to wait for has a wave %s", w.goal.Wave)
	case having(all, Waiting) == "":
		return w.result(Succeeded, all), nil
	}
	return nil, nil
}

func (w *waiter) result(outcome Outcome, all []Progress) *Result {
	result := &Result{Outcome: outcome, Syncs: all}
	if w.controller.Down() {
		result.Controller = w.controller
	}
	return result
}

// expire says what was lacking at the deadline. err is Follow's.
func (w *waiter) expire(err error) (*Result, error) {
	result := w.result(TimedOut, w.progress())
	outage, lost := errors.AsType[*hub.OutageError](err)
	switch {
	case lost:
		return result, fmt.Errorf("%w: %w", ErrTimeout, outage)
	case w.syncs == nil:
		return result, fmt.Errorf("%w: the hub did not answer", ErrTimeout)
	case w.controller.Down():
		return result, fmt.Errorf("%w: %s", ErrTimeout, w.controller.Cause())
	case len(result.Syncs) == 0:
		return result, fmt.Errorf("%w: %s", ErrTimeout, w.idle())
	}
	return result, fmt.Errorf("%w waiting for %s", ErrTimeout, having(result.Syncs, Waiting))
}

// having describes the first Syncs with an outcome on one line.
func having(all []Progress, outcome Outcome) string {
	const most = 3
	var lines []string
	for _, p := range all {
		if p.Outcome == outcome {
			lines = append(lines, p.String())
		}
	}
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("%d more", len(lines)-most))
	}
	return strings.Join(lines, "; and ")
}
