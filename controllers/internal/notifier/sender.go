package notifier

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/chat"
)

const (
	// sendTimeout leaves time to record a message while the controller shuts down.
	sendTimeout = 10 * time.Second
	// giveUpAfter ends a message that the receiver objects to. While it waits, the list of sent ones grows.
	giveUpAfter = 24 * time.Hour
)

// A sender talks to the receiver of one Notifier.
type sender struct {
	to       chat.Receiver
	words    writer
	pacer    *pacer
	attempts *attempts
}

// testRequest returns the value of the annotation that asks for a sample, unless that has been answered.
func testRequest(n *v1alpha1.Notifier) string {
	request := status.Clip(n.Annotations[v1alpha1.TestAnnotation], 100)
	if n.Status.Test != nil && n.Status.Test.Request == request {
		return ""
	}
	return request
}

// sendNext sends a sample that is asked for, or else the first pending event. It returns when to go on, or the zero time.
func (s sender) sendNext(ctx context.Context, n *v1alpha1.Notifier, pending []event) time.Time {
	now, request := time.Now(), testRequest(n)
	// Only a message that arrives shows that a receiver is back.
	if ready := status.Get(n.Status.CommonStatus, v1alpha1.ConditionReady); ready.Reason == v1alpha1.ReasonSendFailed {
		status.SetReady(&n.Status.CommonStatus, ready, false)
	} else {
		describe(n, nil)
	}
	if n.Status.RetryAfter != nil && !n.Status.RetryAfter.After(now) {
		n.Status.RetryAfter = nil
	}
	e, later := s.attempts.first(pending, now)
	switch pause := n.Status.RetryAfter; {
	case request == "" && len(pending) == 0:
		return time.Time{}
	case pause != nil:
		return pause.Time
	case request == "" && e == nil:
		return later
	}
	// Another Notifier of that receiver may be done well before the time that it has taken.
	if free := s.pacer.take(s.to, now); !free.IsZero() {
		return due.Earliest(free, now.Add(s.to.Pace()))
	}
	if request != "" {
		n.Status.Test = &v1alpha1.NotifierTest{Request: request}
		next, err := s.send(ctx, n, s.words.sample(n, request))
		if err != nil {
			n.Status.Test.Failure = status.Text(err.Error())
		}
		return next
	}
	next, err := s.send(ctx, n, s.words.message(*e))
	if err == nil || s.attempts.refused[e.id()] != nil && now.Sub(e.Time.Time) > giveUpAfter {
		n.Status.Sent = append(n.Status.Sent, v1alpha1.SentMessage{ID: e.id(), Time: e.Time})
		n.Status.Pending--
	}
	if err == nil {
		describe(n, s.attempts.objection(pending))
	}
	return next
}

// send makes one attempt, and returns when the next may be made.
func (s sender) send(ctx context.Context, n *v1alpha1.Notifier, m chat.Message) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err := s.to.Send(ctx, m)
	failure, failed := errors.AsType[*chat.Error](err)
	s.attempts.record(m, failure)
	if !failed {
		n.Status.LastSent = new(metav1.Now().Rfc3339Copy())
		describe(n, nil)
		return s.pacer.release(s.to, 0), nil
	}
	free := s.pacer.release(s.to, failure.RetryAfter)
	if failure.RetryAfter > 0 {
		n.Status.RetryAfter = new(metav1.NewTime(free.Add(time.Second)).Rfc3339Copy())
	}
	describe(n, err)
	return free, err
}

func describe(n *v1alpha1.Notifier, failure error) {
	ready := status.True(v1alpha1.ReasonSucceeded, "the receiver has taken the last message")
	if failure != nil {
		ready = status.False(v1alpha1.ReasonSendFailed, failure.Error())
	} else if n.Status.LastSent == nil {
		ready.Message = "nothing has been sent yet; to try it, run: nave notify test " + n.Name + " -n " + n.Namespace
	}
	status.SetReady(&n.Status.CommonStatus, ready, false)
}
