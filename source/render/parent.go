package render

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/nave-gitops/nave/source/render/internal/build"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// A request is a job for a child.
type request struct {
	Job         build.Job
	MemoryBytes int64
	// Last says that no other job follows.
	Last bool
}

// An order is what a child reads: a request, and after it the answers to its queries.
type order struct {
	Request *request
	Answers []tree.Answer
}

// A message is what a child writes. One of the first five fields is set.
type message struct {
	Queries []tree.Query
	// Object is one of the Output that follows. Together they would need a buffer as large at both ends.
	Object  []byte
	Logged  string // the reason, should the child now end in log.Fatal
	Failure string
	Output  *build.Output
	// Ready comes with an outcome, if the child can take another job.
	Ready bool
	// Spent comes with an Output: the CPU time of the job.
	Spent time.Duration
}

// An answerer answers a child's queries.
type answerer interface {
	answer(context.Context, tree.Query) (tree.Answer, error)
	// forget is called before the job starts over in another child.
	forget()
}

// errTainted ends a job whose outcome may owe something to the child's earlier ones.
var errTainted = errors.New("the job needs a new process")

// A child is the parent's end of a render process.
type child struct {
	cmd    *exec.Cmd
	stdin  io.Closer
	enc    *gob.Encoder
	dec    *gob.Decoder
	stderr overflowDetector
	// ready is true once it has done a job, and while it can take another.
	ready bool
	// spent is the CPU time of its last job.
	spent time.Duration
}

func startChild(ctx context.Context) (*child, error) {
	if !canBeChild.Load() {
		return nil, errors.New("this program does not call render.RunIfChild")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{cmd: exec.CommandContext(context.WithoutCancel(ctx), self)}
	// With no PATH, kustomize finds neither git nor helm. Collecting garbage would double the CPU time of its start.
	c.cmd.Env = []string{childVariable + "=1", "GOGC=off", "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	// On a large node it would otherwise take every core, and starve the renewal of the Lease.
	c.cmd.Env = append(c.cmd.Env, "GOMAXPROCS="+strconv.Itoa(runtime.GOMAXPROCS(0)))
	c.cmd.Stderr = &c.stderr
	stdin, err := c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the render process: %w", err)
	}
	c.stdin, c.enc, c.dec = stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return c, nil
}

// stop ends the process, and returns how it ended.
func (c *child) stop() error {
	c.stdin.Close()
	return c.cmd.Wait()
}

// run has the child do a job. Afterwards the child is ready or has ended.
func (c *child) run(ctx context.Context, files answerer, req request) (*build.Output, error) {
	spare := context.AfterFunc(ctx, func() { _ = c.cmd.Process.Kill() }) // It fails only if the child has ended.
	last, err := c.serve(ctx, files, req)
	used := c.ready
	c.spent = last.Spent
	var ended error
	if c.ready = spare() && last.Ready; !c.ready {
		ended = c.stop()
	}

	name := tree.Label(req.Job.Path)
	switch code := c.cmd.ProcessState.ExitCode(); {
	case last.Output != nil:
		return last.Output, nil
	case last.Failure != "":
		return nil, newError(last.Failure)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case used:
		return nil, errTainted
	case code == exitMemory || c.stderr.overflowed:
		return nil, newError(fmt.Sprintf("%s: the render needs more than %s of memory (--max-render-memory)",
			name, tree.Size(req.MemoryBytes)))
	case code == exitLogFatal && last.Logged != "":
		return nil, newError(name + ": kustomize gave up: " + last.Logged)
	case ended != nil:
		return nil, fmt.Errorf("the render process ended early: %w", ended)
	}
	return nil, errors.New("the render process ended without a result")
}

// serve answers queries until the child is done or gone, and returns the last of
// its other messages. It fails only if the tree does: why a pipe broke is told
// by the child's exit status.
func (c *child) serve(ctx context.Context, files answerer, req request) (message, error) {
	var last message
	var objects [][]byte
	for open := c.enc.Encode(order{Request: &req}) == nil; open; {
		var m message
		switch open = c.dec.Decode(&m) == nil; {
		case !open:
		case m.Queries != nil:
			answers, err := answerSome(ctx, files, m.Queries)
			if err != nil {
				return message{}, err
			}
			open = c.enc.Encode(order{Answers: answers}) == nil
		case m.Object != nil:
			objects = append(objects, m.Object)
		default:
			last, open = m, m.Logged != ""
		}
	}
	if last.Output != nil {
		last.Output.Objects = objects
	}
	return last, nil
}

// answerSome answers queries until the answers are large. The child asks again for the others, if it gets that far.
func answerSome(ctx context.Context, files answerer, queries []tree.Query) (answers []tree.Answer, _ error) {
	const enough = 256 << 10
	for size := 0; size < enough && len(answers) < len(queries); {
		a, err := files.answer(ctx, queries[len(answers)])
		if err != nil {
			return nil, err
		}
		answers, size = append(answers, a), size+len(a.Data)
	}
	return answers, nil
}

// An overflowDetector takes a child's standard error, which can quote manifests,
// and keeps only whether the Go runtime reported a stack overflow.
type overflowDetector struct {
	tail       []byte
	overflowed bool
}

func (d *overflowDetector) Write(p []byte) (int, error) {
	const report = "\nfatal error: stack overflow"
	d.tail = append(d.tail, p...)
	d.overflowed = d.overflowed || bytes.Contains(d.tail, []byte(report))
	d.tail = d.tail[max(0, len(d.tail)-len(report)):]
	return len(p), nil
}
