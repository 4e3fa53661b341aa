package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int

	t       T
	command string
}

// Nave runs the CLI against the hub, as its administrator.
func (f *Fleet) Nave(args ...string) Result { return f.Hub.Nave(args...) }

// StartNave runs the CLI in the background, and returns a function that waits for it.
func (f *Fleet) StartNave(args ...string) (wait func() Result) {
	done := make(chan Result, 1)
	go func() { done <- f.Nave(args...) }()
	return func() Result { return <-done }
}

// Nave runs the CLI with this cluster's kubeconfig.
func (c *Cluster) Nave(args ...string) Result { return c.run("", binary(), args...) }

// Kubectl runs kubectl against the cluster, as its administrator.
func (c *Cluster) Kubectl(args ...string) Result { return c.KubectlWith("", args...) }

// KubectlWith is Kubectl with standard input, for `-f -`.
func (c *Cluster) KubectlWith(stdin string, args ...string) Result {
	return c.run(stdin, Kubectl(), args...)
}

// Kubectl returns the path of that program.
func Kubectl() string { return suite.provider.Kubectl() }

// Apply applies manifests with `kubectl apply`, which is client-side unless flags say otherwise.
func (c *Cluster) Apply(manifests string, flags ...string) {
	c.f.t.Helper()
	c.KubectlWith(manifests, append([]string{"apply", "-f", "-"}, flags...)...).OK()
}

// Nave runs the CLI against the hub, in the repository's clone.
func (s *Source) Nave(args ...string) Result {
	return s.f.Hub.run("", "sh", append([]string{"-c", `cd "$0" && exec "$@"`, s.Repo.Dir(), binary()}, args...)...)
}

func (c *Cluster) run(stdin, program string, args ...string) Result {
	ctx, cancel := context.WithTimeout(c.f.t.Context(), 2*c.f.Patience)
	if c.f.t.Context().Err() != nil { // In a cleanup.
		cancel()
		ctx, cancel = context.WithTimeout(c.f.ctx, c.f.Patience)
	}
	defer cancel()
	result := run(ctx, c.KubeconfigPath(), stdin, program, args...)
	result.t = c.f.t
	return result
}

// Run runs a program that needs no cluster.
func Run(t T, program string, args ...string) Result {
	result := run(t.Context(), os.DevNull, "", program, args...)
	result.t = t
	return result
}

func run(ctx context.Context, kubeconfig, stdin, program string, args ...string) Result {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+filepath.Join(suite.dir, "cache"), "KUBERC=off")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() < 0 {
		fmt.Fprintln(&stderr, errors.Join(err, ctx.Err()))
	}
	return Result{
		Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode(),
		command: filepath.Base(program) + " " + strings.Join(args, " "),
	}
}

func (r Result) String() string {
	return fmt.Sprintf("`%s` exited with %d and printed:\n%s%s", r.command, r.Code, r.Stdout, r.Stderr)
}

// OK checks that the command succeeded, and printed the words on either stream.
func (r Result) OK(words ...string) Result {
	r.t.Helper()
	return r.Exits(0, words...)
}

// Exits checks the exit code, and that the command printed the words on either stream.
func (r Result) Exits(code int, words ...string) Result {
	r.t.Helper()
	if r.Code != code || !containsAll(r.Stdout+r.Stderr, words) {
		r.t.Fatalf("want exit code %d and the words %q, but %s", code, words, r)
	}
	return r
}

// JSON decodes standard output.
func (r Result) JSON(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		r.t.Fatalf("%v: %s", err, r)
	}
}
