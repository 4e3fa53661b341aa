// Package join registers a cluster with a hub, and removes it again. Every refusal
// comes before the first write to the hub, every step can be repeated, and no
// credential of the person who joins reaches the hub. No account that another
// registration is known to use is deleted.
package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// manager is the field manager of all that this package writes.
const manager = "nave-join"

const defaultTokenTTL = 720 * time.Hour

// Access says how the user reaches a cluster.
type Access struct {
	// Local stands for the hub itself. Else the spoke's kubeconfig and context
	// are found as kubectl would find them.
	Local                         bool
	SpokeKubeconfig, SpokeContext string
}

// Options say which cluster joins, and how.
type Options struct {
	Name string
	Access
	// Agent says whether the cluster gets an agent. Nil is as before, or no.
	Agent *bool
	AgentOptions
	// Server overrides the address that the hub uses. Nil keeps an earlier
	// override, and "" drops it.
	Server *string
	// ClusterRole, if empty, is the one given before, or cluster-admin.
	ClusterRole string
	// TokenTTL, if zero, is the one given before, or defaultTokenTTL. For an agent it is that of the join token.
	TokenTTL     time.Duration
	Labels, Vars map[string]string
	// Force lets Name stand for another cluster than before.
	Force bool
	Warn  func(string)

	// annotations are those of the SpokeCluster.
	annotations map[string]string
}

func (o *Options) hasAgent() bool { return o.Agent != nil && *o.Agent }

// Validate checks what can be checked without a server.
func (o *Options) Validate() error {
	if len(validation.IsDNS1123Subdomain(o.Name)) > 0 || len(o.Name) > validation.LabelValueMaxLength {
		return fmt.Errorf("%q cannot name a cluster: use up to 63 lower-case letters, digits, '-' and '.'", o.Name)
	}
	if problems := metavalidation.ValidateLabels(o.Labels, field.NewPath("--label")); len(problems) > 0 {
		return problems[0]
	}
	if o.TokenTTL != 0 && o.TokenTTL < 10*time.Minute && !o.hasAgent() {
		return errors.New("--token-ttl must be at least 10m")
	}
	if o.Server != nil && *o.Server != "" {
		if u, err := url.Parse(*o.Server); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil {
			return errors.New("--spoke-server must be an https:// URL, without a user or a password")
		}
	}
	return nil
}

// Registration is a cluster that has joined.
type Registration struct {
	// ID is the UID of the cluster's kube-system namespace.
	ID          string
	ClusterRole string
	// Server and TokenExpires are not set for the hub itself, nor the latter for a token that does not expire.
	Server       string
	TokenExpires *metav1.Time
	// Revoked names the ServiceAccounts whose earlier tokens have ended.
	Revoked []string
	// Gateway and Image are set for an agent, whose join token is the one that expires. AgentRevoked says that it had keys before.
	Gateway, Image string
	AgentRevoked   bool

	address *api.Cluster
	cluster *v1alpha1.SpokeCluster
	request *hub.Request // Nil on a first join.
}

// Register gives Nave access to a cluster, and registers it with the hub.
func Register(ctx context.Context, h *hub.Client, o Options) (*Registration, error) {
	s, err := openSpoke(ctx, h, o.Access, o.Warn)
	if err != nil {
		return nil, err
	}
	earlier, err := readRecord(ctx, h, o.Name)
	if err != nil {
		return nil, err
	}
	if err := checkIdentity(earlier, s.id, o); err != nil {
		return nil, err
	}
	existing, r := earlier.cluster, &Registration{ID: s.id}
	if o.Agent == nil && !o.Local {
		o.Agent = new(earlier.hasAgent())
	}
	if o.hasAgent() {
		if err = r.installAgent(ctx, s, earlier, o); err == nil && existing != nil && existing.Spec.Local {
			takeLocalRole(ctx, earlier, o.Warn)
		}
	} else {
		err = r.grantAccess(ctx, s, earlier, o)
	}
	if err != nil {
		return nil, err
	}
	if existing != nil {
		// A new token makes no new generation, so Ready may speak of the old one.
		r.request, err = h.RequestReconcile(ctx, r.cluster)
	}
	return r, err
}

// grantAccess registers a cluster that the hub dials, or the hub itself.
func (r *Registration) grantAccess(ctx context.Context, s *spoke, earlier *record, o Options) (err error) {
	if existing := earlier.cluster; existing != nil && existing.Spec.TokenRotation != nil {
		o.TokenTTL = cmp.Or(o.TokenTTL, existing.Spec.TokenRotation.TTL.Duration)
	}
	o.TokenTTL = cmp.Or(o.TokenTTL, defaultTokenTTL)
	if !o.Local {
		err = r.storeCredentials(ctx, s, earlier, o)
	} else if r.ClusterRole, err = s.grantController(ctx, earlier.hub.Namespace, o); err == nil {
		err = r.write(ctx, earlier, o)
	}
	if err != nil {
		return err
	}
	r.revokeFormer(ctx, earlier, s, o)
	if !earlier.hasAgent() {
		return nil
	}
	if err := s.removeAgent(ctx, earlier); err != nil {
		o.Warn("the agent is shut out, but may still be installed: " + err.Error())
	}
	return nil
}

// checkIdentity keeps names and clusters one to one.
func checkIdentity(r *record, id string, o Options) error {
	for _, other := range r.others {
		ready := meta.FindStatusCondition(other.Status.Conditions, v1alpha1.ConditionReady)
		switch {
		case ready != nil && ready.Reason == v1alpha1.ReasonDuplicateCluster:
			// The controller refused that name, so it must not block the first.
		case other.Known().ID == id || other.Spec.Local && o.Local:
			return fmt.Errorf("this cluster is already registered as %[1]q; check that it is the one you meant, and join it by that name; "+
				"to rename it, first run: nave leave %[1]s", other.Name)
		}
	}
	if repointed(r.cluster, id) && !o.Force {
		return fmt.Errorf("%q stands for another cluster (ID %s, not %s); if it was rebuilt or replaced, pass --force, and its Syncs will fill this one",
			o.Name, r.cluster.Known().ID, id)
	}
	return nil
}

func repointed(existing *v1alpha1.SpokeCluster, id string) bool {
	return existing != nil && existing.Known().ID != "" && existing.Known().ID != id
}

// Verdict says how the cluster stood when last seen, with its new credentials.
func (r *Registration) Verdict() fleet.Verdict {
	if r.request != nil && !r.request.Handled(r.cluster, r.cluster.Status.CommonStatus) {
		return fleet.Verdict{State: reasons.Pending, Message: "the controller has not tried the new credentials yet"}
	}
	return fleet.Judge(r.cluster.Generation, r.cluster.Status.CommonStatus)
}

// Renewal says how the renewal of the new token went, if the controller has tried it.
func (r *Registration) Renewal() *fleet.Renewal {
	if r.Verdict().State == reasons.Pending {
		return nil
	}
	return fleet.RenewalOf(r.cluster)
}

// Wait returns once the cluster is ready, or with the cause once it is stalled or ctx ends.
func (r *Registration) Wait(ctx context.Context, h *hub.Client) error {
	_, err := hub.Await(ctx, h, r.cluster, func(cluster *v1alpha1.SpokeCluster) bool {
		r.cluster = cluster
		verdict := r.Verdict()
		return verdict.State == reasons.Ready || verdict.State == reasons.Suspended || verdict.Final()
	})
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	verdict, hint := r.Verdict(), ""
	switch verdict.State {
	case reasons.Ready, reasons.Suspended:
		return nil
	case reasons.Pending:
		hint = "; is the controller running?"
	case reasons.Unreachable:
		if r.Gateway != "" {
			hint = "; on the cluster, see: kubectl logs -n " + spokeNamespace + " deploy/" + agentName + "; to correct --gateway, or to go back with --agent=false, join again"
		} else if r.Server != "" && verdict.Reason != v1alpha1.ReasonShardNotRunning {
			hint = "; if the hub reaches it at another address than " + r.Server + ", join again with --spoke-server"
		}
	default:
		hint = "; see: nave status --cluster " + r.cluster.Name
	}
	return fmt.Errorf("cluster %s is registered but not ready: %s%s", r.cluster.Name, strings.TrimSuffix(verdict.Cause(), "."), hint)
}
