package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// newTerminal returns the person's end and the program's end of a pseudo-terminal.
func newTerminal(t *testing.T) (person, program *os.File) {
	t.Helper()
	person, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { person.Close() })
	must(t, unix.IoctlSetPointerInt(int(person.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(int(person.Fd()), unix.TIOCGPTN)
	must(t, err)
	program, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", n), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { program.Close() })
	return person, program
}

func TestApproveAsksOnATerminal(t *testing.T) {
	ns := newHeldFleet(t)
	ask := func(answer string) *invocation {
		person, program := newTerminal(t)
		i := startReading(t, program, "approve", "shop", "-n", ns).awaitText("[y/N]")
		_, err := person.WriteString(answer)
		must(t, err)
		return i
	}

	ask("\n").fails(1, "nothing was approved")
	ask("").interrupt().fails(1, "interrupted")
	ask("y\n").succeeds("Approved")
	expectApproval(t, ns, "admin", "", "p1", "p2", "r1")
}

func TestAPushWhileApproveAsksIsNotApproved(t *testing.T) {
	ns, shop := newGatedFleet(t)
	person, program := newTerminal(t)
	i := startReading(t, program, "approve", "shop", "-n", ns).awaitText("Roll this release out? [y/N]")
	newRelease(t, shop, 3, commitC, "Slip past the review")
	deliver(t, shop, commitC, awaitingApproval)
	_, err := person.WriteString("y\n")
	must(t, err)

	i.succeeds("Approved release 2").warns("shop-3 has been released meanwhile")
	expectSpecs(t, ns, v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Author: "admin", Release: "shop-2", Wave: "production"})
}

func TestStatusWatchRedrawsATerminal(t *testing.T) {
	t.Setenv("TERM", "xterm")
	ns, shop := newGatedFleet(t)
	person, program := newTerminal(t)
	var screen output
	go io.Copy(&screen, person) //nolint:errcheck // It ends when the terminal closes.
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	code := make(chan int, 1)
	go func() { code <- execute(ctx, []string{"status", "shop", "-n", ns, "-w"}, program, program, program) }()
	shows := func(text string) {
		eventually(t, "a whole frame has "+text, func() bool {
			frames := strings.Split(screen.String(), "\x1b[H\x1b[J")
			return len(frames) > 1 && strings.Contains(frames[len(frames)-1], text) && strings.Contains(frames[len(frames)-1], "Open the shop")
		})
	}

	shows("AwaitingApproval")
	shop.Status.Rollout.Waves[1].State = v1alpha1.WaveOutsideWindow
	deliver(t, shop, commitB, progressing)
	shows("OutsideWindow")
	if interrupt(); <-code != 0 {
		t.Errorf("Ctrl-C is an error:\n%s", &screen)
	}
}

func TestTerminalHasColourUnlessToldNotTo(t *testing.T) {
	t.Setenv("TERM", "xterm")
	for noColor, want := range map[string]bool{"": true, "1": false} {
		t.Setenv("NO_COLOR", noColor)
		person, program := newTerminal(t)
		execute(t.Context(), []string{"nonsense"}, program, program, program)
		line, err := bufio.NewReader(person).ReadString('\n')
		must(t, err)
		if got := strings.Contains(line, "\x1b["); got != want {
			t.Errorf("with NO_COLOR=%q, got %q", noColor, line)
		}
	}
}
