// Package forge sets the status of commits, and lists pull requests, on GitHub, GitLab and Gitea.
//
// It makes one attempt and never waits: an Error says whether and when to try
// again. No error holds a credential or the body of an answer.
package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/internal/githubapp"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// State is how a commit fares.
type State string

// States. Canceled ends a Pending whose outcome will never be known.
const (
	Pending  State = "pending"
	Success  State = "success"
	Failure  State = "failure"
	Canceled State = "canceled"
)

// Status is one line in a commit's list of checks.
type Status struct {
	// Commit is a full hash.
	Commit string
	// Context names the line. A later Status with the same Context replaces it.
	Context string
	State   State
	// Description may have 140 characters.
	Description string
	// Pipeline is the one that Set has returned for the line, or zero. GitLab would otherwise
	// file the status under the newest, and leave the earlier one pending.
	Pipeline int64
}

// Target is a repository, and the way to its provider's API.
type Target struct {
	// Provider and APIURL are as in a GitSource's commitStatus.
	Provider, APIURL string
	// URL is the repository's Git address.
	URL string
	// Ref is the commit's branch or tag, if known. GitLab files a status under it.
	Ref string
	// Secret is the data of the Secret that is meant for the API, and GitSecret
	// that of the source's. Proxy is that of the proxy's. Each is nil for none.
	Secret, GitSecret, Proxy map[string][]byte
	// Policy must allow the API, a GitHub App's API and the proxy.
	Policy egress.Policy

	// listing says that it is for pull requests, which a public repository shows without a token.
	listing bool
}

// field names the setting that the Target comes from.
func (t Target) field() string {
	if t.listing {
		return "pullRequests"
	}
	return "commitStatus"
}

// Client keeps connections and GitHub Apps' tokens between calls. The zero
// Client is ready, and safe for concurrent use.
type Client struct {
	pool httpclient.Pool
	apps githubapp.Tokens
}

// Set sends a status, and returns the pipeline that GitLab has filed it under, or zero. Every error is an *Error.
func (c *Client) Set(ctx context.Context, target Target, status Status) (pipeline int64, _ error) {
	a, err := c.prepare(target)
	if err != nil {
		return 0, newError(err)
	}
	err = c.authorized(ctx, a, func() error { return a.send(ctx, status) })
	return a.pipeline, err
}

// authorized gives a call a GitHub App's token, if that is what it needs.
func (c *Client) authorized(ctx context.Context, a *access, call func() error) (err error) {
	if a.app == nil {
		return call()
	}
	// A token can be revoked before its time, so a refused one is replaced once.
	for range 2 {
		if a.token, err = c.apps.Replace(ctx, a.app, a.token); err != nil {
			return newError(err)
		}
		err = call()
		if e, _ := errors.AsType[*Error](err); e == nil || e.code != http.StatusUnauthorized {
			break
		}
	}
	return err
}

func (a *access) send(ctx context.Context, status Status) error {
	set := a.setOnGitHub
	if a.Provider == v1alpha1.ProviderGitLab {
		set = a.setOnGitLab
	}
	response, err := set(ctx, status) //nolint:bodyclose // It has been read and closed.
	switch {
	case err == nil:
		return nil
	case response != nil:
		return a.statusError(githubapp.StatusError(response, err))
	}
	return a.transportError(ctx, err)
}

func (a *access) transportError(ctx context.Context, err error) *Error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &Error{error: fmt.Errorf("%s did not answer in time", a.api.Host)}
	}
	return newError(fmt.Errorf("%s: %w", a.api.Host, httpclient.Cause(err)))
}
