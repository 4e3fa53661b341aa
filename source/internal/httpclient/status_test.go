package httpclient

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStatusSaysWhetherAndWhenToTryAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		after := func(value string) http.Header { return http.Header{"Retry-After": {value}} }
		date := func(d time.Duration) http.Header { return after(time.Now().Add(d).UTC().Format(http.TimeFormat)) }
		limit := func(prefix, remaining string) http.Header {
			return http.Header{prefix + "Remaining": {remaining}, prefix + "Reset": {fmt.Sprint(time.Now().Unix() + 120)}}
		}
		for _, c := range []struct {
			code   int
			header http.Header
			class  class
			wait   time.Duration
			words  string
		}{
			{307, nil, permanent, 0, "a.test answered HTTP 307 Temporary Redirect"},
			{401, nil, unauthorized, 0, "a.test refused the credentials (HTTP 401 Unauthorized)"},
			{403, limit("X-Ratelimit-", "7"), unauthorized, 0, "refused the credentials"},
			{403, limit("X-Ratelimit-", "0"), temporary, 2 * time.Minute, "answered HTTP 403"},
			{403, after("90"), temporary, 90 * time.Second, "answered HTTP 403"},
			{404, nil, permanent, 0, "HTTP 404"},
			{408, nil, temporary, 0, "HTTP 408"},
			{429, limit("Ratelimit-", "0"), temporary, 2 * time.Minute, "HTTP 429"},
			{429, date(time.Minute), temporary, time.Minute, "HTTP 429"},
			{429, date(-time.Minute), temporary, time.Second, "HTTP 429"},
			{503, after("999999"), temporary, time.Hour, "HTTP 503"},
			{503, after("-1"), temporary, 0, "HTTP 503"},
			{599, after("soon"), temporary, 0, "HTTP 599"},
		} {
			request := &http.Request{URL: parse(t, "https://a.test/?s3cret"), Header: http.Header{"Authorization": {"s3cret"}}}
			err := fmt.Errorf("wrapped: %w", NewStatusError(&http.Response{StatusCode: c.code, Header: c.header, Request: request}))
			wantFailure(t, err, c.class, c.words)
			if got := RetryAfter(err); got != c.wait {
				t.Errorf("%d with %v asks for %s, want %s", c.code, c.header, got, c.wait)
			}
		}
	})
}
