package forge

import (
	"fmt"
	"net/http"
	"time"

	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// Error says why a call has failed.
type Error struct {
	error
	// Permanent means that the same call will fail until somebody changes something.
	Permanent bool
	// OfCommit means that the cause may lie with this commit alone, which may be gone.
	OfCommit bool
	// RetryAfter is how long the provider wants no request with these credentials.
	RetryAfter time.Duration

	code int
}

func (e *Error) Unwrap() error { return e.error }

// newError describes a failure that is no answer of the API.
func newError(err error) *Error {
	return &Error{error: err, Permanent: !httpclient.IsTemporary(err), RetryAfter: httpclient.RetryAfter(err)}
}

// statusError describes an answer of the API.
func (a *access) statusError(status *httpclient.StatusError) *Error {
	code := status.Code
	e := &Error{code: code, RetryAfter: status.RetryAfter}
	var hint string
	switch {
	case status.RateLimited():
		hint = "the rate limit is reached"
	// GitLab answers 409 while it sets another status of the commit.
	case httpclient.IsTemporary(status), code == http.StatusConflict:
		hint = "it is unavailable"
	default:
		hint = a.hint(code)
		e.Permanent = true
		e.OfCommit = code == http.StatusBadRequest || code == http.StatusNotFound || code == http.StatusUnprocessableEntity
	}
	e.error = fmt.Errorf("%s answered %s: %s", a.api.Host, status.Status(), hint)
	return e
}

func (a *access) hint(code int) string {
	switch {
	case code < http.StatusMultipleChoices:
		return "that is not the answer of the API; check " + a.field() + ".provider and apiURL"
	case code < http.StatusBadRequest:
		return "the repository or the API has moved; check the source's URL and " + a.field() + ".apiURL"
	case a.listing && code != http.StatusUnauthorized:
		return "the pull requests of " + a.project + " cannot be read; check pullRequests.provider, apiURL and the token of secretRef"
	case code == http.StatusUnauthorized:
		return "the token is wrong or has expired"
	case code == http.StatusForbidden:
		return "the token may not set commit statuses in " + a.project
	case code == http.StatusNotFound:
		return "the token sees no repository " + a.project + " with this commit, or commitStatus.apiURL is wrong"
	}
	return a.project + " lacks the commit, or takes no more statuses for it"
}
