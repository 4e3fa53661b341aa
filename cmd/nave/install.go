package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nave-gitops/nave/cmd/nave/internal/install"
	"github.com/nave-gitops/nave/cmd/nave/internal/signin"
)

// installed is the output of `nave install -o json`.
type installed struct {
	Namespace string   `json:"namespace"`
	Image     string   `json:"image"`
	Objects   int      `json:"objects"`
	Kept      []string `json:"kept,omitempty"`
	// Ready is absent without --wait.
	Ready *bool `json:"ready,omitempty"`
}

type installOptions struct {
	install.Options
	consoleURL   string
	export, wait bool
	timeout      time.Duration
}

func newInstallCommand() *cobra.Command {
	o := installOptions{Options: install.Options{Published: image, CheckConsole: checkConsoleFlags}, timeout: 5 * time.Minute}
	cmd := &cobra.Command{
		Use:   "install [-- FLAG...]",
		Short: "Install or upgrade Nave on the hub",
		Long: `Apply Nave's CRDs, its roles and the controller's Deployment to the hub, as
"kubectl apply -k config" would. From Kubernetes 1.36 it also applies config/authors.
-n is the namespace that Nave gets.

A released binary installs the image of its release. Any other needs --image, or
the image of "make image" loaded into the hub's nodes.

Run it again to upgrade. An image that you chose stays unless --image is given,
and so do the controller's flags: those of "nave run" after "--", and those that
were added to the Deployment. A flag that is given again replaces its old values.

--ui also installs the shared console, with the flags for signing in. An upgrade
keeps both. A client's secret goes into the Secret nave-ui, as clientSecret.`,
		Example: `  nave install --image registry.example.com/nave:v1 --wait
  nave install -- --gateway-bind-address=:8443
  nave install --ui https://nave.example.com --oidc-issuer https://id.example.com --oidc-client-id nave
  nave install --export > nave.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return arguments(0, 0)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	con := newConsole(cmd)
	flags := cmd.Flags()
	flags.Var((*nonEmpty)(&o.Image), "image", "The controller's image (default: the one you chose before, or else the release's, or nave:dev)")
	flags.Int64Var(&o.Replicas, "replicas", 0, "How many replicas to run; one leads (default: as asked for before, or 2)")
	flags.BoolVar(&o.export, "export", false, "Print the objects instead of applying them; needs no cluster")
	flags.BoolVar(&o.wait, "wait", false, "Wait until every replica is ready")
	flags.Var((*period)(&o.timeout), "timeout", "How long to take at most")
	flags.Var((*webURL)(&o.consoleURL), "ui", "Install the shared console, which people will open at this `URL`")
	signIn := signInFlags(&signin.Options{})
	flags.AddFlagSet(signIn)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if o.Flags, err = controllerFlags(args); err != nil {
			return err
		}
		o.askForConsole(signIn)
		if o.export && o.wait {
			return errors.New("--wait does not go with --export")
		}
		if flags.Changed("replicas") && o.Replicas == 0 {
			return errors.New("--replicas must be at least 1; to stop Nave, scale its Deployment with kubectl")
		}
		o.Namespace = con.flags.Namespace()
		manifests, err := install.Build(cmd.Context(), o.Options)
		if err != nil {
			return err
		}
		if !o.export {
			return o.apply(cmd.Context(), con, manifests)
		}
		if err := manifests.AddConsole(cmd.Context()); err != nil {
			return err
		}
		return con.export(manifests.Objects)
	}
	return cmd
}

// askForConsole passes on the console's flags that were given, and tells the controller where its messages should link to.
func (o *installOptions) askForConsole(signIn *pflag.FlagSet) {
	if o.consoleURL != "" {
		o.ConsoleFlags, o.Flags = []string{"--url=" + o.consoleURL}, append([]string{"--console-url=" + o.consoleURL}, o.Flags...)
	}
	signIn.VisitAll(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if list, is := flag.Value.(pflag.SliceValue); is {
			value = strings.Join(list.GetSlice(), ",")
		}
		if flag.Changed {
			o.ConsoleFlags = append(o.ConsoleFlags, "--"+flag.Name+"="+value)
		}
	})
}

// checkConsoleFlags checks flags as `nave ui --serve` would, so that a slip starts no Pod.
func checkConsoleFlags(args []string) error {
	var opts signin.Options
	flags := signInFlags(&opts)
	flags.StringVar(&opts.URL, "url", "", "")
	flags.ParseErrorsAllowlist.UnknownFlags = true // Somebody may have added others to the Deployment.
	if err := flags.Parse(args); err != nil {
		return err
	} else if opts.URL == "" {
		return errors.New("the flags for signing in need --ui")
	}
	return opts.Validate()
}

// controllerFlags checks flags as `nave run` would, so that a slip starts no Pod. It spells each as --NAME=VALUE.
func controllerFlags(args []string) (spelt []string, _ error) {
	flags := newRunCommand().Flags()
	flags.SetOutput(io.Discard)
	err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		if flag.Name == "namespace" || flag.Name == "kubeconfig" || flag.Name == "shard" {
			return fmt.Errorf("--%s does not suit the controller that this installs", flag.Name)
		}
		spelt = append(spelt, "--"+flag.Name+"="+value)
		return flags.Set(flag.Name, value)
	})
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("%q is no flag", flags.Arg(0))
	}
	if err != nil {
		return nil, fmt.Errorf("after --, which passes flags to `nave run`: %w", err)
	}
	return spelt, nil
}

func (o *installOptions) apply(ctx context.Context, con *console, m *install.Manifests) error {
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	config, err := con.flags.Config(con.stderr.Warning)
	if err != nil {
		return err
	}
	installer, err := install.New(config)
	if err != nil {
		return err
	}
	kept, err := installer.Apply(ctx, m)
	if err != nil {
		return err
	}
	result := installed{Namespace: o.Namespace, Image: m.Image(), Objects: len(m.Objects), Kept: kept}
	con.out.Linef("Installed Nave in namespace %s at %s, with image %s.", o.Namespace, config.Host, result.Image)
	if len(kept) > 0 {
		con.out.Linef("Kept from the earlier installation: %s", strings.Join(kept, " "))
	}
	if o.consoleURL != "" {
		con.out.Linef("Route %s to the Service nave-ui, and let the provider redirect to %[1]s%s.", o.consoleURL, signin.CallbackPath)
	}
	switch {
	case o.Image != "":
	case o.Published != "" && result.Image != o.Published:
		con.stderr.Warning("the controller stays at " + result.Image + ", and this release's is " + o.Published + "; to upgrade it, pass --image")
	case m.Unpublished():
		con.stderr.Warning("no registry serves " + result.Image + "; load that of `make image` into the hub's nodes, or run `make push` and pass --image")
	}
	if o.wait {
		err = installer.Wait(ctx, m)
		if result.Ready = new(err == nil); err == nil {
			con.out.Linef("The controller is ready. Add a cluster with `nave join`.")
		}
	}
	return errors.Join(err, con.result(result))
}
