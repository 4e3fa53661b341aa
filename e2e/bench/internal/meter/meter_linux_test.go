package meter

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	held  = 64 << 20
	burnt = 200 * time.Millisecond
)

// TestMain also plays a controller and its worker. The worker uses memory and CPU
// and says so. It ends with a line of input, and the controller with the input's end.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "controller":
		worker := exec.CommandContext(context.Background(), os.Args[0], "worker")
		worker.Stdin, worker.Stdout = os.Stdin, os.Stdout
		fmt.Println("ended:", worker.Run())
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "worker":
		memory := bytes.Repeat([]byte{1}, held)
		for used := time.Duration(0); used < burnt; {
			used, _ = OwnCPU()
		}
		fmt.Println("worked")
		_, _ = fmt.Scanln()
		runtime.KeepAlive(memory)
	default:
		m.Run()
	}
}

func follow(t *testing.T, argument string) *Meter {
	t.Helper()
	m, err := Start(func(argv []string) bool { return slices.Contains(argv, argument) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

// startController returns its input, and a function that awaits its next line.
func startController(t *testing.T) (_ io.Writer, expect func(line string)) {
	t.Helper()
	controller := exec.CommandContext(context.WithoutCancel(t.Context()), os.Args[0], "controller")
	input, _ := controller.StdinPipe() // Start fails too.
	output, _ := controller.StdoutPipe()
	if err := controller.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { input.Close(); _ = controller.Wait() })
	lines := bufio.NewScanner(output)
	return input, func(line string) {
		if !lines.Scan() || lines.Text() != line {
			t.Fatalf("the controller said %q, not %q", lines.Text(), line)
		}
	}
}

func TestAWorkerCountsWhileItRunsAndAfterwards(t *testing.T) {
	ours, others := follow(t, "controller"), follow(t, "another")
	check := func(wantChildren int) {
		t.Helper()
		_, all, _ := ours.processes()
		children := len(all)
		if used, err := ours.CPU(); err != nil || used < burnt || children != wantChildren {
			t.Errorf("got %s of CPU and %d children, want %d: %v", used, children, wantChildren, err)
		}
	}
	input, expect := startController(t)
	expect("worked")
	check(1)
	err := wait.PollUntilContextTimeout(t.Context(), samplePeriod, time.Minute, true, func(context.Context) (bool, error) {
		return ours.PeakAnonymous() >= held && ours.Peak() > ours.PeakAnonymous(), nil
	})
	if err != nil {
		t.Errorf("the peak is %d, and %d without files", ours.Peak(), ours.PeakAnonymous())
	}
	fmt.Fprintln(input)
	expect("ended: <nil>")
	check(0)
	if used, err := others.CPU(); err != nil || used > 0 || others.Peak() > 0 {
		t.Errorf("a Meter of other processes has %s and %d bytes: %v", used, others.Peak(), err)
	}
}
