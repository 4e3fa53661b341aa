package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// completionTimeout keeps a hub that does not answer from freezing the shell.
const completionTimeout = 5 * time.Second

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // The flag was not declared.
	}
}

// complete offers the names of the hub's objects of one kind.
func (c *console) complete(kind hub.Kind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names, err := c.names(cmd.Context(), kind)
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeSyncs offers Syncs, each once, for a command's first n arguments.
func (c *console) completeSyncs(n int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= n {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		names, directive := c.complete(hub.Sync)(cmd, args, prefix)
		return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(args, name) }), directive
	}
}

func (c *console) names(ctx context.Context, kind hub.Kind) ([]string, error) {
	ctx, cancel := context.WithTimeout(quiet(ctx), completionTimeout)
	defer cancel()
	h, err := c.flags.Connect(ctx, func(string) {})
	if err != nil {
		return nil, err
	}
	return h.Names(ctx, kind)
}

// completeOfSync offers what the Sync in the first argument has.
func (c *console) completeOfSync(candidates func(*fleet.Snapshot) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		snapshot, err := c.snapshot(cmd.Context(), args[0])
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		words := slices.DeleteFunc(candidates(snapshot), func(word string) bool { return !strings.HasPrefix(word, prefix) })
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func (c *console) snapshot(ctx context.Context, sync string) (*fleet.Snapshot, error) {
	ctx, cancel := context.WithTimeout(quiet(ctx), completionTimeout)
	defer cancel()
	h, err := c.flags.Connect(ctx, func(string) {})
	if err != nil {
		return nil, err
	}
	return fleet.Read(ctx, h, fleet.Scope{Namespace: h.Namespace, Sync: sync})
}

// addCluster adds the flag --cluster.
func (c *console) addCluster(cmd *cobra.Command, name *string, usage string) {
	cmd.Flags().Var((*nonEmpty)(name), "cluster", usage)
	completeFlag(cmd, "cluster", c.complete(hub.SpokeCluster))
}
