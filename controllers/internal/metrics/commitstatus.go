package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
)

// StatusResult is how an attempt to set a commit status ended.
type StatusResult string

// Results of such an attempt. StatusRefused blames the settings or the credentials.
const (
	StatusSent        StatusResult = "sent"
	StatusFailed      StatusResult = "failed"
	StatusRateLimited StatusResult = "rate_limited"
	StatusRefused     StatusResult = "refused"
)

var commitStatuses = registry.NewCounterVec(prometheus.CounterOpts{
	Name: "nave_commit_statuses_total", Help: "Attempts to set a commit status, by result: sent, failed, rate_limited or refused.",
}, []string{"provider", "result"})

// ExpectCommitStatuses is like ExpectWebhooks.
func ExpectCommitStatuses(providers ...string) {
	for _, provider := range providers {
		for _, result := range []StatusResult{StatusSent, StatusFailed, StatusRateLimited, StatusRefused} {
			commitStatuses.WithLabelValues(provider, string(result))
		}
	}
}

// Count records the end of an attempt.
func (r StatusResult) Count(provider string) {
	commitStatuses.WithLabelValues(provider, string(r)).Inc()
}
