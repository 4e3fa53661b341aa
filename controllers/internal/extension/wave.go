package extension

import (
	"context"
	"time"

	pb "github.com/nave-gitops/nave/api/extension/v1alpha1"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/plan"
)

const (
	minDelay     = 5 * time.Second
	defaultDelay = 30 * time.Second
	maxDelay     = time.Hour
	// maxWaveMessage leaves room for the planner's words in the reason of a rollback.
	maxWaveMessage = 220
)

// Answers returns the answers about a release's waves that are still valid, or
// nil if BeforeWave is off. A failed wave is in it once, for the caller to record.
func (c *Client) Answers(sync *v1alpha1.Sync, release *v1alpha1.SyncRelease) map[string]plan.Answer {
	if c.beforeWave.policy == Off {
		return nil
	}
	answers, waves := map[string]plan.Answer{}, c.wavesOf(sync, release)
	for wave, a := range waves {
		if a.valid(c.now()) {
			answers[wave] = plan.Answer{Until: a.until, Fails: a.ruling == metrics.CallFail, Message: a.message}
		}
		if a.ruling == metrics.CallFail {
			delete(waves, wave)
		}
	}
	return answers
}

// BeforeWave asks about a wave, and keeps the outcome for Answers. Waived names
// a failure that an open policy has let pass.
func (c *Client) BeforeWave(
	ctx context.Context, sync *v1alpha1.Sync, release *v1alpha1.SyncRelease, q plan.Question,
) (waived string) {
	request := &pb.BeforeWaveRequest{
		Sync: syncMessage(sync), Release: release.Name, Wave: q.Wave,
		Commit: commitMessage(plan.Commit{Revision: release.Spec.Revision, Subject: release.Spec.Subject}),
	}
	for _, cluster := range q.Clusters {
		request.Clusters = append(request.Clusters, clusterMessage(cluster))
	}
	for _, cluster := range q.Earlier {
		request.EarlierClusters = append(request.EarlierClusters, clusterMessage(cluster))
	}
	waves := c.wavesOf(sync, release)
	waves[q.Wave], waived = c.invoke(ctx, c.beforeWave, waves[q.Wave], func(ctx context.Context) (answer, error) {
		return c.callBeforeWave(ctx, request)
	})
	return waived
}

func (c *Client) callBeforeWave(ctx context.Context, request *pb.BeforeWaveRequest) (answer, error) {
	response, err := c.server.BeforeWave(ctx, request)
	if err != nil {
		return answer{}, err
	}
	message := clipMessage(response.GetMessage(), maxWaveMessage)
	switch response.GetVerdict() {
	case pb.BeforeWaveResponse_VERDICT_ALLOW:
		return answer{ruling: metrics.CallAllow}, nil
	case pb.BeforeWaveResponse_VERDICT_FAIL:
		return answer{ruling: metrics.CallFail, message: message}, nil
	case pb.BeforeWaveResponse_VERDICT_DELAY:
		delay := defaultDelay
		if after := response.GetRetryAfter(); after != nil {
			delay = min(max(after.AsDuration(), minDelay), maxDelay)
		}
		return answer{ruling: metrics.CallDelay, message: message, until: c.now().Add(delay)}, nil
	}
	return answer{}, errNoVerdict
}

// wavesOf returns the answers about a release, and drops those about another.
func (c *Client) wavesOf(sync *v1alpha1.Sync, release *v1alpha1.SyncRelease) map[string]answer {
	m := c.answersOf(sync)
	if m.waves == nil || m.release != release.UID {
		m.release, m.waves = release.UID, map[string]answer{}
	}
	return m.waves
}
