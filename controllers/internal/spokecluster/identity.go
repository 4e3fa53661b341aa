package spokecluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// +kubebuilder:rbac:groups=nave.dev,resources=spokeclusters,verbs=patch

// manager differs from delivery's field manager, so that a Sync that applies a
// SpokeCluster does not take these writes for its own.
const manager = "nave-spokecluster"

// accepts reports whether a SpokeCluster may stand for the cluster that answers.
func accepts(spoke *v1alpha1.SpokeCluster, found v1alpha1.KnownCluster) bool {
	known := spoke.Known()
	rebuilt := known.Server != "" && known.Server == found.Server && found.Server != agentAddress
	return known.ID == "" || known.ID == found.ID || rebuilt ||
		spoke.Annotations[v1alpha1.AcceptClusterAnnotation] == found.ID
}

// clusterChanged is the Ready condition of a SpokeCluster that does not accept what it found.
func clusterChanged(spoke *v1alpha1.SpokeCluster, found v1alpha1.KnownCluster) status.Verdict {
	command := fmt.Sprintf("kubectl annotate spokecluster %s --overwrite %s=%s",
		spoke.Name, v1alpha1.AcceptClusterAnnotation, found.ID)
	if spoke.Annotations[v1alpha1.OwnerAnnotation] != "" {
		// The Sync that delivers this SpokeCluster would remove what kubectl adds.
		command += " --field-manager=" + manager
	}
	if found.Server == agentAddress {
		return status.False(v1alpha1.ReasonClusterChanged, fmt.Sprintf(
			"the agent runs in the cluster %s, not in %s, so nothing is delivered or removed; if that was rebuilt or replaced, accept it with `%s`",
			found.ID, spoke.Known().ID, command))
	}
	return status.False(v1alpha1.ReasonClusterChanged, fmt.Sprintf(
		"the credentials lead to the cluster %s, not to %s, so nothing is delivered or removed; "+
			"put the right ones back, or accept that cluster, as nave join --force would, with `%s`",
		describe(found), describe(spoke.Known()), command))
}

func describe(cluster v1alpha1.KnownCluster) string {
	if cluster.Server == "" {
		return cluster.ID
	}
	// A long address must not push the command out of the message.
	return fmt.Sprintf("%s (%s)", cluster.ID, status.Clip(cluster.Server, 200))
}

// setHeld sets the Held condition, which exists only while it is true.
func setHeld(s *v1alpha1.CommonStatus, ready status.Verdict) {
	if ready.Reason == v1alpha1.ReasonClusterChanged {
		status.Set(s, v1alpha1.ConditionHeld, status.True(ready.Reason, ready.Message))
	} else {
		meta.RemoveStatusCondition(&s.Conditions, v1alpha1.ConditionHeld)
	}
}

// saveKnown copies the cluster in the status to the annotation that outlasts a restore.
func (r *reconciler) saveKnown(ctx context.Context, spoke *v1alpha1.SpokeCluster) error {
	known, err := json.Marshal(spoke.Known())
	if err != nil || spoke.Status.ID == "" || spoke.Annotations[v1alpha1.KnownClusterAnnotation] == string(known) {
		return err
	}
	patch, err := annotationPatch(spoke.UID, v1alpha1.KnownClusterAnnotation, string(known))
	if err != nil {
		return err
	}
	err = r.hub.Patch(ctx, spoke.DeepCopy(), client.RawPatch(types.MergePatchType, patch), client.FieldOwner(manager))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("annotating the SpokeCluster with its cluster: %w", err)
	}
	return nil
}

// annotationPatch is a merge patch that fails on a later object of the same name.
func annotationPatch(uid types.UID, key, value string) ([]byte, error) {
	return json.Marshal(map[string]any{
		"metadata": map[string]any{"uid": uid, "annotations": map[string]string{key: value}},
	})
}

// annotated passes the updates that accept another cluster or another agent.
var annotated = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return slices.ContainsFunc([]string{v1alpha1.AcceptClusterAnnotation, v1alpha1.AgentKeyAnnotation, v1alpha1.JoinTokenAnnotation}, func(key string) bool {
		return e.ObjectOld.GetAnnotations()[key] != e.ObjectNew.GetAnnotations()[key]
	})
}}
