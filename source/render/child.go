package render

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"log"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/nave-gitops/nave/api/pacer"
	"github.com/nave-gitops/nave/source/render/internal/build"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

const childVariable = "NAVE_RENDER_CHILD"

// Exit statuses of a child. The Go runtime uses 2.
const (
	exitLogFatal = 1
	exitMemory   = 3
	exitOrphaned = 4
)

const (
	// maxIdleBytes is the most memory that a child keeps between jobs.
	maxIdleBytes = 32 << 20
	// After restsAfter without a job it also gives back what it has gained, if that is more than spareBytes.
	restsAfter, spareBytes = 200 * time.Millisecond, 4 << 20
)

// OneShotGCPercent is for a process that ends after one render. It saves CPU time, for memory that is soon free again.
const OneShotGCPercent = 400

// canBeChild keeps a program that forgot RunIfChild from starting itself without end.
var canBeChild atomic.Bool

// RunIfChild must be the first call in main and in TestMain. In a process that
// [Render] started it renders, and then exits; in any other it returns at once.
func RunIfChild() {
	if os.Getenv(childVariable) == "" {
		canBeChild.Store(true)
		return
	}
	pipe := bufio.NewWriterSize(os.Stdout, 64<<10)
	p := &parent{pipe: pipe, enc: gob.NewEncoder(pipe), orders: make(chan order)}
	os.Stdout = os.Stderr // A library's stray print must not reach the pipe.
	log.SetFlags(0)
	log.SetOutput(p)
	go p.listen(gob.NewDecoder(os.Stdin))

	req := (<-p.orders).Request
	// The parent has turned the collector off for the start.
	if req.Last {
		debug.SetGCPercent(OneShotGCPercent)
	} else {
		pacer.Start(100)
	}
	for first := true; p.work(*req, first) && !req.Last; first, req = false, p.next() {
		// What one job has left must not count against the next. The start leaves as much as a small job needs.
		if first || held() > maxIdleBytes {
			p.trim()
		}
	}
	os.Exit(0)
}

// parent is a child's end of the pipes.
type parent struct {
	pipe   *bufio.Writer
	enc    *gob.Encoder
	orders chan order
	memory build.Memory
	// trimmed is what the process held after the last trim.
	trimmed int64
}

func (p *parent) trim() {
	debug.FreeOSMemory()
	p.trimmed = held()
}

// next waits for another job. If none comes soon it frees memory, since the parent is about to need some for its deliveries.
func (p *parent) next() *request {
	select {
	case o := <-p.orders:
		return o.Request
	case <-time.After(restsAfter):
	}
	if held() > p.trimmed+spareBytes {
		p.trim()
	}
	return (<-p.orders).Request
}

// work does a job, and reports whether the process is fit for another.
func (p *parent) work(req request, first bool) bool {
	defer limitMemory(req.MemoryBytes)()
	builtin, before := openapi.GetSchemaVersion(), cpuTime()
	out, err := build.Run(req.Job, p.ask, &p.memory)
	// A custom schema stays for later builds, and adds to what earlier ones have loaded.
	custom := openapi.GetSchemaVersion() != builtin
	switch {
	case custom && !first:
		return false
	case err != nil:
		p.send(message{Failure: err.Error()}) // It may have been a panic, with a lock held.
		return false
	}
	// A failure that is left to the clusters may have been a panic too.
	fit := !custom && out.Failure == ""
	for _, object := range out.Objects {
		exitIfOrphaned(p.enc.Encode(message{Object: object}))
	}
	out.Objects = nil
	p.send(message{Output: &out, Ready: fit && !req.Last, Spent: cpuTime() - before})
	return fit
}

// listen reads even while no query is open, so that a busy child ends with its parent.
func (p *parent) listen(dec *gob.Decoder) {
	for {
		var o order
		exitIfOrphaned(dec.Decode(&o))
		p.orders <- o
	}
}

func (p *parent) ask(queries ...tree.Query) []tree.Answer {
	p.send(message{Queries: queries})
	return (<-p.orders).Answers
}

func (p *parent) send(m message) {
	exitIfOrphaned(errors.Join(p.enc.Encode(m), p.pipe.Flush()))
}

// Write takes the lines of the standard logger.
func (p *parent) Write(line []byte) (int, error) {
	p.send(message{Logged: cmp.Or(build.Redact(string(line)), "no reason given")})
	return len(line), nil
}

func exitIfOrphaned(pipeErr error) {
	if pipeErr != nil {
		os.Exit(exitOrphaned)
	}
}

// limitMemory ends the process once it holds more than limit bytes, until stop is called.
func limitMemory(limit int64) (stop func()) {
	// The soft limit has a render collect its garbage before the watchdog counts it.
	debug.SetMemoryLimit(limit / 4 * 3)
	debug.SetMaxStack(int(min(limit/4, 256<<20)))

	ticker, stopped := time.NewTicker(5*time.Millisecond), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			if held() > limit {
				os.Exit(exitMemory)
			}
		}
	}()
	return func() { close(stopped) }
}

// held returns how many bytes the process has taken from the system.
func held() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
