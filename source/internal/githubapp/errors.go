package githubapp

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-github/v88/github"

	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// The failures that callers tell apart, with errors.Is. Package httpclient classifies the others.
var (
	// ErrInvalid reports a Secret with missing or malformed keys.
	ErrInvalid = errors.New("bad GitHub App credentials")
	// ErrRefused reports that GitHub knows no such App, key or installation.
	ErrRefused = errors.New("GitHub refused the App")
)

// defaultRetryAfter is for a rate limit that does not say when it ends. GitHub asks for this much.
const defaultRetryAfter = time.Minute

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// StatusError describes an answer for which GitHub's library has returned err.
// The library knows of rate limits that only the body shows.
func StatusError(response *http.Response, err error) *httpclient.StatusError {
	status := httpclient.NewStatusError(response)
	_, primary := errors.AsType[*github.RateLimitError](err)
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	if primary || secondary || status.RateLimited() {
		status.RetryAfter = cmp.Or(status.RetryAfter, defaultRetryAfter)
	}
	return status
}

// explain replaces the library's error, which quotes the URL and the body.
func (a *App) explain(response *github.Response, err error) error {
	if response == nil || response.Response == nil {
		return httpclient.Cause(err)
	}
	switch status := StatusError(response.Response, err); {
	case status.RateLimited():
		return fmt.Errorf("the GitHub App has reached its rate limit: %w", status)
	case status.Code == http.StatusUnauthorized:
		return fmt.Errorf("%w: check %s, %s and the clock (%s)", ErrRefused, keyID, keyPrivateKey, status.Status())
	case status.Code == http.StatusForbidden:
		return fmt.Errorf("%w: its installation may be suspended (%s)", ErrRefused, status.Status())
	case status.Code == http.StatusNotFound:
		return fmt.Errorf("%w: %s knows no such installation (%s)", ErrRefused, a.API.Host, status.Status())
	case status.Code/100 != 2:
		return fmt.Errorf("%w when asked for the GitHub App's token", status)
	case httpclient.IsTransportError(err):
		return httpclient.Cause(err)
	}
	return a.malformed()
}

func (a *App) malformed() error {
	return fmt.Errorf("the answer of %s is not that of GitHub's API; check %s", a.API.Host, keyBaseURL)
}
