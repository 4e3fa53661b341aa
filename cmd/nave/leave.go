package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/join"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
)

// leaving is the output of `nave leave -o json`.
type leaving struct {
	Name string `json:"name"`
	*join.Removal
	// Done says that all the objects have been deleted.
	Done bool `json:"done"`
}

type leaveOptions struct {
	join.LeaveOptions
	yes   bool
	stdin io.Reader
}

func newLeaveCommand() *cobra.Command {
	var o leaveOptions
	cmd := &cobra.Command{
		Use:   "leave NAME",
		Short: "Revoke a cluster's tokens, and remove it from the hub",
		Long: `Undo nave join. On the spoke, this deletes Nave's ServiceAccount and its bindings,
which revokes every token. On the hub, it then deletes the SpokeCluster, its
Secrets and their Role. It shows all that first and, on a terminal, asks.

Workloads, the spoke's nave-system and its inventories stay, as does whatever
nave join did not make or another registration uses.

The spoke is reached with the credentials that the hub stores. If those are gone,
do not work from here or may not delete the account, use --spoke-context or
--spoke-kubeconfig. After a failure, run the command again.

A cluster with an agent needs no contact: deleting its SpokeCluster shuts the agent
out. With --spoke-context or --spoke-kubeconfig, the agent is removed too.`,
		Example: `  nave leave eu-1
  nave leave eu-1 --spoke-context eu-1 --yes
  nave leave demolished --hub-only`,
		Args: arguments(1, 1),
	}
	con := newConsole(cmd)
	flags := cmd.Flags()
	addSpokeFlags(flags, &o.Access)
	flags.BoolVar(&o.Local, "local", false, "The cluster is the hub itself; needed only if its SpokeCluster is gone")
	flags.BoolVar(&o.HubOnly, "hub-only", false, "Do not contact the spoke, and so revoke nothing")
	flags.BoolVarP(&o.yes, "yes", "y", false, "Do not ask")
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return con.complete(hub.SpokeCluster)(cmd, args, prefix)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if (o.SpokeKubeconfig != "" || o.SpokeContext != "") && (o.Local || o.HubOnly) {
			return errors.New("--spoke-context and --spoke-kubeconfig go with neither --local nor --hub-only")
		}
		if o.SpokeContext != "" && o.SpokeKubeconfig == "" {
			o.SpokeKubeconfig = con.flags.Kubeconfig()
		}
		o.Name, o.Warn, o.stdin = args[0], con.stderr.Warning, cmd.InOrStdin()
		return o.run(cmd.Context(), con)
	}
	return cmd
}

func (o *leaveOptions) run(ctx context.Context, con *console) error {
	h, err := con.connect(ctx)
	if err != nil {
		return err
	}
	removal, err := join.PlanLeave(ctx, h, o.LeaveOptions)
	if err != nil {
		return err
	}
	showDeletions(con.out, "the spoke", removal.Spoke)
	showDeletions(con.out, "the hub", removal.Hub)
	for _, note := range removal.Notes {
		con.stderr.Warning(note)
	}
	if len(removal.Spoke)+len(removal.Hub) == 0 {
		con.out.Linef("There is nothing of %s to delete.", o.Name)
		return con.result(leaving{o.Name, removal, true})
	}
	if len(removal.Settings) > 0 {
		con.out.Linef("A later join needs its labels and variables again: %s", strings.Join(removal.Settings, ", "))
	}
	con.out.Linef("Workloads and inventories stay as they are.")
	if err = o.confirm(ctx, con); err == nil {
		err = removal.Run(ctx)
	}
	for _, account := range removal.Revoked {
		con.out.Linef("Revoked every token of %s.", account)
	}
	if err == nil {
		con.out.Linef("Deleted these objects.")
	}
	return errors.Join(err, con.result(leaving{o.Name, removal, err == nil}))
}

func showDeletions(out *view.Printer, cluster string, objects []join.Object) {
	if len(objects) > 0 {
		out.Linef("To delete on %s:", cluster)
	}
	for _, object := range objects {
		out.Linef("  %s", object)
	}
}

// confirm asks only on a terminal. A script goes ahead, since no workload goes and a join undoes it.
func (o *leaveOptions) confirm(ctx context.Context, con *console) error {
	if o.yes || !view.IsTerminal(o.stdin) {
		return nil
	}
	return con.confirm(ctx, o.stdin, "Delete these objects?", "nothing was deleted", "--yes")
}
