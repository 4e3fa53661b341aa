package render

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/nave-gitops/nave/source/render/internal/build"
)

const (
	// linger is how long a child waits for another job. One commit often brings several.
	linger = 10 * time.Second
	// queueLength is how many jobs may wait for each busy child. Most jobs take
	// less than a start does, and each child takes memory.
	queueLength = 2
	// costly is the CPU time of a job after which those that wait start children of their own.
	// Where jobs are slow only because the cores are taken, more children would not help.
	costly = 500 * time.Millisecond
	// overdue does the same for a job that has not ended.
	overdue = 2 * time.Second
)

// A Pool lets a render use the process of an earlier one, since starting it costs
// more than most renders do. The outcome is the same. The zero Pool is ready, and
// it is safe for concurrent use.
type Pool struct {
	// Warm keeps the child that had the last job until Close. It must be set before the first.
	Warm bool
	// oneShot says that it has a single job.
	oneShot bool

	mu   sync.Mutex
	idle []*idler // oldest first
	// crews holds those of the owners that have a job.
	crews map[string]*crew
}

// A crew is the busy children of one owner, and the jobs that wait for them.
type crew struct {
	busy    int
	waiting []chan *child // longest first
	// began is when the last job got its turn.
	began time.Time
}

// next gives the job that has waited longest its turn.
func (c *crew) next(with *child) {
	c.waiting[0] <- with
	c.waiting, c.began = c.waiting[1:], time.Now()
}

// grow has each job that waits start a child.
func (c *crew) grow() {
	for len(c.waiting) > 0 {
		c.busy++
		c.next(nil)
	}
}

type idler struct {
	*child
	owner string
	timer *time.Timer
	// warm says that it stays although its timer has fired.
	warm bool
}

// Close ends the processes that are idle. Each also ends ten seconds after its last job, unless Warm keeps it.
func (p *Pool) Close() {
	p.retire(func(*idler) bool { return true })
}

// run has a child do a job, and keeps it for the same owner's next.
func (p *Pool) run(ctx context.Context, owner string, files answerer, req request, timeout time.Duration) (out *build.Output, err error) {
	c, err := p.take(ctx, owner)
	if err != nil {
		return nil, err
	}
	defer func() { p.handOn(owner, c) }()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("took longer than %s (--render-timeout): %w", timeout, context.DeadlineExceeded))
	defer cancel()
	if c != nil {
		if out, err = c.run(ctx, files, req); !errors.Is(err, errTainted) {
			return out, err
		}
		files.forget()
	}
	if c, err = startChild(ctx); err != nil {
		return nil, err
	}
	return c.run(ctx, files, req)
}

// take returns a child that is ready, or nil to have the caller start one. After an error the job has no turn.
func (p *Pool) take(ctx context.Context, owner string) (*child, error) {
	for turn := p.queue(owner); ; {
		select {
		case c := <-turn:
			return c, nil
		case <-ctx.Done():
			if p.leave(owner, turn) {
				return nil, context.Cause(ctx)
			}
			return <-turn, nil
		case <-time.After(p.patience(owner)):
		}
	}
}

// patience ends all waiting in a crew whose last job is overdue, and returns when to ask again.
func (p *Pool) patience(owner string) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	crew := p.crews[owner]
	if time.Since(crew.began) >= overdue {
		crew.grow()
	}
	return overdue - time.Since(crew.began)
}

// leave takes a job out of the queue, unless its turn has come.
func (p *Pool) leave(owner string, turn chan *child) (left bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	crew := p.crews[owner]
	i := slices.Index(crew.waiting, turn)
	if i >= 0 {
		crew.waiting = slices.Delete(crew.waiting, i, i+1)
	}
	return i >= 0
}

// queue returns a channel for one job's turn, which comes at once unless a wait is worth it.
func (p *Pool) queue(owner string) chan *child {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.crews == nil {
		p.crews = map[string]*crew{}
	}
	if p.crews[owner] == nil {
		p.crews[owner] = &crew{}
	}
	turn, crew := make(chan *child, 1), p.crews[owner]
	if c := p.takeIdle(owner); c != nil || len(crew.waiting) >= queueLength*crew.busy {
		crew.busy, crew.began = crew.busy+1, time.Now()
		turn <- c
	} else {
		crew.waiting = append(crew.waiting, turn)
	}
	return turn
}

// takeIdle needs p.mu.
func (p *Pool) takeIdle(owner string) *child {
	for i, one := range slices.Backward(p.idle) {
		if one.owner == owner {
			one.timer.Stop()
			p.idle = slices.Delete(p.idle, i, i+1)
			return one.child
		}
	}
	return nil
}

// handOn ends a job. Its child, if that is fit for more, goes to the job that has waited longest.
func (p *Pool) handOn(owner string, c *child) {
	wasCostly := c != nil && c.spent >= costly
	if c != nil && !c.ready {
		c = nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	crew := p.crews[owner]
	if len(crew.waiting) > 0 {
		if crew.next(c); wasCostly {
			crew.grow()
		}
		return
	}
	if crew.busy--; crew.busy == 0 {
		delete(p.crews, owner)
	}
	if c != nil {
		p.keep(owner, c)
	}
}

// keep needs p.mu.
func (p *Pool) keep(owner string, c *child) {
	kept := &idler{child: c, owner: owner}
	// A warm child that has outlasted its timer makes way now.
	for _, one := range p.idle {
		if one.warm {
			one.timer.Reset(0)
		}
	}
	kept.timer = time.AfterFunc(linger, func() { p.expire(kept) })
	p.idle = append(p.idle, kept)
	if surplus := len(p.idle) - runtime.GOMAXPROCS(0) - 1; surplus > 0 {
		p.idle[surplus-1].timer.Reset(0) // The older ones have had theirs.
	}
}

func (p *Pool) expire(kept *idler) {
	p.mu.Lock()
	warm := p.Warm && slices.Index(p.idle, kept) == len(p.idle)-1
	kept.warm = warm
	p.mu.Unlock()
	if !warm {
		p.retire(func(one *idler) bool { return one == kept })
	}
}

func (p *Pool) retire(due func(*idler) bool) {
	var retired []*idler
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(one *idler) bool {
		if due(one) {
			retired = append(retired, one)
			return true
		}
		return false
	})
	p.mu.Unlock()
	for _, one := range retired {
		one.timer.Stop()
		_ = one.stop() // It has no job that could have failed.
	}
}
