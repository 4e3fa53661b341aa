package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A command is a run of a program to its end.
type command struct {
	dir  string
	argv []string
	// exit is the status that it must end with.
	exit int
}

// cost returns the median of some runs. The CPU includes the program's children.
func (c command) cost(ctx context.Context, runs int) (cost, error) {
	return median(runs, func() (cost, error) {
		var stderr strings.Builder
		cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
		cmd.Dir, cmd.Stderr = c.dir, &stderr
		began := time.Now()
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != c.exit {
			return cost{}, errors.Join(fmt.Errorf("%q has not ended with the status %d: %s", c.argv, c.exit, &stderr), err)
		}
		return cost{took: time.Since(began), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
	})
}

// writeFiles returns a new folder with some files.
func (b *bench) writeFiles(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "files-")
	for name, text := range files {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600))
	}
	return dir, err
}
