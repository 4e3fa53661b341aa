package inspect

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
)

const (
	maxEvents = 30
)

// An Object is a live one.
type Object struct {
	Health  v1alpha1.ObjectHealth `json:"health"`
	Message string                `json:"message,omitempty"`
	// Owners lead up to the one that the Sync has delivered.
	Owners []v1alpha1.ObjectRef `json:"owners,omitempty"`
	// Manifest is YAML, and Diff leads from there to what Git wants.
	Manifest Text `json:"manifest"`
	Diff     Text `json:"diff"`
	// Events are the last ones, the newest first, unless NoEvents says why they are not shown.
	Events   []Event `json:"events,omitempty"`
	NoEvents string  `json:"noEvents,omitempty"`
}

// A Text is shown unless Missing says why not.
type Text struct {
	Text    string `json:"text,omitempty"`
	Missing string `json:"missing,omitempty"`
}

// An Event is one of Kubernetes'.
type Event struct {
	Warning bool      `json:"warning,omitempty"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Count   int32     `json:"count,omitempty"`
	Last    time.Time `json:"last"`
}

var secretValues = Text{Missing: "it may hold values that were decrypted, or that a chart has generated"}

func (in *Inspector) object(ctx context.Context, object ref, git Wanted) (*Object, error) {
	obj, l, err := in.newFamily().find(ctx, object)
	if err != nil {
		return nil, err
	}
	spec := v1alpha1.SyncTargetSpec{Content: git.Content}
	kept, err := in.installer.Kept(ctx, apply.Order{Spec: spec, Hub: apply.Hub{Any: true}})
	if err != nil {
		return nil, err
	}
	// Then nothing says which fields a chart has generated.
	unmarked := kept != nil && kept.Unmarked || kept == nil && git.Rendered
	o := &Object{Health: l[0].health, Message: l.message(), Manifest: secretValues, Diff: secretValues}
	for _, owner := range l[1:] {
		o.Owners = append(o.Owners, owner.ref)
	}
	if unmarked || l.quotable() || isSecret(l[0].ref) {
		o.NoEvents = "they are withheld, as they may quote a secret value"
	} else if o.Events, err = in.events(ctx, l[0]); err != nil {
		o.NoEvents = err.Error()
	}
	switch {
	case unmarked || l.decrypted() || slices.ContainsFunc(l[1:], func(m *member) bool { return m.generated }):
	case len(l) > 1:
		delivered, err := in.reader.get(ctx, l[len(l)-1].ref)
		if err != nil {
			return nil, err
		}
		hideUnlessIn(obj.Object, delivered.Object)
		o.Manifest, o.Diff = manifestOf(obj, l[0].ref), Text{Missing: "it is not in Git; " + l[1].ref.String() + " has made it"}
	default:
		if git.Rendered && git.Unknown == "" {
			git.Set = kept.Set
		}
		o.Manifest, o.Diff = manifestOf(obj, l[0].ref), in.diff(ctx, l[0].ref, spec, git)
	}
	return o, nil
}

func (in *Inspector) diff(ctx context.Context, object ref, spec v1alpha1.SyncTargetSpec, git Wanted) Text {
	if git.Set == nil {
		return Text{Missing: git.Unknown}
	}
	// Only the scope of the object's own kind matters.
	wanted, listed := git.Set.Objects(func(schema.GroupVersionKind) (_, known bool) { return object.Namespace != "", true })[object]
	if !listed {
		return Text{Missing: "Git does not have it any more"}
	}
	switch comparison, err := in.applier.Compare(ctx, spec, wanted); {
	case err != nil:
		return Text{Missing: "a dry run of its manifest fails: " + err.Error()}
	case comparison == nil:
		return secretValues
	default:
		return Text{Text: clip(compareManifests(comparison.Before, comparison.After).Diff, maxManifestBytes)}
	}
}

func (in *Inspector) events(ctx context.Context, m *member) (all []Event, _ error) {
	of := ref{Kind: "Event", Namespace: cmp.Or(m.ref.Namespace, metav1.NamespaceDefault)}
	err := in.reader.list(ctx, of, "involvedObject.uid="+m.uid, func(obj *unstructured.Unstructured) {
		var e corev1.Event
		if runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &e) != nil {
			return
		}
		series := cmp.Or(e.Series, &corev1.EventSeries{})
		all = append(all, Event{
			Warning: e.Type == corev1.EventTypeWarning, Reason: e.Reason, Message: clip(e.Message, 1024), Count: max(e.Count, series.Count),
			Last: cmp.Or(series.LastObservedTime.Time, e.LastTimestamp.Time, e.CreationTimestamp.Time),
		})
	})
	slices.SortStableFunc(all, func(a, b Event) int { return b.Last.Compare(a.Last) })
	return all[:min(len(all), maxEvents)], err
}
