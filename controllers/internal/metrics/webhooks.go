package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
)

// WebhookResult is what became of a webhook.
type WebhookResult string

// Results of a webhook. Only WebhookAccepted leads to a fetch.
const (
	WebhookAccepted     WebhookResult = "accepted"
	WebhookIgnored      WebhookResult = "ignored"
	WebhookUnauthorized WebhookResult = "unauthorized"
	WebhookInvalid      WebhookResult = "invalid"
	WebhookTooLarge     WebhookResult = "too_large"
	WebhookBusy         WebhookResult = "busy"
)

var webhooks = registry.NewCounterVec(prometheus.CounterOpts{
	Name: "nave_webhooks_total", Help: "Webhooks received, by result: accepted, ignored, unauthorized, invalid, too_large or busy.",
}, []string{"provider", "result"})

// ExpectWebhooks begins every series, since a rate cannot see the first event of one that begins with it.
func ExpectWebhooks(providers []string) {
	for _, provider := range providers {
		for _, result := range []WebhookResult{WebhookAccepted, WebhookIgnored, WebhookUnauthorized, WebhookInvalid, WebhookTooLarge, WebhookBusy} {
			webhooks.WithLabelValues(provider, string(result))
		}
	}
}

// Count records a webhook from one of the providers that are expected.
func (r WebhookResult) Count(provider string) { webhooks.WithLabelValues(provider, string(r)).Inc() }
