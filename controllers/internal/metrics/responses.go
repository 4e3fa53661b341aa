package metrics

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	clientmetrics "k8s.io/client-go/tools/metrics"
)

var hubResponses = newResponses(registry.NewCounterVec(prometheus.CounterOpts{
	Name: "nave_hub_responses_total", Help: "Responses of the hub's API server, by the same codes as a cluster's.",
}, []string{"code"}))

// client-go's own count has a series for each host, method and code, and never drops one.
func init() { clientmetrics.RequestResult = uncounted{} }

type uncounted struct{}

func (uncounted) Increment(context.Context, string, string, string) {}

// responses has a counter for each code that says something of its own, and for
// each class of the rest.
type responses map[string]prometheus.Counter

func newResponses(byCode *prometheus.CounterVec) responses {
	r := responses{}
	for _, code := range []string{"2xx", "401", "403", "404", "409", "429", "4xx", "5xx", "error"} {
		r[code] = byCode.WithLabelValues(code)
	}
	return r
}

func (r responses) count(code int) {
	switch exact := r[strconv.Itoa(code)]; {
	case exact != nil:
		exact.Inc()
	case code >= http.StatusInternalServerError:
		r["5xx"].Inc()
	case code >= http.StatusMultipleChoices:
		r["4xx"].Inc()
	default:
		r["2xx"].Inc()
	}
}

// CountHubResponses returns a transport that counts the hub's responses.
func CountHubResponses(next http.RoundTripper) http.RoundTripper { return counting{hubResponses, next} }

type counting struct {
	responses
	next http.RoundTripper
}

func (c counting) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err == nil {
		c.count(response.StatusCode)
	} else if !errors.Is(request.Context().Err(), context.Canceled) {
		c.responses["error"].Inc()
	}
	return response, err
}
