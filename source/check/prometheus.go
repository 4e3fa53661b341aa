package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/internal/httpclient"
	"github.com/nave-gitops/nave/source/internal/message"
)

func query(ctx context.Context, client *http.Client, check v1alpha1.PrometheusCheck) (measurement, error) {
	server, err := api.NewClient(api.Config{Address: check.URL, Client: client})
	if err != nil {
		return measurement{}, httpclient.Cause(err)
	}
	// Without a time, the server's clock counts.
	value, warnings, _, err := prometheus.NewAPI(server).Query(ctx, check.Query, time.Time{})
	if refusal, ok := errors.AsType[*prometheus.Error](err); ok && strings.Contains(check.URL, "/api/v1") {
		return measurement{}, fmt.Errorf("the query failed: %w; the url must end before /api/v1/query", refusal)
	} else if ok {
		return measurement{}, fmt.Errorf("the query failed: %w", refusal)
	} else if err != nil {
		return measurement{}, fmt.Errorf("%s: %w", server.URL("", nil).Host, httpclient.Cause(err))
	}
	m, err := judge(value, check)
	// Thanos and its like warn if a part of the data is missing. What is there may still miss the limit.
	if err == nil && m.holds && len(warnings) > 0 {
		return measurement{}, fmt.Errorf("the answer may be incomplete: %s", warnings[0])
	}
	return m, err
}

// judge returns the value that is furthest beyond a limit, or else nearest to one.
func judge(value model.Value, check v1alpha1.PrometheusCheck) (measurement, error) {
	samples, isVector := value.(model.Vector)
	switch scalar, isScalar := value.(*model.Scalar); {
	case isScalar:
		samples = model.Vector{{Value: scalar.Value}}
	case !isVector:
		return measurement{}, errors.New("the query gives neither a scalar nor an instant vector")
	case len(samples) == 0:
		return measurement{}, errors.New("the query gives no data")
	}
	least, most := limit(check.Min, math.Inf(-1)), limit(check.Max, math.Inf(1))
	var worst *model.Sample
	var unusable error
	margin := math.Inf(1)
	for _, sample := range samples {
		v := float64(sample.Value)
		switch outside := v < least || v > most; {
		case sample.Histogram != nil:
			unusable = errors.New("the query gives a histogram")
		case math.IsNaN(v), math.IsInf(v, 0) && !outside:
			unusable = fmt.Errorf("the query gives %s", sample.Value)
		case math.IsInf(v, 0):
			worst, margin = sample, math.Inf(-1)
		case worst == nil || min(v-least, most-v) < margin:
			worst, margin = sample, min(v-least, most-v)
		}
	}
	if margin >= 0 && unusable != nil {
		return measurement{}, unusable
	}
	m := measurement{value: spell(float64(worst.Value), least, most), holds: margin >= 0}
	if len(samples) > 1 && !m.holds {
		m.series = "for " + message.Clip(worst.Metric.String())
	}
	return m, nil
}

// limit reads a number that the schema has checked.
func limit(text string, otherwise float64) float64 {
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value
	}
	return otherwise
}

// spell gives six digits, or all if fewer would put a value on the other side of a limit.
func spell(value, least, most float64) string {
	short := strconv.FormatFloat(value, 'g', 6, 64)
	if rounded := limit(short, value); (rounded < least || rounded > most) == (value < least || value > most) {
		return short
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}
