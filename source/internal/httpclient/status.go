package httpclient

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/nave-gitops/nave/source/internal/message"
)

// maxRetryAfter keeps one wrong header from stopping a client for good.
const maxRetryAfter = time.Hour

// StatusError is an answer with a status that the caller did not want. It
// leaves the body out, which may echo credentials or change each time.
type StatusError struct {
	Host string
	Code int
	// SentCredentials says whether the request had any.
	SentCredentials bool
	// RetryAfter is how long the server has asked to be left alone, or zero.
	RetryAfter time.Duration
}

// NewStatusError describes a response, which came from the last server if there were redirects.
func NewStatusError(response *http.Response) *StatusError {
	return &StatusError{
		Host:            message.Clip(response.Request.URL.Host),
		Code:            response.StatusCode,
		SentCredentials: response.Request.Header.Get("Authorization") != "",
		RetryAfter:      retryAfter(response.Header),
	}
}

func (e *StatusError) Error() string {
	switch {
	case e.class() != unauthorized:
		return fmt.Sprintf("%s answered %s", e.Host, e.Status())
	case e.SentCredentials:
		return fmt.Sprintf("%s refused the credentials (%s)", e.Host, e.Status())
	}
	return fmt.Sprintf("%s wants credentials (%s)", e.Host, e.Status())
}

// Status returns text such as "HTTP 404 Not Found".
func (e *StatusError) Status() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Code, http.StatusText(e.Code)))
}

// RateLimited reports a 429, or a 403 that says when to come back, as GitHub's do.
func (e *StatusError) RateLimited() bool {
	return e.Code == http.StatusTooManyRequests || e.Code == http.StatusForbidden && e.RetryAfter > 0
}

func (e *StatusError) class() class {
	switch {
	case e.RateLimited(), e.Code == http.StatusRequestTimeout, e.Code >= http.StatusInternalServerError:
		return temporary
	case e.Code == http.StatusUnauthorized, e.Code == http.StatusForbidden:
		return unauthorized
	}
	return permanent
}

// RetryAfter returns that of the StatusError within err, or zero.
func RetryAfter(err error) time.Duration {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.RetryAfter
	}
	return 0
}

// retryAfter reads Retry-After in both its forms, or else the end of a spent rate limit.
func retryAfter(header http.Header) time.Duration {
	var wait time.Duration
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(value); err == nil {
		wait = time.Until(date)
	} else if reset, spent := rateLimitReset(header); spent {
		wait = time.Until(reset)
	} else {
		return 0
	}
	// The server's clock may be behind ours.
	return min(max(wait, time.Second), maxRetryAfter)
}

// rateLimitReset reads GitHub's headers, or GitLab's.
func rateLimitReset(header http.Header) (_ time.Time, spent bool) {
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} {
		reset, err := strconv.ParseInt(header.Get(prefix+"Reset"), 10, 64)
		if err == nil && header.Get(prefix+"Remaining") == "0" {
			return time.Unix(reset, 0), true
		}
	}
	return time.Time{}, false
}
