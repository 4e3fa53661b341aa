package join

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// replaceAccount gives a registration a new ServiceAccount, and deletes its earlier ones.
// Store hands the hub a token of an account. Wherever this fails, the token that the hub has is valid.
func (r *Registration) replaceAccount(
	ctx context.Context, s *spoke, earlier record, o Options, store func(account) error,
) error {
	all, err := s.accounts(ctx)
	if err != nil {
		return err
	}
	// A SpokeCluster that names the same Secret gets the new token too.
	secret := types.NamespacedName{Namespace: earlier.hub.Namespace, Name: o.Name}
	follows := func(c v1alpha1.SpokeCluster) bool { return uses(c, secret) }
	earlier.others = slices.DeleteFunc(slices.Clone(earlier.others), follows)
	c, err := earlier.claimOn(ctx, s, all)
	if err != nil {
		return err
	}
	own, kept := c.partition(all)
	if r.ClusterRole, err = s.chooseRole(ctx, o.ClusterRole, c, all, own); err != nil {
		return err
	}
	switchTo := func(a account) (_ account, err error) {
		if a, err = s.provide(ctx, a, grant{owner: c.owner, role: r.ClusterRole}); err != nil {
			return a, err
		}
		return a, store(a)
	}

	lasting := firstUsable(all, own)
	stale := without(own, lasting.name)
	if lasting.uid != "" {
		// The account keeps its name, which the spoke's own policies may refer to.
		// While it is made anew, the hub uses another.
		interim, err := switchTo(firstUsable(all, stale))
		if err != nil {
			return fmt.Errorf("no earlier token is revoked: %w", err)
		}
		stale = append(without(stale, interim.name), interim)
		if err := deleteAll(ctx, s.serviceAccountOf(lasting)); err != nil {
			return unfinished(s.explain(err))
		}
		lasting.uid = ""
	}
	if _, err := switchTo(lasting); errors.Is(err, errTokenRefused) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w; join again to finish", err)
	}
	if err := s.remove(ctx, stale); err != nil {
		return unfinished(err)
	}
	r.Revoked = withTokens(own)
	lasting.warnIfRenamed(o.Warn)
	for _, note := range kept {
		o.Warn(note)
	}
	return nil
}

func unfinished(err error) error {
	return fmt.Errorf("the hub has a new token, but earlier ones may still be valid: %w; join again to revoke them", err)
}

// revokeFormer removes the account that a registration no longer uses, since it has
// become local or stands for another cluster. That cluster may be gone, so a failure is a warning.
func (r *Registration) revokeFormer(ctx context.Context, earlier *record, s *spoke, o Options) {
	if !o.Local && earlier.cluster != nil && earlier.cluster.Spec.Local {
		takeLocalRole(ctx, earlier, o.Warn)
		return
	}
	was := earlier.known().Server
	rebuilt := was != "" && (was == s.server || was == r.Server)
	moved := o.Local || repointed(earlier.cluster, s.id) && !rebuilt
	if !moved || !earlier.remote() || !isSpokeAccount(earlier.account) {
		return
	}
	former := &Removal{record: earlier}
	err := former.useStored(ctx, o.Warn)
	if err == nil {
		err = former.revoke(ctx)
	}
	if err == nil && o.Local && len(former.Revoked) > 0 {
		// The Secret stays, and a leave must not take its dead token for a fault.
		err = earlier.markRevoked(ctx)
	}
	if err != nil {
		o.Warn(fmt.Sprintf("the tokens for the cluster that %[1]s stood for may still be valid: %[2]v; "+
			"if it still exists, run: nave leave %[1]s --spoke-context ITS-CONTEXT", o.Name, err))
	}
	for _, note := range former.Notes {
		o.Warn(note)
	}
	r.Revoked = append(r.Revoked, former.Revoked...)
}

// takeLocalRole removes the role with which the controller delivered to the hub under a name that is local no more.
func takeLocalRole(ctx context.Context, earlier *record, warn func(string)) {
	former := &Removal{record: earlier}
	err := former.planLocal(ctx)
	if err == nil {
		err = deleteAll(ctx, former.Hub)
	}
	if err != nil {
		warn(fmt.Sprintf("the controller keeps the role with which it delivered to the hub: %v", err))
	}
}
