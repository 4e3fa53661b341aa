package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/install"
)

const (
	// agentName names the agent's Deployment, its account and its Lease, and begins the name of its ClusterRoleBinding.
	agentName = "nave-agent"
	// roleAnnotation, on the SpokeCluster, remembers --cluster-role for an export, which cannot see the spoke.
	roleAnnotation = "nave.dev/agent-role"
	defaultJoinTTL = time.Hour
)

// AgentOptions say how a cluster's agent reaches the hub. What is empty is as before, if the spoke can be asked.
type AgentOptions struct {
	Gateway, Proxy string
	// HostCA is PEM.
	HostCA string
	// Image, if empty, is the controller's.
	Image string
}

// An installation is an agent that is about to join.
type installation struct {
	settings    agentproto.Settings
	invitation  agentproto.Invitation
	image, role string
}

// InviteAgent registers a cluster without contacting it, and returns the objects that install its agent. They hold the join token.
func InviteAgent(ctx context.Context, h *hub.Client, o Options) (*Registration, []*unstructured.Unstructured, error) {
	earlier, err := readRecord(ctx, h, o.Name)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case earlier.cluster == nil || o.Force:
	case earlier.cluster.Spec.Agent == nil:
		return nil, nil, fmt.Errorf("the hub dials %s now, and would revoke its own account there and stop until the agent has joined; pass --force to go ahead", o.Name)
	case agentproto.KeysOf(earlier.cluster) != "":
		return nil, nil, fmt.Errorf("%s has an agent, which would be shut out until the export is applied; pass --force to go ahead", o.Name)
	}
	in, err := prepareAgent(ctx, earlier, agentproto.Settings{}, o)
	if err != nil {
		return nil, nil, err
	}
	objects, err := in.objects(ctx)
	if err != nil {
		return nil, nil, err
	}
	r := &Registration{}
	o.Force = false // There is no ID to accept.
	return r, objects, r.invite(ctx, earlier, in, o)
}

// installAgent writes to the spoke first. An agent that is there already keeps its keys until the hub refuses them.
func (r *Registration) installAgent(ctx context.Context, s *spoke, earlier *record, o Options) error {
	before, err := s.agentSettings(ctx)
	if err != nil {
		return err
	}
	bindings, err := s.bindings(ctx, agentName+":")
	if err != nil {
		return err
	}
	o.ClusterRole = cmp.Or(o.ClusterRole, latestRole(bindings))
	in, err := prepareAgent(ctx, earlier, before, o)
	if err != nil {
		return err
	}
	if before.GatewayCA != "" && before.GatewayCA != in.settings.GatewayCA && !o.Force {
		return fmt.Errorf("the cluster has an agent for another hub, or for this one before its gateway's certificate was lost, as %q at %s; "+
			"a cluster can have only one, so pass --force to replace it", before.Cluster, before.Gateway)
	}
	if _, err := s.checkRole(ctx, in.role); err != nil {
		return err
	}
	objects, err := in.objects(ctx)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if err := s.applyUnlessDelivered(ctx, obj, o.Warn); err != nil {
			return fmt.Errorf("the hub is unchanged: apply %s %s: %w", obj.GetKind(), obj.GetName(), s.explain(err))
		}
	}
	stale := slices.DeleteFunc(s.clusterBindings(bindings), func(b Object) bool { return b.Name == agentName+":"+in.role })
	if err := deleteAll(ctx, stale); err != nil {
		return s.explain(err)
	}
	return r.invite(ctx, earlier, in, o)
}

func prepareAgent(ctx context.Context, earlier *record, before agentproto.Settings, o Options) (in installation, _ error) {
	h := earlier.hub
	ca, err := gatewayCertificate(ctx, h)
	if err != nil {
		return in, err
	}
	in.settings = agentproto.Settings{Cluster: o.Name, Gateway: cmp.Or(o.Gateway, before.Gateway), GatewayCA: ca, HostCA: o.HostCA, Proxy: o.Proxy}
	// The authority and the proxy go with an address.
	if o.Gateway == "" {
		in.settings.HostCA, in.settings.Proxy = cmp.Or(o.HostCA, before.HostCA), cmp.Or(o.Proxy, before.Proxy)
	}
	if in.settings.Gateway == "" {
		return in, errors.New("say at which URL the cluster reaches the hub's gateway, with --gateway")
	}
	if err := in.settings.Validate(); err != nil {
		return in, err
	}
	in.settings.Token, in.invitation = agentproto.Invite(time.Now().Add(cmp.Or(o.TokenTTL, defaultJoinTTL)))
	in.role = cmp.Or(o.ClusterRole, cmp.Or(earlier.cluster, &v1alpha1.SpokeCluster{}).Annotations[roleAnnotation], defaultRole)
	if in.image = o.Image; in.image == "" {
		in.image, err = install.RunningImage(ctx, h)
	}
	return in, err
}

// gatewayCertificate returns the one that the gateway has made for itself, as PEM.
func gatewayCertificate(ctx context.Context, h *hub.Client) (string, error) {
	secret, err := h.Builtin.Core.Secrets(h.Namespace).Get(ctx, agentproto.GatewaySecret, metav1.GetOptions{})
	if ignoreNotFound(err) != nil {
		return "", hub.Explain(err)
	}
	if err != nil || len(secret.Data[corev1.TLSCertKey]) == 0 {
		return "", fmt.Errorf("no gateway for agents has run in the hub's namespace %s; turn it on with: nave install --wait -- --gateway-bind-address=:8443", h.Namespace)
	}
	return strings.TrimSpace(string(secret.Data[corev1.TLSCertKey])), nil
}

// objects are in an order in which they can be applied.
func (in installation) objects(ctx context.Context) ([]*unstructured.Unstructured, error) {
	shipped, err := install.Agent(ctx, in.image)
	if err != nil {
		return nil, err
	}
	own, err := unstructuredOf(
		coreapply.Namespace(spokeNamespace),
		coreapply.Secret(agentproto.SettingsSecret, spokeNamespace).WithLabels(ownLabels).WithData(in.settings.Data()),
		clusterBinding(agentName+":", in.role, spokeNamespace, agentName),
	)
	return append(own, shipped...), err
}

// invite shuts an earlier agent out, and lets in the one that has the token.
func (r *Registration) invite(ctx context.Context, earlier *record, in installation, o Options) error {
	r.ClusterRole, r.Gateway, r.Image = in.role, in.settings.Gateway, in.image
	r.TokenExpires = new(metav1.NewTime(in.invitation.Expires))
	if err := earlier.shutAgentOut(ctx); err != nil {
		return err
	}
	if r.AgentRevoked = earlier.cluster != nil && agentproto.KeysOf(earlier.cluster) != ""; earlier.remote() {
		defer r.dropCredentials(ctx, earlier, o.Warn)
	}
	o.annotations = map[string]string{v1alpha1.JoinTokenAnnotation: in.invitation.String(), roleAnnotation: in.role}
	return r.write(ctx, earlier, o)
}

func (r *record) shutAgentOut(ctx context.Context) error {
	if r.cluster == nil || r.cluster.Annotations[v1alpha1.AgentKeyAnnotation] == "" {
		return nil
	}
	return r.hub.Patch(ctx, r.cluster.DeepCopy(), fmt.Sprintf(`{"metadata": {"annotations": {%q: null}}}`, v1alpha1.AgentKeyAnnotation))
}

// dropCredentials revokes and deletes those of a cluster that the hub no longer dials. It may not reach that, so a failure is a warning.
func (r *Registration) dropCredentials(ctx context.Context, earlier *record, warn func(string)) {
	if r.cluster == nil || r.cluster.Spec.Agent == nil {
		return
	}
	former := &Removal{record: earlier}
	err := errors.New("nave join did not make them")
	if isSpokeAccount(earlier.account) && madeFor(earlier.secret) == earlier.name {
		if err = former.useStored(ctx, warn); err == nil {
			err = former.revoke(ctx)
		}
	}
	if r.Revoked = former.Revoked; err == nil {
		if former.Hub, err = earlier.madeIn(ctx, earlier.secret.Namespace); err == nil {
			err = hub.Explain(deleteAll(ctx, former.Hub))
		}
	}
	if ref := earlier.cluster.Spec.KubeconfigRef; err != nil && earlier.secret != nil {
		warn(fmt.Sprintf("the hub still has credentials for the cluster, in the Secret %s/%s: %v; revoke and delete them yourself", ref.Namespace, ref.Name, err))
	}
}
