package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

var reconcilable = map[string]hub.Kind{
	"sync":   hub.Sync,
	"source": hub.GitSource, "gitsource": hub.GitSource, "ocisource": hub.OCISource,
	"set": hub.SyncSet, "syncset": hub.SyncSet,
	"cluster": hub.SpokeCluster, "spokecluster": hub.SpokeCluster, "spoke": hub.SpokeCluster,
}

// reconciled is the output of `nave reconcile -o json`.
type reconciled struct {
	Kind      hub.Kind `json:"kind"`
	Namespace string   `json:"namespace,omitempty"`
	Name      string   `json:"name"`
	fleet.Verdict
	Revision string `json:"revision,omitempty"`
}

func newReconcileCommand() *cobra.Command {
	timeout := 5 * time.Minute
	cmd := &cobra.Command{
		Use:   "reconcile [KIND/]NAME",
		Short: "Make the controller act now, and print the result",
		Long: `Make the controller act on a sync (the default), a source, a set or a cluster now,
and print how it stands afterwards. Reconciling a Sync fetches its source first.
A source is the GitSource of that name, or else the OCISource.
Delivery may go on after this command returns; "nave wait" waits for that.

The exit code is 1 if the fetch or the probe failed, or the Sync is stalled.`,
		Example: `  nave reconcile shop
  nave reconcile source/fleet
  nave reconcile cluster eu-1`,
		Args: arguments(1, 2),
	}
	con := newConsole(cmd)
	cmd.Flags().Var((*period)(&timeout), "timeout", "How long to wait for the controller")
	cmd.ValidArgsFunction = con.completeReconcilable
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		kind, name, err := parseReconcilable(args)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
		defer cancel()
		err = runReconcile(ctx, con, kind, name)
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("timed out: the controller has not acted on %s %s; is it running?", kind, name)
		}
		return err
	}
	return cmd
}

func parseReconcilable(args []string) (hub.Kind, string, error) {
	word, name, found := strings.Cut(strings.Join(args, "/"), "/")
	if !found {
		return hub.Sync, word, nil
	}
	kind, ok := reconcilable[strings.TrimSuffix(strings.ToLower(word), "s")]
	if !ok {
		return "", "", fmt.Errorf("cannot reconcile kind %q; the kinds are sync, source, set and cluster", word)
	}
	if name == "" || strings.Contains(name, "/") {
		return "", "", fmt.Errorf("%q is not NAME, KIND/NAME or KIND NAME", strings.Join(args, " "))
	}
	return kind, name, nil
}

func runReconcile(ctx context.Context, con *console, kind hub.Kind, name string) error {
	h, err := con.connect(ctx)
	if err != nil {
		return err
	}
	obj := map[hub.Kind]client.Object{
		hub.Sync: &v1alpha1.Sync{}, hub.GitSource: &v1alpha1.GitSource{}, hub.SpokeCluster: &v1alpha1.SpokeCluster{},
		hub.OCISource: &v1alpha1.OCISource{}, hub.SyncSet: &v1alpha1.SyncSet{},
	}[kind]
	err = h.Get(ctx, name, obj)
	if registry := (&v1alpha1.OCISource{}); err != nil && kind == hub.GitSource && h.Get(ctx, name, registry) == nil {
		kind, obj = hub.OCISource, registry
	} else if err != nil {
		return err
	}
	request, err := h.RequestReconcile(ctx, obj)
	if err != nil {
		return err
	}
	if err := recordRetry(ctx, con.actor(h), obj); err != nil {
		return err
	}
	obj, err = hub.Await(ctx, h, obj, func(obj client.Object) bool {
		status, _ := describeReconciled(obj)
		return request.Handled(obj, status)
	})
	if err != nil {
		return err
	}

	status, result := describeReconciled(obj)
	result.Kind, result.Namespace, result.Name = kind, obj.GetNamespace(), name
	subject := string(kind) + " " + name
	if result.Revision != "" {
		subject += " at " + fleet.Short(result.Revision)
	}
	if failure := reconcileFailure(result, status); failure != "" {
		con.out.Next(result.Next)
		return errors.Join(fmt.Errorf("%s: %s", subject, failure), con.result(result))
	}
	con.out.Verdict(subject, result.Verdict)
	return con.result(result)
}

// recordRetry tells the history of a request that may lift a wave's failure. Any other is routine, and would flood it.
func recordRetry(ctx context.Context, actor fleet.Actor, obj client.Object) error {
	sync, is := obj.(*v1alpha1.Sync)
	if !is || !slices.ContainsFunc(fleet.WavesOf(sync), func(w v1alpha1.WaveStatus) bool { return w.State == v1alpha1.WaveFailed }) {
		return nil
	}
	return actor.Record(ctx, fleet.Scope{Namespace: sync.Namespace, Sync: sync.Name}, v1alpha1.ActionReconcile)
}

func describeReconciled(obj client.Object) (v1alpha1.CommonStatus, reconciled) {
	switch obj := obj.(type) {
	case *v1alpha1.Sync:
		return obj.Status.CommonStatus, reconciled{Verdict: fleet.NewSync(obj, nil).Verdict, Revision: obj.Status.Revision}
	case v1alpha1.Source:
		status := obj.View().Status
		return status.CommonStatus, reconciled{Verdict: fleet.NewSource(obj).Verdict, Revision: status.Revision}
	case *v1alpha1.SyncSet:
		return obj.Status.CommonStatus, reconciled{Verdict: fleet.NewSet(obj).Verdict, Revision: obj.Status.Revision}
	default:
		cluster := obj.(*v1alpha1.SpokeCluster)
		return cluster.Status.CommonStatus, reconciled{Verdict: fleet.NewCluster(cluster, nil).Verdict}
	}
}

// reconcileFailure says why the request came to nothing, if so. A Sync's other
// failures do not count: they may be those of the content before.
func reconcileFailure(r reconciled, status v1alpha1.CommonStatus) string {
	if r.Final() || r.Kind != hub.Sync && (r.State == reasons.Failed || r.State == reasons.Unreachable) {
		return fmt.Sprintf("%s (%s)", r.State, r.Cause())
	}
	source := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionSourceReady)
	if source != nil && source.Status == metav1.ConditionFalse {
		return fmt.Sprintf("its source is not ready (%s: %s)", source.Reason, source.Message)
	}
	return ""
}

func (c *console) completeReconcilable(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 1 {
		prefix = args[0] + "/" + prefix
	}
	word, start, qualified := strings.Cut(prefix, "/")
	if !qualified && len(args) == 0 {
		names, directive := c.complete(hub.Sync)(cmd, nil, prefix)
		for _, word := range []string{"source", "cluster"} {
			if strings.HasPrefix(word, prefix) {
				names = append(names, word)
			}
		}
		return names, directive
	}
	kind, ok := reconcilable[word]
	if !ok || len(args) > 1 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names, directive := c.complete(kind)(cmd, nil, start)
	if len(args) == 0 {
		for i, name := range names {
			names[i] = word + "/" + name
		}
	}
	return names, directive
}
