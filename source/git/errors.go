package git

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// The failures that callers tell apart, with errors.Is. Any other error means
// that the server could not be reached, or did not deliver the repository.
var (
	// ErrAuth reports refused credentials, an unknown host key or an untrusted certificate.
	ErrAuth = errors.New("authentication failed")
	// ErrInvalid reports a bad URL, ref, semver range or Secret.
	ErrInvalid = errors.New("invalid Git source")
	// ErrRefNotFound reports that the repository has commits, but not the wanted one.
	ErrRefNotFound = errors.New("ref not found")
	// ErrEmptyRepository reports a repository with no commits.
	ErrEmptyRepository = errors.New("the repository has no commits")
	// ErrTooLarge reports a fetch or a file beyond the Limits.
	ErrTooLarge = errors.New("too large")
	// ErrUnverified reports a commit that does not meet the Policy.
	ErrUnverified = errors.New("not verified")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// RetryAfter returns how long the server that refused a fetch has asked to be left alone.
func RetryAfter(err error) time.Duration { return httpclient.RetryAfter(err) }

// A wordedError has its final message, so explain drops whatever has been wrapped around it.
type wordedError struct{ error }

func (e wordedError) Unwrap() error { return e.error }

// explain words a failed conversation with host so that it fits a condition:
// short, without the URL, and the same on every attempt.
func explain(ctx context.Context, host string, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("fetch from %s: %w", host, ctx.Err())
	}
	if worded, ok := errors.AsType[wordedError](err); ok {
		return worded
	}
	for _, known := range []error{ErrAuth, ErrInvalid, ErrRefNotFound, ErrEmptyRepository, ErrTooLarge} {
		if errors.Is(err, known) {
			return err
		}
	}
	return fetchError(host, httpclient.Cause(err))
}

// fetchError makes ErrAuth of a failure of package httpclient that is about credentials or certificates.
func fetchError(host string, err error) error {
	if httpclient.IsUnauthorized(err) {
		return fmt.Errorf("%w: %w", ErrAuth, err)
	}
	return fmt.Errorf("fetch from %s: %w", host, err)
}
