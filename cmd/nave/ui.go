package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/nave-gitops/nave/cmd/nave/internal/ui"
)

func newUICommand() *cobra.Command {
	var (
		address       string
		allNamespaces bool
	)
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Show the fleet in a browser, live",
		Long: `Serve a read-only view of the fleet to this machine, until Ctrl-C. It reads the
hub with your credentials, and shows what "nave status" would. The URL that it
prints holds a token for this run, without which every request is refused.

Without -n or -A it shows every namespace or, if you may not read them all,
Nave's own.

Filters apply as you type, and are kept in the address as sync, cluster, labels
and state. "/" goes to the cluster filter, and the arrow keys move in a table. The
page needs a browser of mid-2024 or later, and the ClusterRole nave-view.`,
		Example: `  nave ui
  nave ui -n team-a
  nave ui --context staging --address 127.0.0.1:0`,
		Args: arguments(0, 0),
	}
	con := newConsole(cmd)
	cmd.Flags().StringVar(&address, "address", "127.0.0.1:6283", "Loopback `HOST:PORT` to listen on; port 0 picks a free one")
	cmd.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "Show every namespace, and do not fall back to one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listener, err := ui.Listen(cmd.Context(), address)
		if err != nil {
			return err
		}
		defer listener.Close()
		h, err := con.connect(cmd.Context())
		if err != nil {
			return err
		}
		namespaces := []string{"", h.Namespace}
		if allNamespaces {
			namespaces = []string{""}
		} else if cmd.Flags().Changed("namespace") {
			namespaces = []string{h.Namespace}
		}
		flags, err := hubFlags(cmd.Flags(), con.flags.Context())
		if err != nil {
			return err
		}
		server := ui.NewServer(flags)
		url := server.URL(listener)
		con.out.Linef("The fleet is at %s until you press Ctrl-C.", url)
		if err := con.result(map[string]string{"url": url}); err != nil {
			return err
		}

		group, ctx := errgroup.WithContext(cmd.Context())
		group.Go(func() error { return server.Follow(ctx, h, namespaces) })
		group.Go(func() error { return server.Serve(ctx, listener) })
		if err := group.Wait(); !errors.Is(cmd.Context().Err(), context.Canceled) {
			return err
		}
		return nil // An interrupt is how it ends.
	}
	return cmd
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
