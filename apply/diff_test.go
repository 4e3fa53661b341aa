package apply

import (
	"errors"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// deliveredItem returns an object that is as its last apply left it.
func deliveredItem(mark ownerMark) *item {
	it := &item{threeWay: threeWay{manifest: &manifest.Manifest{Digest: "one"}, listed: true}, watch: unwatched{}}
	it.live = Live{uid: "uid", owner: string(mark), fingerprint: "applied"}
	it.entry.UID, it.entry.Digest, it.entry.Fingerprint = "uid", "one", "applied"
	return it
}

func TestWhatAWantedObjectNeeds(t *testing.T) {
	type event func(*item)
	var (
		pushed     event = func(it *item) { it.manifest.Digest = "two" }
		edited     event = func(it *item) { it.live.fingerprint = "edited" }
		deleted    event = func(it *item) { it.live = Live{} }
		taken      event = func(it *item) { it.live.owner, it.live.fingerprint = "hub/ns/other", "theirs" }
		createOnly event = func(it *item) { it.manifest.Marks.CreateOnly = "a mark" }
		ending     event = func(it *item) { it.live.terminating = true }
		refused    event = func(it *item) {
			it.fail(v1alpha1.ReasonInvalidManifest, errors.New("refused"))
			it.retry.seen = it.live
		}
	)
	for name, tt := range map[string]struct {
		events []event
		mode   v1alpha1.DriftMode
		want   operation
	}{
		"nothing has happened":                {nil, "", noOperation},
		"a new manifest":                      {[]event{pushed}, "", applyManifest},
		"an edit":                             {[]event{edited}, "", checkDrift},
		"an edit that is only reported":       {[]event{edited}, v1alpha1.DriftReport, checkDrift},
		"an edit that nobody minds":           {[]event{edited}, v1alpha1.DriftDisabled, noOperation},
		"a deletion, or a lost label":         {[]event{deleted}, v1alpha1.DriftDisabled, checkDrift},
		"another Sync's mark":                 {[]event{taken}, v1alpha1.DriftDisabled, checkDrift},
		"an edit of what is being deleted":    {[]event{edited, ending}, "", noOperation},
		"a new manifest that may only create": {[]event{pushed, createOnly}, "", leaveAlone},
		"the same, once the object is gone":   {[]event{pushed, createOnly, deleted}, "", applyManifest},
		"a manifest that was just refused":    {[]event{pushed, refused}, "", backOff},
		"the same, after an edit":             {[]event{pushed, refused, edited}, "", applyManifest},
	} {
		p := policy{order: &Order{}, mark: "hub/ns/shop", started: time.Now()}
		p.order.Spec.Content.Drift.Mode = tt.mode
		it := deliveredItem(p.mark)
		for _, event := range tt.events {
			event(it)
		}
		entry, state := it.entry, it.state
		if got := p.diff([]*item{it})[0].operation; got != tt.want {
			t.Errorf("%s: got operation %d, want %d", name, got, tt.want)
		}
		if it.entry != entry || it.state != state {
			t.Errorf("%s: the diff has changed the object", name)
		}
	}
}

func TestWhichNewsOfAnObjectCanWait(t *testing.T) {
	deployment := func(generation, available int64) Live {
		return reduce(&unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"uid": "uid", "generation": generation},
			"spec": map[string]any{"replicas": int64(200)},
			"status": map[string]any{
				"observedGeneration": generation, "replicas": int64(200), "updatedReplicas": int64(200),
				"readyReplicas": available, "availableReplicas": available,
				"conditions": []any{map[string]any{"type": "Available", "status": "True"}},
			},
		}})
	}
	before, edited := deployment(1, 7), deployment(1, 8)
	edited.fingerprint = "edited"
	if deployment(1, 200).health.State != health.Healthy || before == deployment(1, 8) {
		t.Fatal("the Deployments do not differ in their health")
	}
	for name, tt := range map[string]struct {
		after Live
		waits bool
	}{
		"one more replica": {deployment(1, 8), true},
		"the last replica": {deployment(1, 200), false},
		"an edit":          {edited, false},
		"a deletion":       {Live{}, false},
	} {
		if got := tt.after.OnlyProgressed(before); got != tt.waits {
			t.Errorf("%s: got %t, want %t", name, got, tt.waits)
		}
	}
}
