// Package inspect shows what one Sync has on one cluster: its objects down to their
// Pods, and their manifests, Events and logs.
//
// It reads as the Sync's user, and shows only objects that bear the Sync's mark or
// descend from one that does. No answer holds a Secret's value, or a manifest or
// a message that a decrypted or generated value may be in. A log is shown as it is.
package inspect

import (
	"context"
	"errors"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
)

// A Question is an Inspection's, with what the hub knows of its Sync.
type Question struct {
	v1alpha1.InspectionSpec
	// Inventory is that of the SyncTarget, for a Tree.
	Inventory []v1alpha1.ObjectGroup `json:"inventory,omitempty"`
	// Git is for an Object.
	Git Wanted `json:"git,omitzero"`
}

// Wanted is what a live object is compared with.
type Wanted struct {
	Content v1alpha1.Content `json:"content"`
	// Rendered says that the cluster has a render of its own, which counts in place of Set.
	Rendered bool       `json:"rendered,omitempty"`
	Set      *apply.Set `json:"set,omitempty"`
	// Unknown says why there is nothing to compare with.
	Unknown string `json:"unknown,omitempty"`
}

// An Answer has the field for the view that was asked for.
type Answer struct {
	Tree       *Tree       `json:"tree,omitempty"`
	Object     *Object     `json:"object,omitempty"`
	Log        *Log        `json:"log,omitempty"`
	Saved      *Saved      `json:"saved,omitempty"`
	Difference *Difference `json:"difference,omitempty"`
}

// MaxAnswerBytes bounds an Answer's JSON.
const MaxAnswerBytes = 16 << 20

// An Inspector serves one Sync on one cluster. It is not safe for concurrent use.
type Inspector struct {
	cluster   charts.Cluster
	applier   *apply.Applier
	installer *charts.Installer
	reader    reader
	// savedFor is the generation of the objects whose arrival the logs were last saved for.
	savedFor int64
}

// New returns an Inspector that reads as user, as its Applier and its Installer do.
func New(cluster charts.Cluster, applier *apply.Applier, installer *charts.Installer, user string) (*Inspector, error) {
	client, err := cluster.Client(user)
	return &Inspector{cluster: cluster, applier: applier, installer: installer, reader: reader{cluster, client}, savedFor: -1}, err
}

// Answer writes nothing to the cluster.
func (in *Inspector) Answer(ctx context.Context, q Question) (a Answer, err error) {
	switch q.View {
	case v1alpha1.ViewTree:
		a.Tree = new(in.tree(ctx, q.Inventory))
	case v1alpha1.ViewObject:
		a.Object, err = in.object(ctx, q.Object, q.Git)
	case v1alpha1.ViewLog:
		a.Log, err = in.podLog(ctx, q.Object, q.Container, q.Previous)
	case v1alpha1.ViewSavedLogs:
		a.Saved, err = in.saved(ctx)
	default:
		err = errors.New("the cluster's agent or controller is too old for the question; upgrade it")
	}
	return a, err
}

func (in *Inspector) newFamily() *family {
	return &family{reader: in.reader, mark: in.applier.Owner().String(), known: map[string]*member{}}
}
