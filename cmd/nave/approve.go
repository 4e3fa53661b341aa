package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// approval is the output of `nave approve -o json`.
type approval struct {
	Holds []fleet.Hold `json:"holds"`
	// Intervention and Until are those of the holds. Each wave has its own.
	Intervention string            `json:"intervention,omitempty"`
	Until        *metav1.Time      `json:"until,omitempty"`
	Waves        []fleet.Clearance `json:"waves"`
}

type approveOptions struct {
	fleet.Scope
	yes, now      bool
	takeover      bool
	ids           []string
	wave, release string
	stdin         io.Reader
}

func newApproveCommand() *cobra.Command {
	var o approveOptions
	cmd := &cobra.Command{
		Use:   "approve SYNC",
		Short: "Review held deletions and waiting waves, and let them go ahead",
		Long: `Show the deletions that Nave holds for a Sync and the waves that await approval,
ask for confirmation, and approve exactly those. If what would be deleted changes,
or a push changes the release, it waits again. An approval of deletions lapses
after 24 hours.

--hold approves only deletions; --wave, --release and --now approve none. Without
a terminal, nothing is approved unless --yes, --hold or --release is given.

--now is for one urgent release, and lists what it skips. The order of the waves,
maxConcurrent and maxFailures still hold, so a fix that is not healthy stops at the
canary. It refuses a release that is rolled back.

--takeover lets this hub take the place of another of the same name, for all Syncs
and clusters. That hub then stops writing to them.`,
		Example: `  nave approve shop
  nave approve shop --cluster eu-1 --yes
  nave approve shop --hold 3f9c2a1b --hold 77d0e4c5
  nave approve shop --wave production --release 12
  nave approve shop --now
  nave approve --takeover`,
		Args: arguments(0, 1),
	}
	con := newConsole(cmd)
	con.addCluster(cmd, &o.Cluster, "Approve on this cluster only")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "Approve whatever waits, without asking")
	cmd.Flags().StringSliceVar(&o.ids, "hold", nil, "Approve only the hold with this `ID`, without asking; repeatable")
	cmd.Flags().Var((*nonEmpty)(&o.wave), "wave", "Approve the wave with this `NAME`, even before its turn")
	cmd.Flags().Var((*nonEmpty)(&o.release), "release", "Approve without asking, but only if release `N` is the one that waits")
	cmd.Flags().BoolVar(&o.now, "now", false, "Let the newest release skip approval, windows, soak, checks, the extension, dependencies and earlier failures")
	cmd.Flags().BoolVar(&o.takeover, "takeover", false, "Take the place of the hub whose inventories block this one")
	completeFlag(cmd, "wave", con.completeOfSync(waveNames))
	completeFlag(cmd, "release", cobra.NoFileCompletions)
	cmd.ValidArgsFunction = con.completeSyncs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Sync, o.stdin = optional(args), cmd.InOrStdin()
		switch {
		case o.takeover && (o.onlyWaves() || o.Cluster != "" || cmd.Flags().Changed("hold")):
			return errors.New("--takeover holds for all clusters, and does not go with --cluster, --hold, --wave, --release or --now")
		case o.takeover:
			return o.takeOver(cmd.Context(), con)
		case o.Sync == "":
			return arguments(1, 1)(cmd, args)
		case cmd.Flags().Changed("hold") && len(o.ids) == 0:
			return errors.New("--hold must not be empty")
		case len(o.ids) > 0 && o.onlyWaves():
			return errors.New("--hold does not go with --wave, --release or --now")
		}
		return o.run(cmd.Context(), con)
	}
	return cmd
}

func (o *approveOptions) onlyWaves() bool { return o.now || o.wave != "" || o.release != "" }

func (o *approveOptions) run(ctx context.Context, con *console) error {
	h, err := con.connect(ctx)
	if err != nil {
		return err
	}
	o.Namespace = h.Namespace
	snapshot, err := o.read(ctx, con, h)
	if err != nil {
		return err
	}
	result := approval{Holds: []fleet.Hold{}, Waves: []fleet.Clearance{}}
	if err := errors.Join(o.findHolds(snapshot, &result), o.findWaves(snapshot, &result)); err != nil {
		return err
	}
	if len(result.Holds)+len(result.Waves) == 0 {
		con.out.Linef("Nothing is held for %s, and nothing awaits approval.", o.Scope)
	}
	con.out.Holds(result.Holds)
	con.out.Clearances(result.Waves)
	if i := slices.IndexFunc(snapshot.Targets, func(t v1alpha1.SyncTarget) bool { return o.awaitsPrune(&t) }); i >= 0 {
		spec := snapshot.Targets[i].Spec
		con.stderr.Warning("more may be held on " + spec.ClusterName + " once " + spec.DeferPrune)
	}
	for _, r := range snapshot.Rollbacks() {
		con.stderr.Warning("an approval does not lift the rollback of " + r.String() + "; this does: " + r.RetryCommand())
	}
	if len(result.Holds)+len(result.Waves) == 0 {
		return con.result(result)
	}
	if err = o.confirm(ctx, con, result); err == nil {
		err = o.approve(ctx, con, h, &result)
	}
	return errors.Join(err, con.result(result))
}

func (o *approveOptions) read(ctx context.Context, con *console, h *hub.Client) (*fleet.Snapshot, error) {
	stranger := fmt.Errorf("cluster %q is not among those that Sync %s delivers to", o.Cluster, o.Sync)
	// A cluster that has been deleted may still have a hold, so it need not exist.
	s, err := fleet.Read(ctx, h, fleet.Scope{Namespace: o.Namespace, Sync: o.Sync})
	if ready := o.holdsListed(); err == nil && !ready(s) {
		s, err = awaitSnapshot(ctx, con, h, o.Sync, ready)
	}
	if err != nil {
		return nil, err
	}
	if o.Cluster != "" && !s.Narrow(o.Cluster) {
		return nil, cmp.Or(s.Require("SyncTarget"), stranger)
	}
	return s, s.Require("SyncTarget")
}

// holdsListed returns a test for whether the clusters have said what is held. A
// deferred prune shows no hold, so the test waits for what each of those comes to.
func (o *approveOptions) holdsListed() func(*fleet.Snapshot) bool {
	deferred := sets.New[string]()
	return func(s *fleet.Snapshot) bool {
		ready := s.EmptyingsListed()
		for _, t := range s.Targets {
			if o.awaitsPrune(&t) {
				deferred.Insert(t.Name)
			}
			ready = ready && (!deferred.Has(t.Name) || fleet.Listed(&t))
		}
		return ready
	}
}

// awaitsPrune reports whether the options concern a target whose prune is deferred.
func (o *approveOptions) awaitsPrune(target *v1alpha1.SyncTarget) bool {
	return target.Spec.DeferPrune != "" && !o.onlyWaves() && (o.Cluster == "" || o.Cluster == target.Spec.ClusterName)
}

// findHolds adds the current holds that the options select, by cluster.
func (o *approveOptions) findHolds(s *fleet.Snapshot, result *approval) error {
	if o.onlyWaves() {
		return nil
	}
	for i := range s.Targets {
		for _, hold := range fleet.HoldsOf(&s.Targets[i]) {
			if len(o.ids) == 0 || slices.Contains(o.ids, hold.ID) {
				result.Holds = append(result.Holds, hold)
			}
		}
	}
	for _, id := range o.ids {
		if !slices.ContainsFunc(result.Holds, func(hold fleet.Hold) bool { return hold.ID == id }) {
			return fmt.Errorf("%q is not a current hold of %s, so nothing was approved; see them without --hold", id, o.Scope)
		}
	}
	slices.SortStableFunc(result.Holds, func(a, b fleet.Hold) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return nil
}

// findWaves adds the clearances that the options ask for.
func (o *approveOptions) findWaves(s *fleet.Snapshot, result *approval) (err error) {
	var waves []fleet.Clearance
	switch {
	case o.now:
		waves, err = s.Expedite(o.wave)
	case o.wave != "":
		waves, err = s.Approve(o.wave)
	case len(o.ids) == 0:
		waves = s.Awaited()
	}
	switch {
	case err != nil || o.release == "":
	case len(waves) == 0 && o.wave != "" && s.Newest().Is(o.release): // It is in that wave already, as after a commit to other files.
	case len(waves) == 0:
		err = fmt.Errorf("nothing was approved: no release awaits approval for %s", o.Scope)
	case !s.Newest().Is(o.release):
		err = fmt.Errorf("nothing was approved: what waits is %s, not %s", s.Newest(), o.release)
	}
	result.Waves = append(result.Waves, waves...)
	return err
}

// approve writes what was shown, and reads nothing anew before it has.
func (o *approveOptions) approve(ctx context.Context, con *console, h *hub.Client, result *approval) error {
	if len(result.Holds) > 0 {
		intervention, err := con.actor(h).ApproveHolds(ctx, o.Scope, result.Holds)
		if err != nil {
			return err
		}
		con.out.Linef("Approved the deletions, by Intervention %s.", intervention.Name)
		result.Intervention, result.Until = intervention.Name, intervention.Spec.Until
	}
	for i, c := range result.Waves {
		intervention, err := con.actor(h).Clear(ctx, o.Sync, c)
		if err != nil {
			return err
		}
		con.out.Linef("Approved %s, by Intervention %s.", c.Release, intervention.Name)
		result.Waves[i].Intervention = intervention.Name
	}
	if sync := new(v1alpha1.Sync); len(result.Waves) > 0 && h.Get(ctx, o.Sync, sync) == nil && sync.Status.Release != result.Waves[0].Release.Name {
		con.stderr.Warning(sync.Status.Release + " has been released meanwhile; whatever it changes is not approved")
	}
	con.out.Linef("Follow it with: nave status %s -n %s --watch", o.Sync, o.Namespace)
	return nil
}

func waveNames(s *fleet.Snapshot) (names []cobra.Completion) {
	for _, wave := range fleet.WaveSpecs(&s.Syncs[0]) {
		names = append(names, wave.Name)
	}
	return names
}

func (o *approveOptions) confirm(ctx context.Context, con *console, shown approval) error {
	if o.yes || len(o.ids) > 0 || o.release != "" {
		return nil
	}
	question, flags := "Delete these objects, and roll this release out?", "--hold ID or --release N"
	if len(shown.Waves) == 0 {
		question, flags = "Delete these objects?", "--hold ID"
	} else if len(shown.Holds) == 0 {
		question, flags = "Roll this release out?", fmt.Sprintf("--release %d", shown.Waves[0].Release.Number)
	}
	return con.confirm(ctx, o.stdin, question, "nothing was approved", "--yes or "+flags)
}
