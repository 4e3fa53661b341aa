package planner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/extension"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
)

// A reviewer asks the extension about releases and waves.
type reviewer struct {
	// client is nil if there is no extension, and then all is allowed.
	client  *extension.Client
	bundles *bundles.Store
	events  publish.Recorder
}

// review says why the extension does not let a release be recorded, if so, and when to ask again.
func (r reviewer) review(
	ctx context.Context, s snapshot, next *v1alpha1.SyncReleaseSpec,
) (refusal status.Verdict, retry time.Time) {
	if r.client == nil || onlyDropsRenders(s.Release, next) {
		return status.Verdict{}, time.Time{}
	}
	review := r.client.AfterRender(ctx, extension.Proposal{
		Sync: s.Sync, Release: next, Commit: s.commit(), Clusters: s.Selected(),
		Read: func(bundle string) ([]*unstructured.Unstructured, error) {
			return r.bundles.Objects(ctx, s.Sync.Namespace, bundle)
		},
	})
	if name := plan.ReleaseName(next); review.Waived != "" {
		r.announceWaiver(s.Sync, name, fmt.Sprintf("%s goes on without the extension's word: %s", name, review.Waived))
	}
	return review.Refusal, review.Retry
}

// onlyDropsRenders reports whether next is latest, less the renders of clusters that have left.
func onlyDropsRenders(latest, next *v1alpha1.SyncReleaseSpec) bool {
	return latest != nil && next.Number == latest.Number &&
		!slices.ContainsFunc(next.Renders, func(r v1alpha1.Render) bool {
			return !slices.ContainsFunc(latest.Renders, func(had v1alpha1.Render) bool { return had.Input == r.Input })
		})
}

// answers returns what the extension has said of the newest release's waves, and still holds.
func (r reviewer) answers(s snapshot) map[string]plan.Answer {
	if r.client == nil || s.Release == nil {
		return nil
	}
	return r.client.Answers(s.Sync, s.newest())
}

// ask has the extension answer for a wave.
func (r reviewer) ask(ctx context.Context, s snapshot, q plan.Question) {
	name := s.newest().Name
	if waived := r.client.BeforeWave(ctx, s.Sync, s.newest(), q); waived != "" {
		r.announceWaiver(s.Sync, name+"."+q.Wave, fmt.Sprintf("the wave %s of %s starts without the extension's word: %s", q.Wave, name, waived))
	}
}

func (r reviewer) announceWaiver(sync *v1alpha1.Sync, about, note string) {
	r.events.WarningAbout(sync, v1alpha1.ObjectRef{Kind: "SyncRelease", Namespace: sync.Namespace, Name: about}, "ExtensionSkipped", note)
}

// forget makes the extension be asked about a Sync again.
func (r reviewer) forget(key types.NamespacedName) {
	if r.client != nil {
		r.client.Forget(key)
	}
}
