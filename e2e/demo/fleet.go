package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nave-gitops/nave/e2e/internal/provider"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

const hub = "hub"

// edge is the last spoke, which only dials out.
const edge = "us-1"

var spokes = []struct{ name, env, region string }{
	{"dev-1", "dev", "eu-north"},
	{"eu-1", "prod", "eu-west"},
	{edge, "prod", "us-east"},
}

// exampleURL stands in the example's GitSource, which the demo also gives a webhook.
const (
	exampleURL = "https://git.example.com/team/fleet.git"
	withHook   = "%s\n  interval: 1h # The webhook brings each push.\n  webhookSecretRef: {name: webhook}"
	hookSecret = "{apiVersion: v1, kind: Secret, metadata: {name: webhook}, stringData: {token: %q}}"
)

// startClusters returns the hub, then the spokes.
func startClusters(ctx context.Context, p provider.Provider) ([]provider.Cluster, error) {
	names := []string{hub}
	for _, spoke := range spokes {
		names = append(names, spoke.name)
	}
	clusters := make([]provider.Cluster, len(names))
	starts, ctx := errgroup.WithContext(ctx)
	for i, name := range names {
		starts.Go(func() (err error) {
			clusters[i], err = p.NewCluster(ctx, name, name != hub)
			return err
		})
	}
	return clusters, starts.Wait()
}

// join leaves it to the caller to play the kubelet for the agent of edge.
func (d *demo) join(ctx context.Context) error {
	for _, s := range spokes {
		args := []string{"join", s.name, "--spoke-context", s.name, "--label", "env=" + s.env, "--var", "region=" + s.region}
		if s.name == edge {
			args = append(args, "--agent", "--gateway", d.gateway, "--wait=false")
		}
		if err := d.exec(ctx, "", "nave", args...); err != nil {
			return err
		}
	}
	return d.exec(ctx, "", "nave", "join", hub, "--local", "--label", "role=hub")
}

// deliver commits the example, clones it for the user and waits until it is on
// every spoke. It returns the repository's address.
func (d *demo) deliver(ctx context.Context, server *gitserver.Server, hook webhook) (url string, _ error) {
	repo, err := server.Create(ctx, "fleet")
	if err != nil {
		return "", err
	}
	const sourceFile = "hub/source.yaml"
	source, err := os.ReadFile(filepath.Join(d.example, sourceFile))
	if err := errors.Join(err, os.CopyFS(repo.Dir(), os.DirFS(d.example))); err != nil {
		return "", err
	}
	own := strings.Replace(string(source), exampleURL, fmt.Sprintf(withHook, repo.URL()), 1)
	revision, err := repo.Push(ctx, "Open the shop", map[string]string{sourceFile: own})
	if err != nil {
		return "", err
	}
	// The clone works for a user with no identity, with a signing key or behind a proxy.
	_, err = repo.Git(ctx, "clone", "-c", "user.name=Demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgSign=false", "-c", "http.proxy=",
		repo.URL(), d.path("fleet"))
	if err != nil {
		return "", err
	}
	if err := d.exec(ctx, fmt.Sprintf(hookSecret, hook.token), "kubectl", "apply", "-f", "-", "-R", "-f", d.path("fleet", "hub")); err != nil {
		return "", err
	}
	return repo.URL(), d.exec(ctx, "", "nave", "wait", "hub", "platform", "shop", "--revision", revision)
}

// exec runs nave or kubectl as the user would, and shows its output only if it fails.
func (d *demo) exec(ctx context.Context, stdin, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, d.path("bin", program), args...)
	cmd.Env, cmd.Stdin = append(os.Environ(), d.kubeEnv()...), strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, out)
	}
	return nil
}
