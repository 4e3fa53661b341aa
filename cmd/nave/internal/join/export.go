package join

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// Export prepares the spoke as Register does, and returns the objects that
// Register would apply to the hub. It never asks the hub, so it knows nothing
// of earlier joins. Unless the cluster is the hub itself, they hold a token.
func Export(ctx context.Context, namespace string, o Options) ([]*unstructured.Unstructured, error) {
	o.TokenTTL = cmp.Or(o.TokenTTL, defaultTokenTTL)
	r := &Registration{}
	access, err := r.exportAccess(ctx, namespace, o)
	if err != nil {
		return nil, err
	}
	objects, err := unstructuredOf(access...)
	if err != nil {
		return nil, err
	}
	cluster := spokeCluster(namespace, o, carry(nil, nil, o.Labels), carry(nil, nil, o.Vars))
	if o.Force && r.ID != "" {
		cluster.SetAnnotations(map[string]string{v1alpha1.AcceptClusterAnnotation: r.ID})
	}
	return append(objects, cluster), nil
}

func (r *Registration) exportAccess(ctx context.Context, namespace string, o Options) ([]runtime.ApplyConfiguration, error) {
	if o.Local {
		o.Warn(fmt.Sprintf("this gives %s to the ServiceAccount %s/%s, and removes no binding of an earlier join", o.ClusterRole, namespace, hub.ControllerAccount))
		binding := clusterBinding(localPrefix(namespace), o.ClusterRole, namespace, hub.ControllerAccount)
		if namespace == spokeNamespace {
			// Applied bare, the Namespace would lose the labels that Nave was installed with.
			return []runtime.ApplyConfiguration{binding}, nil
		}
		return []runtime.ApplyConfiguration{coreapply.Namespace(spokeNamespace), binding}, nil
	}
	if other, ok := strings.CutSuffix(o.Name, tokenSuffix); ok {
		return nil, fmt.Errorf("the Secret %s may hold the token of a cluster %q, which --export cannot check; choose another name", o.Name, other)
	}
	s, err := openSpoke(ctx, nil, o.Access, o.Warn)
	if err != nil {
		return nil, err
	}
	r.ID = s.id
	a, err := s.exportAccount(ctx, o)
	if err != nil {
		return nil, err
	}
	override := ""
	if o.Server != nil {
		override = *o.Server
	}
	return r.admit(ctx, s, a, namespace, override, o)
}

// exportAccount makes a new account, and deletes none: the hub needs its present one
// until the export is applied. Then the controller revokes that, if it is named here.
func (s *spoke) exportAccount(ctx context.Context, o Options) (account, error) {
	all, err := s.accounts(ctx)
	if err != nil {
		return account{}, err
	}
	inventories, err := s.inventories(ctx)
	if err != nil {
		return account{}, err
	}
	// Without an owner, the claim covers only an account that has none either.
	c := claim{presumed: true}
	c.hubs = otherHubs(inventories, func(string) bool { return true })
	earlier, kept := c.partition(all)
	for _, a := range all {
		// Any hub's account for this name may be the one to replace.
		if !a.foreign && a.owner.cluster == o.Name {
			earlier = append(earlier, a)
		}
	}
	g := grant{owner: owner{cluster: o.Name}}
	if g.role, err = s.chooseRole(ctx, o.ClusterRole, c, all, earlier); err != nil {
		return account{}, err
	}
	var revoked []account
	for _, a := range earlier {
		if a.uid == "" {
			revoked = append(revoked, a)
		} else {
			g.replaces = append(g.replaces, a)
		}
	}
	for _, note := range kept {
		o.Warn(note)
	}
	next := firstUsable(all, revoked)
	next.warnIfRenamed(o.Warn)
	return s.provide(ctx, next, g)
}
