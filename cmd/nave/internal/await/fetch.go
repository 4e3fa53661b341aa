package await

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// pollSlack is the time that a poll gets, after its interval, to show in the status.
const pollSlack = 10 * time.Second

// fetch is one that was requested or, for a user who may only read, the next poll.
type fetch struct {
	request *hub.Request
	// polled is when that poll is over. One that finds nothing new writes no status to watch for.
	polled time.Time
}

func (f fetch) done(source v1alpha1.Source) bool {
	if f.request == nil {
		return time.Now().After(f.polled)
	}
	return f.request.Handled(source, source.View().Status.CommonStatus)
}

// awaitFetches asks for the fetches that are needed, and notes those that have happened since the wait began.
func (w *waiter) awaitFetches(ctx context.Context) error {
	if w.controller.Down() {
		w.restartPolls()
		return nil
	}
	for name := range w.needsFetch {
		source := w.sources[name]
		if source == nil || !w.needs(name) {
			continue
		}
		if w.goal.Revision == "" && source.View().Suspend {
			delete(w.fetches, name) // It answers a request without a fetch.
			continue
		}
		if _, asked := w.fetches[name]; !asked {
			f, err := w.requestFetch(ctx, source)
			if err != nil {
				return err
			}
			w.fetches[name] = f
		}
		if w.fetches[name].done(source) && meta.IsStatusConditionTrue(source.View().Status.Conditions, v1alpha1.ConditionReady) {
			delete(w.needsFetch, name)
		}
	}
	return nil
}

func (w *waiter) requestFetch(ctx context.Context, source v1alpha1.Source) (fetch, error) {
	request, err := w.hub.RequestReconcile(ctx, source.DeepCopyObject().(v1alpha1.Source))
	switch {
	case err == nil:
		return fetch{request: request}, nil
	case hub.IsUnreachable(err) || ctx.Err() != nil:
		return fetch{}, err
	}
	return fetch{polled: time.Now().Add(source.View().Interval*11/10 + pollSlack)}, nil
}

// restartPolls forgets the time that has been waited for polls, since none may have happened in it.
func (w *waiter) restartPolls() {
	maps.DeleteFunc(w.fetches, func(_ string, f fetch) bool { return f.request == nil })
}
