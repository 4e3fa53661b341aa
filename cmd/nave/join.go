package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/charset"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/join"
	"github.com/nave-gitops/nave/cmd/nave/internal/view"
)

// joined is the output of `nave join -o json`.
type joined struct {
	Name string `json:"name"`
	fleet.Verdict
	ID           string         `json:"id"`
	Server       string         `json:"server,omitempty"`
	TokenExpires *metav1.Time   `json:"tokenExpires,omitempty"`
	Renewal      *fleet.Renewal `json:"renewal,omitempty"`
	Revoked      []string       `json:"revoked,omitempty"`
	Gateway      string         `json:"gateway,omitempty"`
}

type joinOptions struct {
	join.Options
	labels, vars        []string
	server, gatewayCA   string
	agent, export, wait bool
	timeout             time.Duration
}

func newJoinCommand() *cobra.Command {
	o := joinOptions{timeout: time.Minute}
	cmd := &cobra.Command{
		Use:   "join NAME",
		Short: "Register a cluster with the hub",
		Long: `Register a cluster as a spoke. The usual connection flags address the hub, and -n
is Nave's namespace there. --spoke-kubeconfig and --spoke-context address the spoke.

On the spoke, this makes the ServiceAccount nave-system/nave-spoke, binds it to
a ClusterRole and asks for a token. On the hub, it writes a SpokeCluster, a
Secret with a kubeconfig, and a Secret NAME-token into which the controller, by
a Role for that one Secret, renews the token. Your own credentials are not copied.

Run join again to replace a token that has leaked or expired: all earlier tokens
are revoked. Labels, variables, the role, the token's life and the address stay
as they are. Another hub's join makes an account of its own.

If the spoke shortens a --token-ttl of 192h or more to less, the kubeconfig gets
a token that does not expire, so that a backup of the hub stays usable.

An API server may accept a revoked token for ten seconds more. A hub that was
restored from a backup shares the accounts of the original, so a join or leave on
either revokes the tokens of both. If a Sync or another controller writes the
Secret NAME, join refuses: use --export.

--export prepares the spoke all the same, but prints the hub's objects and does
not contact the hub. They hold the token, so keep them out of Git. The token
that they replace is revoked once the controller has them.

An export knows no earlier labels or flags, so give them all each time. With
--local it needs no cluster and holds no token, but needs --cluster-role.

With --agent, the hub gets no credential and never dials the cluster. This installs
"nave agent" there, with a token that lets it join once, and the agent dials
--gateway. Run it again for a new token: that shuts the earlier keys out. With
--export it needs no way to the cluster: it registers on the hub and prints the
cluster's objects, for "kubectl apply --server-side --force-conflicts". Give it
the --gateway flags each time.`,
		Example: `  nave join eu-1 --spoke-context eu-1 --label env=prod --var region=eu-west
  nave join dev --spoke-kubeconfig dev.yaml --spoke-server https://dev-control-plane:6443
  nave join hub --local
  nave join shop-17 --agent --gateway https://nave.example.com --export > shop-17.yaml
  nave join eu-1 --spoke-context eu-1 --export | kubectl --context hub apply --server-side -f -`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	con := newConsole(cmd)
	flags := cmd.Flags()
	addSpokeFlags(flags, &o.Access)
	flags.StringVar(&o.server, "spoke-server", "", "`URL` at which the hub reaches the spoke, if not the one that you use")
	flags.BoolVar(&o.Local, "local", false, "Register the hub itself, reached as the controller's ServiceAccount")
	flags.Var((*nonEmpty)(&o.ClusterRole), "cluster-role", "ClusterRole that Nave gets on the cluster (default: as before, or cluster-admin)")
	flags.Var((*period)(&o.TokenTTL), "token-ttl", "Life to ask for each token, and so how long the controller may be off (default: as before, or 720h); with --agent, the life of the join token (default: 1h)")
	flags.StringArrayVar(&o.labels, "label", nil, "Label that Syncs select by, as `KEY=VALUE`; repeatable")
	flags.StringArrayVar(&o.vars, "var", nil, "Value of ${cluster.vars.KEY}, as `KEY=VALUE`; repeatable")
	flags.BoolVar(&o.agent, "agent", false, "Install an agent that dials out to the hub; --agent=false has the hub dial again (default: as before)")
	flags.Var((*nonEmpty)(&o.Gateway), "gateway", "`URL` at which the agent reaches the hub's gateway (default: as before)")
	flags.Var((*nonEmpty)(&o.gatewayCA), "gateway-ca", "`FILE` with the authority of the certificate at that URL, if that is neither the gateway's own nor a public one")
	flags.Var((*nonEmpty)(&o.Proxy), "gateway-proxy", "`URL` of an HTTP proxy through which the agent dials")
	flags.Var((*nonEmpty)(&o.Image), "image", "The agent's image (default: the controller's)")
	flags.BoolVar(&o.Force, "force", false, "Point NAME at this cluster although it stands for another; with --agent --export, revoke the way in which it is reached now")
	flags.BoolVar(&o.export, "export", false, "Print the hub's objects or, with --agent, the cluster's, with the token, instead of applying them")
	flags.BoolVar(&o.wait, "wait", true, "Wait until the controller reaches the cluster")
	flags.Var((*period)(&o.timeout), "timeout", "How long to wait")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(o.checkFlags(flags), o.readFlags(flags)); err != nil {
			return err
		}
		if o.SpokeKubeconfig == "" {
			o.SpokeKubeconfig = con.flags.Kubeconfig()
		}
		o.Name, o.Warn = args[0], con.stderr.Warning
		return o.run(cmd.Context(), con)
	}
	return cmd
}

func (o *joinOptions) checkFlags(flags *pflag.FlagSet) error {
	for _, rule := range []struct {
		applies bool
		flags   []string
		problem string
	}{
		{o.Local, []string{"spoke-kubeconfig", "spoke-context", "spoke-server", "token-ttl", "agent"}, "does not go with --local"},
		{o.agent, []string{"spoke-server"}, "does not go with --agent, since the hub never dials the cluster"},
		{o.agent && o.export, []string{"spoke-kubeconfig", "spoke-context"}, "does not go with --agent --export, which needs no way to the cluster"},
		{!o.agent, []string{"gateway", "gateway-ca", "gateway-proxy", "image"}, "needs --agent"},
		{o.export && o.wait, []string{"wait"}, "does not go with --export"},
	} {
		if i := slices.IndexFunc(rule.flags, flags.Changed); rule.applies && i >= 0 {
			return fmt.Errorf("--%s %s", rule.flags[i], rule.problem)
		}
	}
	switch {
	case o.export && o.Local && o.ClusterRole == "":
		return errors.New("--local --export cannot see which role the hub has now, so it needs --cluster-role")
	case o.Local || o.SpokeKubeconfig != "" || o.SpokeContext != "" || o.agent && o.export:
		return nil
	case o.agent:
		return errors.New("say which cluster joins, with --spoke-context or --spoke-kubeconfig, or print its objects with --export")
	}
	return errors.New("say which cluster joins, with --spoke-context, --spoke-kubeconfig or --local")
}

func (o *joinOptions) readFlags(flags *pflag.FlagSet) (err error) {
	if o.Labels, err = pairs("--label", o.labels); err != nil {
		return err
	}
	if o.Vars, err = pairs("--var", o.vars); err != nil {
		return err
	}
	if flags.Changed("spoke-server") {
		o.Server = &o.server
	}
	if flags.Changed("agent") {
		o.Agent = &o.agent
	}
	if o.gatewayCA == "" {
		return nil
	}
	pem, err := os.ReadFile(o.gatewayCA)
	if err == nil {
		pem, err = charset.Decode(pem)
	}
	if err == nil && bytes.Contains(pem, []byte("PRIVATE KEY")) {
		err = errors.New("it holds a private key, which the cluster must not get")
	} else if err == nil && !x509.NewCertPool().AppendCertsFromPEM(pem) {
		err = errors.New("it holds no PEM certificate")
	}
	if err != nil {
		return fmt.Errorf("--gateway-ca: %w", err)
	}
	o.HostCA = string(pem)
	return nil
}

func addSpokeFlags(flags *pflag.FlagSet, a *join.Access) {
	flags.Var((*nonEmpty)(&a.SpokeKubeconfig), "spoke-kubeconfig", "Path of the spoke's kubeconfig (default: the hub's)")
	flags.Var((*nonEmpty)(&a.SpokeContext), "spoke-context", "Kubeconfig context of the spoke")
}

func pairs(flag string, all []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range all {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("%s %q is not KEY=VALUE", flag, pair)
		}
		values[key] = value
	}
	return values, nil
}

func (o *joinOptions) run(ctx context.Context, con *console) error {
	if err := o.Validate(); err != nil {
		return err
	}
	if o.export && !o.agent {
		objects, err := join.Export(ctx, con.flags.Namespace(), o.Options)
		if err != nil {
			return err
		}
		return con.export(objects)
	}
	h, err := con.connect(ctx)
	if err != nil {
		return err
	}
	if o.export {
		r, objects, err := join.InviteAgent(ctx, h, o.Options)
		if err != nil {
			return err
		}
		o.describe(con.stderr, r)
		return con.export(objects)
	}
	r, err := join.Register(ctx, h, o.Options)
	if err != nil {
		return err
	}
	o.describe(con.out, r)
	if o.wait {
		ctx, cancel := context.WithTimeout(ctx, o.timeout)
		defer cancel()
		if err = r.Wait(ctx, h); err == nil {
			con.out.Verdict("SpokeCluster "+o.Name, r.Verdict())
		}
	}
	renewal := r.Renewal()
	if renewal != nil && renewal.Failing {
		con.stderr.Warning("the controller cannot renew the token, so delivery will stop when that expires: " + renewal.Message)
	}
	return errors.Join(err, con.result(joined{
		Name: o.Name, Verdict: r.Verdict(), ID: r.ID, Server: r.Server, TokenExpires: r.TokenExpires, Renewal: renewal,
		Revoked: r.Revoked, Gateway: r.Gateway,
	}))
}

func (o *joinOptions) describe(out *view.Printer, r *join.Registration) {
	switch {
	case o.Local:
		out.Linef("Registered the hub itself as %s, with ClusterRole %s.", o.Name, r.ClusterRole)
	case r.Gateway != "":
		out.Linef("Registered %s. Its agent runs %s with ClusterRole %s, and dials %s.", o.Name, r.Image, r.ClusterRole, r.Gateway)
		out.Linef("Its join token works once, until %s.", r.TokenExpires.UTC().Format(time.RFC3339))
	default:
		out.Linef("Registered %s at %s, with ClusterRole %s.", o.Name, r.Server, r.ClusterRole)
		if r.TokenExpires != nil {
			out.Linef("Its first token expires at %s; the controller renews it.", r.TokenExpires.UTC().Format(time.RFC3339))
		}
	}
	if r.AgentRevoked {
		out.Linef("Revoked the earlier keys of its agent.")
	}
	if len(r.Revoked) > 0 {
		out.Linef("Revoked the earlier tokens of %s.", strings.Join(r.Revoked, ", "))
	}
}
