package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
)

// agentSettings returns those of the spoke's agent, as far as they can be read, or none.
func (s *spoke) agentSettings(ctx context.Context) (agentproto.Settings, error) {
	secret, err := s.client.Core.Secrets(spokeNamespace).Get(ctx, agentproto.SettingsSecret, metav1.GetOptions{})
	if err != nil {
		return agentproto.Settings{}, s.explain(ignoreNotFound(err))
	}
	settings, _ := agentproto.SettingsIn(secret.Data) // A join mends what is wrong with them.
	return settings, nil
}

// applyUnlessDelivered leaves an object to the Sync that upgrades the agent, which would take the apply for drift.
func (s *spoke) applyUnlessDelivered(ctx context.Context, obj *unstructured.Unstructured, warn func(string)) error {
	plural, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	objects := s.dynamic.Resource(plural).Namespace(obj.GetNamespace())
	live, err := objects.Get(ctx, obj.GetName(), metav1.GetOptions{})
	if ignoreNotFound(err) != nil {
		return err
	}
	if err == nil && obj.GetKind() != "Secret" && live.GetAnnotations()[v1alpha1.OwnerAnnotation] != "" {
		if obj.GetKind() == "Deployment" {
			warn("the Sync " + live.GetAnnotations()[v1alpha1.OwnerAnnotation] + " delivers the agent's Deployment, so its image stays as it is")
		}
		return nil
	}
	_, err = objects.Apply(ctx, obj.GetName(), obj, applyOptions)
	return err
}

// agentObjects lists all of the spoke's agent, or nothing unless that is a registration's. It ends
// with the settings, by which a second attempt finds the rest.
func (s *spoke) agentObjects(ctx context.Context, r *record) ([]Object, error) {
	settings, err := s.agentSettings(ctx)
	if err != nil || settings.Cluster != r.name {
		return nil, err
	}
	if ca, err := gatewayCertificate(ctx, r.hub); err == nil && ca != settings.GatewayCA {
		return nil, nil // It is another hub's.
	}
	bindings, err := s.bindings(ctx, agentName+":")
	if err != nil {
		return nil, err
	}
	in := func(kind, name string, remove deleter) Object {
		return Object{Kind: kind, Namespace: spokeNamespace, Name: name, delete: remove}
	}
	secrets, leases := s.client.Core.Secrets(spokeNamespace), s.dynamic.Resource(coordinationv1.SchemeGroupVersion.WithResource("leases"))
	objects := slices.Concat([]Object{
		in("Deployment", agentName, s.client.Apps.Deployments(spokeNamespace).Delete),
		in("ServiceAccount", agentName, s.client.Core.ServiceAccounts(spokeNamespace).Delete),
		s.roleBinding(agentName),
		in("Role", agentName, s.client.RBAC.Roles(spokeNamespace).Delete),
		in("Lease", agentName, func(ctx context.Context, name string, options metav1.DeleteOptions) error {
			return leases.Namespace(spokeNamespace).Delete(ctx, name, options)
		}),
	}, s.clusterBindings(bindings))
	for _, selector := range secretstore.Kind(agentproto.OrderSecrets).Selectors() {
		orders, err := secrets.List(ctx, metav1.ListOptions{FieldSelector: selector})
		if err != nil {
			return nil, s.explain(err)
		}
		for _, order := range orders.Items {
			objects = append(objects, in("Secret", order.Name, secrets.Delete))
		}
	}
	return append(objects, in("Secret", agentproto.KeysSecret, secrets.Delete), in("Secret", agentproto.SettingsSecret, secrets.Delete)), nil
}

// removeAgent takes the agent off a cluster that the hub dials from now on.
func (s *spoke) removeAgent(ctx context.Context, earlier *record) error {
	if err := earlier.shutAgentOut(ctx); err != nil || s.dynamic == nil {
		return cmp.Or(err, errors.New("delete the Deployment "+spokeNamespace+"/"+agentName))
	}
	objects, err := s.agentObjects(ctx, earlier)
	if err != nil {
		return err
	}
	return s.explain(deleteAll(ctx, objects))
}

// planAgent adds the agent's objects, if the user has named its spoke.
func (p *Removal) planAgent(ctx context.Context, named bool) (err error) {
	r := p.record
	if !named {
		if r.hasAgent() {
			p.note("the agent is shut out, and stops delivering once it reaches the hub; it stays installed, until you run: "+
				"nave leave %s --spoke-context CONTEXT", r.name)
		}
		return nil
	}
	if p.agent, err = p.spoke.agentObjects(ctx, r); err != nil {
		return err
	}
	if id := cmp.Or(r.cluster, &v1alpha1.SpokeCluster{}).Known().ID; r.hasAgent() && id != "" && id != p.spoke.id {
		if p.former = len(p.agent) > 0; !p.former {
			return fmt.Errorf("%s is another cluster than %s stands for", p.spoke.server, r.name)
		}
		p.note("%s stands for another cluster than %s, so it stays registered", r.name, p.spoke.server)
	}
	p.Spoke = append(p.Spoke, p.agent...)
	return p.spoke.explain(deleteAll(ctx, p.agent, metav1.DryRunAll))
}

func (r *record) hasAgent() bool { return r.cluster != nil && r.cluster.Spec.Agent != nil }
