package join

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// LeaveOptions say which cluster leaves. Without an Access, the hub's credentials reach it.
type LeaveOptions struct {
	Name string
	Access
	// HubOnly gives up on the spoke, and so revokes nothing.
	HubOnly bool
	Warn    func(string)
}

// Removal is what a leave deletes, in order, and what it leaves.
type Removal struct {
	Spoke []Object `json:"spoke"`
	Hub   []Object `json:"hub"`
	// Notes say what stays although a reader might expect it to go.
	Notes []string `json:"notes"`
	// Settings are the labels and variables that go with the SpokeCluster.
	Settings []string `json:"settings,omitempty"`
	// Revoked names the ServiceAccounts that Run has deleted.
	Revoked []string `json:"revoked"`

	record   *record
	spoke    *spoke
	accounts []account
	// agent are the agent's objects among those of Spoke.
	agent []Object
	// former says that the spoke is one that the name stood for earlier, so that the registration stays.
	former bool
}

// PlanLeave finds what a leave would delete, and checks by dry runs that it may. It writes nothing.
func PlanLeave(ctx context.Context, h *hub.Client, o LeaveOptions) (*Removal, error) {
	r, err := readRecord(ctx, h, o.Name)
	if err != nil {
		return nil, err
	}
	if o.Local && r.remote() {
		return nil, fmt.Errorf("%q is not a local cluster; leave out --local", o.Name)
	}
	p := &Removal{record: r, Spoke: []Object{}, Hub: []Object{}, Notes: []string{}, Revoked: []string{}}
	if err = p.planSpoke(ctx, o); err == nil {
		err = p.planAgent(ctx, o.SpokeKubeconfig != "" || o.SpokeContext != "")
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was revoked or removed: %w", err)
	}
	if p.former {
		return p, nil
	}
	if err := p.planHub(ctx, o); err != nil {
		return nil, err
	}
	if len(p.Hub) == 0 && len(p.Notes) == 0 && o.Access == (Access{}) {
		return nil, fmt.Errorf("the hub has nothing of a cluster %q; to remove its account all the same, "+
			"name it with --spoke-context, --spoke-kubeconfig or --local", o.Name)
	}
	return p, hub.Explain(deleteAll(ctx, p.Hub, metav1.DryRunAll))
}

func (p *Removal) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *Removal) planSpoke(ctx context.Context, o LeaveOptions) (err error) {
	r := p.record
	if r.foreign() || r.config != nil && !isSpokeAccount(r.account) {
		p.note("nave join did not make the credentials in the Secret %s/%s, so they are not revoked",
			r.secret.Namespace, r.secret.Name)
	}
	switch {
	case o.SpokeKubeconfig != "" || o.SpokeContext != "":
		if p.spoke, err = openSpoke(ctx, r.hub, o.Access, o.Warn); err != nil {
			return fmt.Errorf("%w; if it is gone for good, pass --hub-only instead", err)
		}
		return p.findAccounts(ctx, true)
	case r.foreign() || r.revoked() || r.secret == nil && !r.remote():
		return nil
	case o.HubOnly:
		p.note("the spoke keeps its account, and no token is revoked; this does that later: "+
			"nave leave %s --spoke-context CONTEXT", r.name)
		return nil
	}
	if err := p.useStored(ctx, o.Warn); err != nil {
		return fmt.Errorf("the hub's credentials for %s cannot remove its account: %w; reach the spoke with "+
			"--spoke-context or --spoke-kubeconfig, or pass --hub-only if it is gone for good", r.name, err)
	}
	return nil
}

// useStored finds the accounts by means of the hub's own credentials.
func (p *Removal) useStored(ctx context.Context, warn func(string)) (err error) {
	if p.spoke, err = p.record.open(ctx, warn); err == nil {
		return p.findAccounts(ctx, false)
	}
	if apierrors.IsForbidden(err) && isSpokeAccount(p.record.account) {
		if accounts, notHalf := p.spoke.halfRemoved(ctx); notHalf == nil {
			p.accounts, p.Spoke = accounts, p.spoke.serviceAccountOf(accounts[0])
			return nil
		}
	}
	return err
}

// findAccounts plans the spoke's part. Named says that the user chose the spoke.
func (p *Removal) findAccounts(ctx context.Context, named bool) error {
	r, s := p.record, p.spoke
	all, err := s.accounts(ctx)
	if err != nil {
		return err
	}
	c, err := r.claimOn(ctx, s, all)
	if err != nil {
		return err
	}
	if r.cluster == nil && c.token == "" {
		// The user's word is all there is, unless the spoke is registered under another name.
		c.presumed = !slices.ContainsFunc(r.others, func(o v1alpha1.SpokeCluster) bool { return o.Known().ID == s.id })
	}
	own, kept := c.partition(all)
	if !r.standsFor(s, slices.ContainsFunc(all, c.hasToken)) {
		p.former = named && len(withTokens(own)) > 0
		if !p.former {
			return fmt.Errorf("%s is another cluster than %s stands for", s.server, r.name)
		}
		p.note("%s stands for another cluster than %s, so it stays registered", r.name, s.server)
	}
	p.accounts, p.Spoke, p.Notes = own, append(p.Spoke, s.objectsOf(own)...), append(p.Notes, kept...)
	return s.explain(deleteAll(ctx, p.Spoke, metav1.DryRunAll))
}

// standsFor reports whether a spoke is the registration's, or was rebuilt in its place.
// With the wrong spoke, a leave would drop the credentials and revoke nothing.
func (r *record) standsFor(s *spoke, hasAccount bool) bool {
	known := r.known()
	if known.ID != "" {
		return known.ID == s.id || known.Server == s.server
	}
	return r.config == nil || r.revoked() || hasAccount || clusters.Address(r.config) == s.server
}

// planHub ends with the kubeconfig's Secret, which a second attempt needs.
func (p *Removal) planHub(ctx context.Context, o LeaveOptions) error {
	r := p.record
	if o.Local || r.cluster != nil && r.cluster.Spec.Local {
		if err := p.planLocal(ctx); err != nil {
			return err
		}
	}
	if r.cluster != nil {
		p.Hub = append(p.Hub, Object{Kind: string(hub.SpokeCluster), Name: r.name, uid: r.cluster.UID, delete: r.deleteCluster})
		p.Settings = slices.Concat(describeAll("label", r.cluster.Labels), describeAll("var", r.cluster.Spec.Vars))
		if owner := r.cluster.Annotations[v1alpha1.OwnerAnnotation]; owner != "" {
			p.note("the Sync %s delivers this SpokeCluster, and makes it again until you remove it from Git", owner)
		}
	}
	namespace := r.hub.Namespace
	if r.secret != nil && madeFor(r.secret) == r.name {
		namespace = r.secret.Namespace
	} else if r.secret != nil {
		p.note("the Secret %s/%s stays, since nave join did not make it for %s", r.secret.Namespace, r.secret.Name, r.name)
	}
	made, err := r.madeIn(ctx, namespace)
	if err != nil {
		return err
	}
	for _, other := range r.others {
		if slices.ContainsFunc(made, func(o Object) bool {
			return uses(other, types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
		}) {
			p.note("the Secrets of %s and their Role stay, since the SpokeCluster %s uses them", r.name, other.Name)
			return nil
		}
	}
	p.Hub = append(p.Hub, made...)
	return nil
}

func describeAll(noun string, values map[string]string) (all []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		all = append(all, fmt.Sprintf("%s %s=%q", noun, key, values[key]))
	}
	return all
}

// planLocal takes from the controller the role with which it delivers to the hub.
func (p *Removal) planLocal(ctx context.Context) error {
	r := p.record
	if i := slices.IndexFunc(r.others, func(o v1alpha1.SpokeCluster) bool { return o.Spec.Local }); i >= 0 {
		p.note("the controller keeps its role on the hub, since the SpokeCluster %s is local too", r.others[i].Name)
		return nil
	}
	s := &spoke{client: r.hub.Builtin}
	bindings, err := s.bindings(ctx, localPrefix(r.hub.Namespace))
	if err == nil && len(bindings) == 0 && r.cluster != nil {
		p.note("nave join gave the controller in %s no role, so none is taken away", r.hub.Namespace)
	}
	p.Hub = append(p.Hub, s.clusterBindings(bindings)...)
	return err
}

func (r *record) deleteCluster(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return r.hub.Builtin.Core.RESTClient().Delete().
		AbsPath("/apis", v1alpha1.GroupVersion.String(), "spokeclusters", name).Body(&options).Do(ctx).Error()
}

// madeIn returns the Secrets and the Role that join made for the cluster.
func (r *record) madeIn(ctx context.Context, namespace string) (made []Object, failure error) {
	add := func(kind string, live metav1.Object, err error, remove deleter) {
		if err == nil && madeFor(live) == r.name {
			made = append(made, Object{Kind: kind, Namespace: namespace, Name: live.GetName(), uid: live.GetUID(), delete: remove})
		}
		failure = errors.Join(failure, ignoreNotFound(err))
	}
	rbac, secrets := r.hub.Builtin.RBAC, r.hub.Builtin.Core.Secrets(namespace)
	roles, bindings := rbac.Roles(namespace), rbac.RoleBindings(namespace)
	binding, err := bindings.Get(ctx, tokenRolePrefix+r.name, metav1.GetOptions{})
	add("RoleBinding", binding, err, bindings.Delete)
	role, err := roles.Get(ctx, tokenRolePrefix+r.name, metav1.GetOptions{})
	add("Role", role, err, roles.Delete)
	for _, name := range []string{r.name + tokenSuffix, r.name} {
		secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
		add("Secret", secret, err, secrets.Delete)
	}
	return made, hub.Explain(failure)
}

// Run deletes what was planned. After an error, a new plan finds what is left.
func (p *Removal) Run(ctx context.Context) error {
	if err := p.revoke(ctx); err != nil {
		return fmt.Errorf("the tokens may still be valid, and the hub is unchanged: %w; "+
			"run this again, with --spoke-context if the hub's credentials no longer work", err)
	}
	if err := deleteAll(ctx, p.agent); err != nil {
		return fmt.Errorf("the agent is not all removed, and the hub is unchanged: %w; run this again", p.spoke.explain(err))
	}
	var unmarked error
	if len(p.accounts) > 0 && !p.former {
		// The mark serves only a second attempt, so the lack of it matters only if this one fails.
		unmarked = p.record.markRevoked(ctx)
	}
	switch err := hub.Explain(deleteAll(ctx, p.Hub)); {
	case err != nil && unmarked != nil:
		return fmt.Errorf("%w; run this again with --hub-only to finish", err)
	case err != nil:
		return fmt.Errorf("%w; run this again to finish", err)
	}
	return nil
}

func (p *Removal) revoke(ctx context.Context) error {
	if len(p.accounts) == 0 {
		return nil
	}
	if err := p.spoke.remove(ctx, p.accounts); err != nil {
		return err
	}
	p.Revoked = append(p.Revoked, withTokens(p.accounts)...)
	return nil
}

// withTokens names the accounts that have a ServiceAccount.
func withTokens(accounts []account) (names []string) {
	for _, a := range accounts {
		if a.uid != "" {
			names = append(names, a.String())
		}
	}
	return names
}
