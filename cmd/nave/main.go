// Nave keeps many Kubernetes clusters equal to Git. This binary is both the
// controller and the command line for the people who operate it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/nave-gitops/nave/cmd/nave/internal/await"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
	"github.com/nave-gitops/nave/source/render"
)

const (
	exitFailure = 1
	exitTimeout = 2

	// These are kubectl diff's.
	exitDiffers     = 1
	exitDiffFailure = 2
)

func main() {
	render.RunIfChild()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for an orderly end. The second ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "nave",
		Short: "Keep many Kubernetes clusters equal to Git",
		Long: `Nave keeps many Kubernetes clusters equal to Git. One controller on a hub
cluster fetches, renders and delivers; these commands talk to that hub.`,
		Example: `  nave install --image registry.example.com/nave:v1
  nave join eu-1 --spoke-context eu-1 --label env=prod
  nave wait --revision "$(git rev-parse HEAD)"
  nave status shop`,
		Version:                    currentBuild().Version,
		SilenceErrors:              true,
		SilenceUsage:               true,
		DisableSuggestions:         true, // They take several lines; execute makes its own.
		SuggestionsMinimumDistance: 2,
	}
	root.AddCommand(
		newAgentCommand(),
		newApproveCommand(),
		newConnectionTopic(),
		newDeleteCommand(),
		newDiffCommand(),
		newHistoryCommand(),
		newImportCommand(),
		newInstallCommand(),
		newJoinCommand(),
		newLeaveCommand(),
		newNotifyCommand(),
		newReconcileCommand(),
		newRenderCommand(),
		newResumeCommand(),
		newRollbackCommand(),
		newRunCommand(),
		newStatusCommand(),
		newSuspendCommand(),
		newUICommand(),
		newVersionCommand(),
		newWaitCommand(),
	)
	return root
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDiffers):
		return exitDiffers
	case errors.Is(ctx.Err(), context.Canceled):
		err = errors.New("interrupted")
	case cmd == root && len(args) > 0:
		if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
			err = fmt.Errorf("%w; did you mean %q?", err, similar[0])
		}
	}
	view.NewPrinter(stderr).Error(err)
	switch {
	case errors.Is(err, await.ErrTimeout):
		return exitTimeout
	case cmd.Name() == "diff":
		return exitDiffFailure
	}
	return exitFailure
}
