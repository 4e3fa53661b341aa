package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/cmd/nave/internal/signin"
	"github.com/nave-gitops/nave/cmd/nave/internal/ui"
)

// signInFlags returns the flags that `nave ui --serve` has, and that `nave install` passes on to it.
func signInFlags(opts *signin.Options) *pflag.FlagSet {
	flags := pflag.NewFlagSet("sign-in", pflag.ContinueOnError)
	opts.SessionDuration, opts.UsernameClaim = 8*time.Hour, "email"
	flags.Var((*nonEmpty)(&opts.Issuer), "oidc-issuer", "The `URL` of the provider with which people sign in")
	flags.Var((*nonEmpty)(&opts.ClientID), "oidc-client-id", "The `ID` that the provider has given the console")
	flags.StringSliceVar(&opts.Scopes, "oidc-scopes", []string{"openid", "email", "profile", "groups"}, "The scopes to ask for")
	flags.Var((*nonEmpty)(&opts.UsernameClaim), "oidc-username-claim", "The `CLAIM` that names a user")
	flags.StringVar(&opts.UsernamePrefix, "oidc-username-prefix", "oidc:", "What comes before that name in RBAC")
	flags.StringVar(&opts.GroupsClaim, "oidc-groups-claim", "groups", "The `CLAIM` that lists a user's groups")
	flags.StringVar(&opts.GroupsPrefix, "oidc-groups-prefix", "oidc:", "What comes before a group's name in RBAC")
	flags.Var((*period)(&opts.SessionDuration), "session-duration", "The longest that a sign-in lasts")
	return flags
}

// firstGiven names a flag of a set that the user has given, or is empty.
func firstGiven(flags *pflag.FlagSet) (name string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && name == "" {
			name = flag.Name
		}
	})
	return name
}

// serveShared runs the shared console.
func (o *uiOptions) serveShared(ctx context.Context, con *console, namespaces []string) error {
	if o.signIn.URL == "" {
		return errors.New("--serve needs --url, the address at which people open the console")
	}
	gate, err := signin.New(ctx, o.signIn)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.address)
	if err != nil {
		return fmt.Errorf("--address: %w", err)
	}
	defer listener.Close()
	h, err := con.connect(ctx)
	if err != nil {
		return err
	}
	if len(namespaces) > 1 {
		namespaces = []string{metav1.NamespaceAll}
	}
	server := ui.NewServer(nil)
	con.out.Linef("Serving %s on %s. Its provider must allow the redirect URI %s.", o.signIn.URL, listener.Addr(), o.signIn.URL+signin.CallbackPath)
	return runUI(ctx, listener, ui.NewShared(server, h, gate), func(ctx context.Context) error { return server.Follow(ctx, h, namespaces) })
}
