package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// takeover is an item of the output of `nave approve --takeover -o json`.
type takeover struct {
	// Hub is the identity of the other hub, and Blocked are the Syncs and clusters on which it was met.
	Hub          string        `json:"hub"`
	Blocked      []fleet.Scope `json:"blocked"`
	Intervention string        `json:"intervention,omitempty"`
}

// takeOver accepts the identities of the hubs that block the Sync, or any Sync.
func (o *approveOptions) takeOver(ctx context.Context, con *console) error {
	h, err := con.connect(ctx)
	if err != nil {
		return err
	}
	if home, err := h.IsHome(ctx, h.Namespace); err != nil {
		return err
	} else if !home {
		return fmt.Errorf("a takeover holds for the whole hub, so it is approved in Nave's own namespace, not in %s", h.Namespace)
	}
	takeovers, err := findOtherHubs(ctx, h, o.Sync)
	if err != nil {
		return err
	}
	if len(takeovers) == 0 {
		con.out.Linef("No other hub is in the way.")
		return con.result(takeovers)
	}
	for _, t := range takeovers {
		var names []string
		for _, scope := range t.Blocked {
			names = append(names, scope.Sync+" on "+scope.Cluster)
		}
		con.out.Linef("The hub with the identity %s delivers %s.", t.Hub, fleet.Some(names, 10))
	}
	con.out.Linef("This hub would take its place for every Sync that both have, also on clusters that return later, and that hub would stop.")
	if !o.yes {
		if err := con.confirm(ctx, o.stdin, "Take over?", "nothing was approved", "--yes"); err != nil {
			return err
		}
	}
	for i, t := range takeovers {
		intervention := &v1alpha1.Intervention{
			ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, GenerateName: "takeover-"},
			Spec:       v1alpha1.InterventionSpec{Action: v1alpha1.ActionTakeover, Hub: t.Hub},
		}
		if err := con.actor(h).Create(ctx, intervention); err != nil {
			return err
		}
		takeovers[i].Intervention = intervention.Name
		con.out.Linef("Approved the takeover from %s, by Intervention %s.", t.Hub, intervention.Name)
	}
	return con.result(takeovers)
}

func findOtherHubs(ctx context.Context, h *hub.Client, sync string) ([]takeover, error) {
	targets, err := h.Targets(ctx, "", sync, "")
	if apierrors.IsForbidden(err) {
		targets, err = h.Targets(ctx, h.Namespace, sync, "")
	}
	blocked := map[string][]fleet.Scope{}
	for _, t := range targets {
		if id := t.Status.OtherHub; id != "" {
			blocked[id] = append(blocked[id], fleet.Scope{Namespace: t.Namespace, Sync: t.Spec.SyncName, Cluster: t.Spec.ClusterName})
		}
	}
	takeovers := []takeover{}
	for _, id := range slices.Sorted(maps.Keys(blocked)) {
		takeovers = append(takeovers, takeover{Hub: id, Blocked: blocked[id]})
	}
	return takeovers, err
}
