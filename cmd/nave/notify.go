package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// notifierTest is the output of `nave notify test -o json`.
type notifierTest struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Sent      bool   `json:"sent"`
	Failure   string `json:"failure,omitempty"`
}

func newNotifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "notify", Short: "Work with Notifiers", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newNotifyTestCommand())
	return cmd
}

func newNotifyTestCommand() *cobra.Command {
	timeout := time.Minute
	cmd := &cobra.Command{
		Use:   "test NAME",
		Short: "Send a sample message through a Notifier",
		Long: `Have the controller send a sample through a Notifier, and say whether the receiver
has taken it. That tries the Secret, the Tenant's hosts and the network from the hub.

The exit code is 1 if the sample has not arrived.`,
		Example: "  nave notify test chat",
		Args:    arguments(1, 1),
	}
	con := newConsole(cmd)
	cmd.Flags().Var((*period)(&timeout), "timeout", "How long to wait for the controller")
	cmd.ValidArgsFunction = con.complete(hub.Notifier)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
		defer cancel()
		return testNotifier(ctx, con, args[0])
	}
	return cmd
}

func testNotifier(ctx context.Context, con *console, name string) error {
	h, err := con.connect(ctx)
	if err != nil {
		return err
	}
	n, request := &v1alpha1.Notifier{}, time.Now().UTC().Format(time.RFC3339Nano)
	if err := h.Get(ctx, name, n); err != nil {
		return err
	}
	if err := h.Patch(ctx, n, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, v1alpha1.TestAnnotation, request)); err != nil {
		return err
	}
	n, err = hub.Await(ctx, h, n, func(n *v1alpha1.Notifier) bool { return n.Status.Test != nil && n.Status.Test.Request == request })
	switch pause := n.Status.RetryAfter; {
	case errors.Is(err, context.DeadlineExceeded) && pause != nil:
		return fmt.Errorf("the receiver wants no message until %s; the sample goes out then", pause.UTC().Format(time.RFC3339))
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("timed out: the controller has not acted on Notifier %s; is it running?", name)
	case err != nil:
		return err
	}
	result := notifierTest{Namespace: n.Namespace, Name: name, Failure: n.Status.Test.Failure, Sent: n.Status.Test.Failure == ""}
	if !result.Sent {
		con.out.Next(reasons.NextStep(reasons.Notifier, fleet.Judge(n.Generation, n.Status.CommonStatus).Reason))
		return errors.Join(fmt.Errorf("the sample has not arrived: %s", result.Failure), con.result(result))
	}
	con.out.Linef("The receiver of Notifier %s has taken a sample.", name)
	return con.result(result)
}
