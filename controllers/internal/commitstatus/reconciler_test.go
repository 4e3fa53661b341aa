package commitstatus

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// story is a hub with one Sync and its source.
type story struct {
	everySecret
	fixture
	t    *testing.T
	sync *v1alpha1.Sync
}

func newStory(t *testing.T) *story {
	t.Helper()
	s := &story{fixture: newFixture(t), t: t, sync: &v1alpha1.Sync{}}
	s.sync.Spec.SourceRef.Name = "fleet"
	s.hub, s.source.Spec.CommitStatus.Provider, s.source.Spec.Ref = s, v1alpha1.ProviderGitLab, &v1alpha1.GitRef{Tag: "v1"}
	return s
}

func (s *story) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	switch obj := obj.(type) {
	case *v1alpha1.Sync:
		s.sync.DeepCopyInto(obj)
	case *v1alpha1.GitSource:
		if s.source == nil {
			return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
		}
		s.source.DeepCopyInto(obj)
	}
	return nil
}

func (s *story) Patch(_ context.Context, obj client.Object, _ client.Patch, _ ...client.PatchOption) error {
	s.sync.Annotations = map[string]string{v1alpha1.CommitStatusAnnotation: s.states[client.ObjectKeyFromObject(obj)].String()}
	return nil
}

// reach gives the Sync a commit, which is ready or under way.
func (s *story) reach(digit string, ready bool) {
	s.t.Helper()
	commit := strings.Repeat(digit, 40)
	s.source.Status.Revision, s.sync.Status.Revision = commit, commit
	verdict := status.False(v1alpha1.ReasonProgressing, "")
	if ready {
		verdict = status.True(v1alpha1.ReasonSucceeded, "")
	}
	status.SetReady(&s.sync.Status.CommonStatus, verdict, false)
	s.reconcile()
}

func (s *story) reconcile() {
	s.t.Helper()
	if _, err := s.Reconcile(s.t.Context(), ctrl.Request{}); err != nil {
		s.t.Fatal(err)
	}
}

func (s *story) restart() { clear(s.states) }

func (s *story) fail(code int) {
	s.api.Fail(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) })
}

// mend ends a fault, and the pause that follows it.
func (s *story) mend() {
	s.api.Fail(nil)
	s.source.Generation++
}

// want checks all statuses, each as the commit's digit, the ref and the state.
func (s *story) want(want ...string) {
	s.t.Helper()
	s.reconcile()
	s.reconcile()
	var got []string
	for _, sent := range s.api.Statuses() {
		got = append(got, sent.Commit[:1]+" "+sent.Ref+" "+sent.State)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the provider has %q, want %q", got, want)
	}
}

func TestAPendingStatusEndsWhenNothingWillFollowIt(t *testing.T) {
	for name, change := range map[string]func(*story){
		"the source is deleted":               func(s *story) { s.source = nil },
		"the source wants no more statuses":   func(s *story) { s.source.Spec.CommitStatus = nil },
		"the source names another repository": func(s *story) { s.source.Spec.URL += "-next" },
		"the Sync is deleted between leaders": func(s *story) { s.restart(); s.sync.DeletionTimestamp = new(metav1.Now()) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.reach("a", false)
			change(s)
			s.want("a v1 pending", "a v1 canceled")
			s.restart()
			s.want("a v1 pending", "a v1 canceled")
		})
	}
}

func TestAStatusEndsUnderTheRefThatItBeganWith(t *testing.T) {
	s := newStory(t)
	s.reach("a", false)
	s.restart()
	s.source.Spec.Ref.Tag = "v2"
	s.reach("b", true)
	s.want("a v1 pending", "a v1 canceled", "b v2 success")
}

func TestAnExpiredTokenLeavesNoCommitPending(t *testing.T) {
	s := newStory(t)
	s.reach("a", false)
	s.fail(http.StatusUnauthorized)
	s.reach("b", true)
	s.mend()
	s.want("a v1 pending", "a v1 canceled", "b v1 success")
}

func TestAnOutcomeDuringAnOutageIsNotLostToTheNextCommit(t *testing.T) {
	s := newStory(t)
	s.reach("a", false)
	s.fail(http.StatusBadGateway)
	s.reach("a", true)
	s.reach("b", true)
	s.mend()
	s.want("a v1 pending", "a v1 success", "b v1 success")
}

func TestAPendingStatusThatGotNoAnswerIsRepeatedOrEnded(t *testing.T) {
	for next, want := range map[string][]string{"a": {"a v1 pending"}, "b": {"a v1 canceled", "b v1 pending"}} {
		s := newStory(t)
		s.fail(http.StatusGatewayTimeout)
		s.reach("a", false)
		s.mend()
		s.reach(next, false)
		s.want(want...)
	}
}

func TestAStatusEndsInThePipelineThatItBeganIn(t *testing.T) {
	s := newStory(t)
	s.source.Spec.CommitStatus.Provider = v1alpha1.ProviderGitLab
	s.api.StartPipeline()
	s.reach("a", false)
	s.api.StartPipeline()
	s.restart()
	s.reach("a", true)

	s.reach("b", false)
	s.api.StartPipeline()
	s.api.DeletePipelines()
	s.reach("b", true)
	var got []string
	for _, status := range s.api.Statuses() {
		got = append(got, fmt.Sprint(status.State, " in ", status.Pipeline))
	}
	if want := []string{"pending in 1", "success in 1", "pending in 2", "success in 3"}; !slices.Equal(got, want) {
		t.Errorf("GitLab has %q, want %q", got, want)
	}
}
