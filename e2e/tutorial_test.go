package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```")
	// variesByRun matches hashes, ports, versions of Kubernetes and ages.
	variesByRun = regexp.MustCompile(`\b[0-9a-f]{7}\b|127\.0\.0\.1:\d+|\bv1\.\d+\.\d+|\b(\d+[ms])+\b`)
	// onlyReads matches the commands that may be repeated until the fleet has got that far.
	onlyReads = regexp.MustCompile(`^nave status|^kubectl .* get `)
)

// A tutorialStep is a command with the output that the manual shows for it.
type tutorialStep struct{ command, output string }

func tutorialSteps(section string) (steps []tutorialStep) {
	for _, block := range consoleBlock.FindAllStringSubmatch(section, -1) {
		for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, output, _ := strings.Cut(step, "\n")
			steps = append(steps, tutorialStep{command, output})
		}
	}
	return steps
}

// exitCode is 1 after an error, for a preview that shows changes, and for a question that nobody can answer.
func (s tutorialStep) exitCode() int {
	if strings.Contains(s.output, "error: ") || s.command == "nave diff" || s.command == "nave approve shop" {
		return 1
	}
	return 0
}

// shows reports whether got is the step's output, in which "..." stands for any text.
func (s tutorialStep) shows(got string) bool {
	steady := func(text string) string {
		return strings.Join(strings.Fields(variesByRun.ReplaceAllString(text, "X")), " ")
	}
	parts := strings.Split(s.output, "...")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(steady(part))
	}
	return regexp.MustCompile("^" + strings.Join(parts, ".*") + "$").MatchString(steady(got))
}

// A learner types into a shell that has no Git identity and no kubeconfig.
type learner struct {
	t    *testing.T
	home string
	// profile holds the commands that set the shell up.
	profile string
}

func (l learner) try(step tutorialStep) error {
	ctx, cancel := context.WithTimeout(l.t.Context(), 3*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", l.profile+" && "+step.command)
	shell.Dir, shell.WaitDelay = l.home, time.Second
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE"), "HOME=" + l.home, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := shell.CombinedOutput()
	if shell.ProcessState.ExitCode() != step.exitCode() || !step.shows(string(out)) {
		return fmt.Errorf("%s (error: %w) printed:\n%s\nThe manual shows:\n%s", step.command, err, out, step.output)
	}
	return nil
}

func (l learner) follow(steps ...tutorialStep) {
	l.t.Helper()
	if len(steps) == 0 {
		l.t.Fatal("found no commands to follow")
	}
	for _, step := range steps {
		if onlyReads.MatchString(step.command) {
			harness.Eventually(l.t, func() error { return l.try(step) })
		} else if err := l.try(step); err != nil {
			l.t.Fatal(err)
		}
	}
}
