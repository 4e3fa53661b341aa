package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/nave-gitops/nave/cmd/nave/internal/signin"
	"github.com/nave-gitops/nave/cmd/nave/internal/ui"
)

type uiOptions struct {
	address              string
	allNamespaces, serve bool
	signIn               signin.Options
}

func newUICommand() *cobra.Command {
	var o uiOptions
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Show the fleet in a browser, and act on it",
		Long: `Serve the console to this machine, until Ctrl-C. It reads the hub and acts on it
with your credentials. The URL that it prints holds a token for this run, without
which every request is refused.

Without -n or -A it shows every namespace or, if you may not read them all,
Nave's own.

Filters apply as you type, and are kept in the address as sync, cluster, labels
and state. "/" goes to the cluster filter, and the arrow keys move in a table. The
page needs a browser of mid-2024 or later, and the ClusterRole nave-view.
Manifests, Events and logs also need nave-inspect.

--serve is the shared console, which "nave install --ui" installs. People sign in
by OIDC, and see and do only what the hub's RBAC lets them. It may listen on any
address, and speaks plain HTTP to a proxy that ends TLS.`,
		Example: `  nave ui
  nave ui -n team-a
  nave ui --context staging --address 127.0.0.1:0`,
		Args: arguments(0, 0),
	}
	con, shared := newConsole(cmd), signInFlags(&o.signIn)
	shared.Var((*webURL)(&o.signIn.URL), "url", "The `URL` at which people open the shared console")
	shared.StringVar(&o.signIn.SecretDir, "oidc-secret-dir", "", "A `FOLDER` that may have the files clientSecret and ca.crt")
	cmd.Flags().AddFlagSet(shared)
	cmd.Flags().StringVar(&o.address, "address", "127.0.0.1:6283", "`HOST:PORT` to listen on, which is loopback without --serve; port 0 picks a free one")
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "Show every namespace, and do not fall back to one")
	cmd.Flags().BoolVar(&o.serve, "serve", false, "Serve the shared console")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		namespaces := []string{"", con.flags.Namespace()}
		if o.allNamespaces {
			namespaces = namespaces[:1]
		} else if cmd.Flags().Changed("namespace") {
			namespaces = namespaces[1:]
		}
		if o.serve {
			return o.serveShared(cmd.Context(), con, namespaces)
		} else if name := firstGiven(shared); name != "" {
			return fmt.Errorf("--%s needs --serve", name)
		}
		return o.serveLocal(cmd, con, namespaces)
	}
	return cmd
}

func (o *uiOptions) serveLocal(cmd *cobra.Command, con *console, namespaces []string) error {
	listener, err := ui.Listen(cmd.Context(), o.address)
	if err != nil {
		return err
	}
	defer listener.Close()
	h, err := con.connect(cmd.Context())
	if err != nil {
		return err
	}
	flags, err := hubFlags(cmd.Flags(), con.flags.Context())
	if err != nil {
		return err
	}
	server := ui.NewServer(flags)
	local := ui.NewLocal(server, h.In(h.Namespace))
	url := local.URL(listener)
	con.out.Linef("The fleet is at %s until you press Ctrl-C.", url)
	if err := con.result(map[string]string{"url": url}); err != nil {
		return err
	}
	return runUI(cmd.Context(), listener, local, func(ctx context.Context) error { return server.Follow(ctx, h, namespaces) })
}

// runUI follows the hub and serves pages, until an interrupt ends it.
func runUI(ctx context.Context, listener net.Listener, pages http.Handler, follow func(context.Context) error) error {
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return follow(running) })
	group.Go(func() error { return ui.Serve(running, listener, pages) })
	if err := group.Wait(); !errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return nil
}

// hubFlags returns the flags that choose the hub, so that a command copied from a
// page acts on the same one. None of them is a credential.
func hubFlags(set *pflag.FlagSet, kubeContext string) (words []string, err error) {
	for _, name := range []string{"kubeconfig", "context", "server"} {
		value := set.Lookup(name).Value.String()
		if name == "context" {
			value = kubeContext // The current one may change while the page is open.
		}
		if value == "" {
			continue
		}
		if name == "kubeconfig" {
			if value, err = filepath.Abs(value); err != nil {
				return nil, err
			}
		}
		words = append(words, "--"+name, value)
	}
	return words, nil
}
