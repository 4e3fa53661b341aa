package planner

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/shard"
)

// moveToShards gives each target of a snapshot its cluster's shard, by which a shard finds it.
// Nobody delivers to it until then, so this waits for no fetch and no render.
func (w targetWriter) moveToShards(ctx context.Context, s snapshot) error {
	return errors.Join(w.moveEach(ctx, s, s.Targets), w.moveEach(ctx, s, s.Placeholders))
}

func (w targetWriter) moveEach(ctx context.Context, s snapshot, targets map[string]*v1alpha1.SyncTarget) error {
	for name, target := range targets {
		cluster := s.Clusters[name]
		if cluster == nil || shard.Of(cluster) == shard.Of(target) {
			continue
		}
		moved := target.DeepCopy()
		moved.Labels[v1alpha1.ShardLabel] = string(shard.Of(cluster))
		if shard.Of(cluster) == "" {
			delete(moved.Labels, v1alpha1.ShardLabel)
		}
		if err := w.records.hub.Patch(ctx, moved, client.MergeFrom(target)); client.IgnoreNotFound(err) != nil {
			return err
		}
		targets[name] = moved
	}
	return nil
}
