package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/await"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/controllers/plan"
)

// listingPatience is how long clusters get to say what would go. One that takes
// longer is shown without a list, and keeps its guarded objects.
const listingPatience = 20 * time.Second

// deletion is the output of `nave delete -o json`.
type deletion struct {
	fleet.Scope
	// Orphan says that the objects stay. Otherwise Removals has what goes, for each cluster.
	Orphan   bool         `json:"orphan"`
	Removals []fleet.Hold `json:"removals"`
	// Deleted says that the Sync has gone.
	Deleted bool `json:"deleted"`
}

type deleteOptions struct {
	deletion
	yes, noHooks bool
	timeout      time.Duration
	stdin        io.Reader
}

func newDeleteCommand() *cobra.Command {
	o := deleteOptions{timeout: 5 * time.Minute, deletion: deletion{Removals: []fleet.Hold{}}}
	cmd := &cobra.Command{
		Use:   "delete SYNC",
		Short: "Delete a Sync, with or without what it has delivered",
		Long: `Show all that deleting a Sync deletes on its clusters, ask once, and wait until it
has gone. Objects that are marked to be kept stay.

With --orphan the clusters keep everything. That is also the way back for a Sync
that was deleted by mistake: run it, then apply the Sync again.

A cluster that does not answer within 20 seconds is shown without a list, and
keeps its guarded objects. The exit code is 1 if a cluster would lose something
that was not shown or a delete hook fails, and 2 on timeout, with the deletion
going on.`,
		Example: `  nave delete shop
  nave delete shop --orphan --yes`,
		Args: arguments(1, 1),
	}
	con := newConsole(cmd)
	cmd.Flags().BoolVar(&o.Orphan, "orphan", false, "Leave the objects on the clusters")
	cmd.Flags().BoolVar(&o.noHooks, "no-hooks", false, "Do not run the delete hooks of charts")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "Do not ask")
	cmd.Flags().Var((*period)(&o.timeout), "timeout", "How long to wait for the Sync to go")
	cmd.ValidArgsFunction = con.completeSyncs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Sync, o.stdin = args[0], cmd.InOrStdin()
		h, err := con.connect(cmd.Context())
		if err != nil {
			return err
		}
		o.Namespace = h.Namespace
		return errors.Join(o.run(cmd.Context(), con, h), con.result(o.deletion))
	}
	return cmd
}

func (o *deleteOptions) run(ctx context.Context, con *console, h *hub.Client) error {
	s, err := fleet.Read(ctx, h, o.Scope)
	if err != nil {
		return err
	}
	if err := s.Require("SyncTarget"); err != nil {
		return err
	}
	sync := &s.Syncs[0]
	if owner := sync.Annotations[v1alpha1.OwnerAnnotation]; owner != "" {
		_, parent, _ := strings.Cut(owner, "/") // The mark begins with the hub's name.
		con.stderr.Warning("the Sync " + parent + " delivers this Sync, and creates it again unless it has left Git")
	}
	if set := sync.Labels[v1alpha1.SetLabel]; set != "" && !sync.Leaves() {
		con.stderr.Warning("the SyncSet " + set + " keeps this Sync, and creates it again for as long as it lists it")
	}
	switch o.Orphan = o.Orphan || sync.Spec.Orphans(); {
	case o.Orphan:
		err = o.orphan(ctx, con, h, s)
	case sync.DeletionTimestamp != nil:
		err = o.empty(ctx, con, h, sync, (*fleet.Snapshot).EmptyingsListed)
	default:
		var preview *v1alpha1.Intervention
		if preview, err = con.actor(h).Intervene(ctx, o.Sync, v1alpha1.InterventionSpec{Action: v1alpha1.ActionPreview}); err != nil {
			return err
		}
		// If this fails, the controller deletes it after ten minutes.
		defer func() { _ = h.Delete(context.WithoutCancel(ctx), preview) }()
		err = o.empty(ctx, con, h, sync, previewed(preview.Name))
	}
	if err != nil {
		return err
	}
	return o.awaitGone(ctx, con, h, sync)
}

// previewed returns a test for whether every cluster has answered a preview.
func previewed(name string) func(*fleet.Snapshot) bool {
	return func(s *fleet.Snapshot) bool {
		return !slices.ContainsFunc(s.Targets, func(t v1alpha1.SyncTarget) bool {
			return t.Spec.HasContent() && t.Spec.Remove == "" && (t.Spec.Preview != name || !fleet.Listed(&t))
		})
	}
}

func (o *deleteOptions) confirm(ctx context.Context, con *console, question string) error {
	if o.yes {
		return nil
	}
	return con.confirm(ctx, o.stdin, question, "nothing was deleted", "--yes")
}

func (o *deleteOptions) orphan(ctx context.Context, con *console, h *hub.Client, s *fleet.Snapshot) error {
	var clusters []string
	for _, target := range s.Targets {
		if target.Spec.HasContent() {
			clusters = append(clusters, target.Spec.ClusterName)
		}
	}
	con.out.Linef("Sync %s goes. Its objects stay, and are no longer repaired, on: %s.", o.Sync, cmp.Or(fleet.Some(clusters, 10), "no cluster"))
	if err := o.confirm(ctx, con, "Delete the Sync, and leave its objects?"); err != nil {
		return err
	}
	sync := &s.Syncs[0]
	if err := h.Patch(ctx, sync, `{"spec":{"deletionPolicy":"Orphan"}}`); err != nil {
		return err
	}
	return h.Delete(ctx, sync)
}

// empty approves what it has shown before it deletes the Sync, so that a "no" leaves the Sync as it was.
func (o *deleteOptions) empty(ctx context.Context, con *console, h *hub.Client, sync *v1alpha1.Sync, answered func(*fleet.Snapshot) bool) error {
	s, err := awaitSnapshot(ctx, con, h, o.Sync, answered)
	if err != nil {
		return err
	}
	for i := range s.Targets {
		if target := &s.Targets[i]; target.Spec.HasContent() && (target.Spec.Remove == "" || target.Status.Hold != nil) {
			removal := fleet.EmptyingOf(target, target.DeletionHold())
			if removal.Cause = ""; o.skipsHooks(sync) {
				removal.Hooks = nil
			}
			o.Removals = append(o.Removals, removal)
		}
	}
	con.out.Holds(o.Removals)
	if err := o.confirm(ctx, con, "Delete Sync "+o.Sync+" and these objects?"); err != nil {
		return err
	}
	if !o.noHooks || sync.Annotations[v1alpha1.DeleteHooksAnnotation] != "" {
		return o.approveAndDelete(ctx, h, sync)
	}
	const annotate = `{"metadata":{"annotations":{"` + v1alpha1.DeleteHooksAnnotation + `":%s}}}`
	if err := h.Patch(ctx, sync, fmt.Sprintf(annotate, strconv.Quote(v1alpha1.DeleteHooksSkip))); err != nil {
		return err
	}
	if err := o.approveAndDelete(ctx, h, sync); err != nil {
		// A later deletion must not skip its hooks unasked.
		return errors.Join(err, h.Patch(context.WithoutCancel(ctx), sync, fmt.Sprintf(annotate, "null")))
	}
	return nil
}

func (o *deleteOptions) approveAndDelete(ctx context.Context, h *hub.Client, sync *v1alpha1.Sync) error {
	if len(o.Removals) == 0 {
		return h.Delete(ctx, sync)
	}
	approval, err := fleet.Actor{Hub: h}.ApproveHolds(ctx, fleet.Scope{Namespace: h.Namespace, Sync: o.Sync}, o.Removals)
	if err != nil {
		return err
	}
	if err := h.Delete(ctx, sync); err != nil {
		// It must not wait for a deletion that is made by mistake.
		return errors.Join(err, h.Delete(context.WithoutCancel(ctx), approval))
	}
	return nil
}

func (o *deleteOptions) skipsHooks(sync *v1alpha1.Sync) bool {
	return o.noHooks || sync.Annotations[v1alpha1.DeleteHooksAnnotation] != ""
}

// awaitGone waits until the Sync has gone, or needs a person again.
func (o *deleteOptions) awaitGone(ctx context.Context, con *console, h *hub.Client, sync *v1alpha1.Sync) error {
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	waitsFor := "the hub did not answer"
	gone := func(ctx context.Context, h *hub.Client) (bool, error) {
		s, err := fleet.ReadStatus(ctx, h, o.Scope)
		if apierrors.IsNotFound(err) || err == nil && s.Syncs[0].UID != sync.UID {
			return true, nil
		} else if err != nil {
			return false, err
		}
		ready := meta.FindStatusCondition(s.Syncs[0].Status.Conditions, v1alpha1.ConditionReady)
		switch {
		case s.Controller.Down():
			waitsFor = s.Controller.Cause()
		case ready != nil && ready.Reason == v1alpha1.ReasonRemoving:
			waitsFor = ready.Message
		default:
			waitsFor = "the controller has not reported on it; is it running?"
		}
		return false, cmp.Or(o.checkHolds(s), o.checkHooks(s))
	}
	err := h.Follow(ctx, hub.Confirmed(gone), con.warnOfOutage)
	if outage, ok := errors.AsType[*hub.OutageError](err); ok {
		waitsFor = outage.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: the deletion of Sync %s goes on: %s", await.ErrTimeout, o.Sync, waitsFor)
	}
	if o.Deleted = err == nil; o.Deleted {
		con.out.Linef("Deleted Sync %s.", o.Sync)
	}
	return err
}

// checkHolds fails if a cluster would lose something that was not shown.
func (o *deleteOptions) checkHolds(s *fleet.Snapshot) error {
	for i := range s.Targets {
		target := &s.Targets[i]
		if o.Orphan || target.Spec.Leaving == nil || !target.Spec.Leaving.SyncDeleted || !fleet.Reported(target) {
			continue
		}
		for _, hold := range fleet.HoldsOf(target) {
			approved := func(shown fleet.Hold) bool { return shown.ID == hold.ID || shown.ID == target.Spec.Leaving.Hold }
			if hold.Count > 0 && !slices.ContainsFunc(o.Removals, approved) {
				return fmt.Errorf("what would go on %s has changed, so that cluster is held; run this command again to see it", hold.Cluster)
			}
		}
	}
	return nil
}

// checkHooks fails if a delete hook has. Nothing else is judged for health during a removal.
func (o *deleteOptions) checkHooks(s *fleet.Snapshot) error {
	for i := range s.Targets {
		target := &s.Targets[i]
		if o.Orphan || o.skipsHooks(&s.Syncs[0]) || target.Spec.Remove == "" || len(target.Status.Unhealthy) == 0 {
			continue
		}
		if plan.Condition(target, v1alpha1.ConditionSynced).Reason == v1alpha1.ReasonPruneFailed &&
			plan.Condition(target, v1alpha1.ConditionHealthy).Reason == v1alpha1.ReasonUnhealthy {
			failed := target.Status.Unhealthy[0]
			return fmt.Errorf("on %s, %s: %s; to go on without the hooks, add --no-hooks", target.Spec.ClusterName, failed.Object, failed.Message)
		}
	}
	return nil
}

// awaitSnapshot returns the snapshot of a Sync once it is ready, or as it is when the clusters have had their time.
func awaitSnapshot(ctx context.Context, con *console, h *hub.Client, sync string, ready func(*fleet.Snapshot) bool) (*fleet.Snapshot, error) {
	scope := fleet.Scope{Namespace: h.Namespace, Sync: sync}
	patience, cancel := context.WithTimeout(ctx, listingPatience)
	defer cancel()
	var s *fleet.Snapshot
	// SyncTargets that lag behind the Sync may only seem ready, so the outcome has to be confirmed.
	err := h.Follow(patience, hub.Confirmed(func(ctx context.Context, h *hub.Client) (_ bool, err error) {
		s, err = fleet.Read(ctx, h, scope)
		return err == nil && ready(s), err
	}), con.warnOfOutage)
	if outage, ok := errors.AsType[*hub.OutageError](err); ok {
		return nil, outage // Another read would only hang.
	}
	if err == nil || patience.Err() == nil {
		return s, err
	}
	return fleet.Read(ctx, h, scope)
}
