package httpclient

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/nave-gitops/nave/api/retryafter"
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
		RetryAfter:      retryafter.In(response.Header, maxRetryAfter),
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
