package harness

import (
	"errors"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/e2e/internal/provider"
)

// Controller is a `nave run`: the fleet's own, or one from NewReplica.
type Controller struct {
	f     *Fleet
	run   provider.Controller
	flags []string
}

// NewReplica starts another controller on the hub, as the same account, with
// flags besides the fleet's. It ends with the test; in an Exclusive fleet, with
// the first cleanup of what the test or a subtest has made.
func (f *Fleet) NewReplica(flags ...string) *Controller {
	f.t.Helper()
	f.mustOwn("start a replica")
	run, err := suite.provider.NewReplica(f.ctx, f.fleet.hub)
	f.must(err)
	f.fleet.replicas = append(f.fleet.replicas, run)
	c := &Controller{f: f, run: run, flags: slices.Concat(f.fleet.flags, flags)}
	f.t.Cleanup(func() {
		if f.t.Failed() {
			f.t.Logf("The log of the replica with %q:\n%s", flags, c.tail(""))
		}
		f.must(errors.Join(f.fleet.hub.mend(f.ctx), f.fleet.endReplica(run)))
	})
	c.Start()
	return c
}

// Start starts a stopped controller, with flags besides those that it was made with.
func (c *Controller) Start(flags ...string) {
	c.f.t.Helper()
	c.alter()
	c.f.must(c.f.fleet.start(c.f.ctx, c.run, slices.Concat(c.flags, flags)))
	if c.run == c.f.fleet.controller {
		c.f.fleet.altered = len(flags) > 0
	}
}

// Stop asks the controller to end, and checks that it does so cleanly.
func (c *Controller) Stop() {
	c.f.t.Helper()
	c.BeginStop()()
}

// BeginStop is Stop in the background, and returns a function that waits for it.
func (c *Controller) BeginStop() (wait func()) {
	c.f.t.Helper()
	c.alter()
	done := make(chan error, 1)
	go func() { done <- errors.Join(c.f.fleet.endAgents(c.run, provider.Controller.Stop), c.run.Stop()) }()
	return func() {
		c.f.t.Helper()
		c.f.must(<-done)
	}
}

// Kill ends the controller without warning.
func (c *Controller) Kill() {
	c.f.t.Helper()
	c.alter()
	c.f.must(c.run.Err())
	c.run.Kill()
	c.f.must(c.f.fleet.endAgents(c.run, func(agent provider.Controller) error {
		agent.Kill()
		return nil
	}))
}

// Restart is Stop and Start.
func (c *Controller) Restart(flags ...string) {
	c.f.t.Helper()
	c.Stop()
	c.Start(flags...)
}

// Freeze suspends the controller, as a paused machine would, until Thaw.
func (c *Controller) Freeze() {
	c.f.t.Helper()
	c.alter()
	c.f.must(c.run.Freeze())
}

// Thaw undoes Freeze.
func (c *Controller) Thaw() {
	c.f.t.Helper()
	c.f.must(c.run.Thaw())
}

// WaitExit waits until the controller ends by itself, and returns its exit
// code. Start may follow. Until then, the fleet's waits take it for a crash.
func (c *Controller) WaitExit() (code int) {
	c.f.t.Helper()
	c.alter()
	eventually(c.f.t, c.f.Patience, func() error { return nil }, func() error {
		if c.run.Err() == nil {
			return errors.New("the controller still runs")
		}
		return nil
	})
	if exit, ok := errors.AsType[provider.Exit](c.run.Err()); ok {
		code = exit.ExitCode()
	}
	c.run.Kill()
	return code
}

// Sent reports whether a request to the hub came from this replica. It suits Requests.Where.
func (c *Controller) Sent(r Request) bool { return c.run.Sent(r.Request) }

// WebhookURL is where the controller receives webhooks, until it is restarted.
func (c *Controller) WebhookURL() string { return c.run.WebhookURL() }

func (c *Controller) alter() {
	c.f.t.Helper()
	c.f.mustOwn("start or stop the controller")
	if c.run == c.f.fleet.controller {
		c.f.fleet.altered = true
	}
}

// Log returns all that the controller has printed, over all its runs. That of the fleet's own comes after its agents'.
func (c *Controller) Log() string {
	c.f.t.Helper()
	log, err := c.run.Log()
	c.f.must(err)
	for _, s := range c.f.fleet.sites() {
		if c.run == c.f.fleet.controller {
			more, err := s.Log()
			c.f.must(err)
			log = more + log
		}
	}
	return log
}

// Renders counts the renders that have really run for the app.
func (a *App) Renders() (n int) {
	a.f.t.Helper()
	for line := range strings.Lines(a.f.Controller.Log()) {
		if strings.Contains(line, `"msg":"Rendered"`) && strings.Contains(line, `"sync":"`+a.Key().String()+`"`) {
			n++
		}
	}
	return n
}

// tail returns the last lines of the log that hold word.
func (c *Controller) tail(word string) string {
	const keep = 30
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(c.Log())), func(line string) bool { return !strings.Contains(line, word) })
	return strings.Join(lines[max(0, len(lines)-keep):], "")
}
