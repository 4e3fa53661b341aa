package provider

import (
	"context"
	"errors"
	"os"

	"github.com/nave-gitops/nave/e2e/local"
)

type localLauncher struct{ nave, kubeconfig, log, credential string }

func (c *localLauncher) Launch(_ context.Context, flags []string) (Process, error) {
	return c.launch("run", flags)
}

func (c *localLauncher) launch(command string, flags []string) (Process, error) {
	process, err := local.StartProcess(c.nave, append([]string{command, "--kubeconfig=" + c.kubeconfig}, flags...), nil, c.log)
	if err != nil {
		return nil, err
	}
	return process, nil
}

func (c *localLauncher) Sent(r Request) bool { return r.Credential == c.credential }

func (c *localLauncher) Log() (string, error) {
	text, err := os.ReadFile(c.log)
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}
