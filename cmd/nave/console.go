package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
)

// console is what the commands that talk to a hub share: the connection flags,
// -o, and the places to print.
type console struct {
	flags  *hub.Flags
	output *choice

	// out takes text for people. With -o json it is standard error, so that
	// standard output holds one JSON document and nothing else.
	out    *view.Printer
	stderr *view.Printer
	stdout io.Writer
}

func newConsole(cmd *cobra.Command) *console {
	c := &console{flags: hub.NewFlags(), output: addOutput(cmd)}
	c.flags.AddTo(cmd.Flags())
	cmd.SetUsageTemplate(cmd.UsageTemplate() + "\nkubectl's other connection flags work too: see \"nave help connection\".\n")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		c.stdout, c.stderr = cmd.OutOrStdout(), view.NewPrinter(cmd.ErrOrStderr())
		c.out = view.NewPrinter(c.stdout)
		if c.json() {
			c.out = c.stderr
		}
		cmd.SetContext(quiet(cmd.Context()))
	}
	return c
}

func addOutput(cmd *cobra.Command) *choice {
	return addChoice(cmd, "output", "o", "Output format", "text", "json")
}

// quiet discards client-go's log, which repeats the errors that it returns.
func quiet(ctx context.Context) context.Context {
	return klog.NewContext(ctx, klog.Logger{})
}

func (c *console) connect(ctx context.Context) (*hub.Client, error) {
	return c.flags.Connect(ctx, c.stderr.Warning)
}

func (c *console) actor(h *hub.Client) fleet.Actor {
	return fleet.Actor{Hub: h, Warn: c.stderr.Warning}
}

func (c *console) warnOfOutage(outage error) { c.stderr.Warning(hub.DescribeOutage(outage)) }

// confirm asks a question on the terminal, and fails unless the answer is yes. Refusal
// says what has then not happened, and flags what to pass where there is no terminal.
func (c *console) confirm(ctx context.Context, stdin io.Reader, question, refusal, flags string) error {
	if !view.IsTerminal(stdin) {
		return errors.New(refusal + ": there is no terminal to ask on, so pass " + flags)
	}
	c.stderr.Prompt(question + " [y/N]")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(stdin).ReadString('\n') // An error leaves no "yes".
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case word := <-answer:
		if word != "y" && word != "yes" {
			return errors.New(refusal)
		}
		return nil
	}
}

func (c *console) json() bool { return c.output.value == "json" }

// result prints the command's JSON document, if one was asked for.
func (c *console) result(document any) error {
	if !c.json() {
		return nil
	}
	return view.JSON(c.stdout, document)
}

// export prints objects for kubectl: as YAML or, with -o json, as a List.
func (c *console) export(objects []*unstructured.Unstructured) error {
	if c.json() {
		return writeList(c.stdout, objects)
	}
	return writeYAML(c.stdout, objects)
}

func newConnectionTopic() *cobra.Command {
	return &cobra.Command{
		Use:   "connection",
		Short: "The flags that address the hub",
		Long: `Commands find the hub as kubectl does: by --kubeconfig, $KUBECONFIG or
~/.kube/config. Two things differ. Without -n the namespace is nave-system,
whatever the context says. And --cluster names a SpokeCluster, never an entry
of the kubeconfig.

` + hub.FlagUsages(),
	}
}
