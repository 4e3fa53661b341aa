// Package forgeserver stands in for the commit status APIs of GitHub and GitLab.
// It keeps to their published contracts: paths, authentication, states, limits
// and GitLab's rule that a status cannot become pending twice.
package forgeserver

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Status is one that the API has accepted.
type Status struct {
	Commit, Context, State, Description string
	// Ref and Pipeline are GitLab's.
	Ref      string
	Pipeline int64
}

// API serves one project, GitHub's way under /api/v3 and GitLab's under /api/v4.
// It is safe for concurrent use.
type API struct {
	// Project is the repository's full path, and Token the one token that may write to it.
	Project, Token string

	mu       sync.Mutex
	statuses []Status
	requests int
	// oldest and newest are the IDs of the pipelines that exist. Zero is one too, and is not given in answers.
	oldest, newest int64
	fault          http.HandlerFunc
}

// Statuses returns all that were accepted, oldest first.
func (a *API) Statuses() []Status {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.statuses)
}

// Requests counts attempts to set a status, refused ones included.
func (a *API) Requests() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.requests
}

// StartPipeline adds one of GitLab's pipelines, under which it files each status that names none.
func (a *API) StartPipeline() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.newest++
}

// DeletePipelines deletes all but the newest.
func (a *API) DeletePipelines() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.oldest = a.newest
}

// Fail lets fault answer in the API's place, until it is called with nil.
func (a *API) Fail(fault http.HandlerFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fault = fault
}

// Middleware serves the API beside next, as a self-hosted provider does beside Git.
func (a *API) Middleware(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	mux.Handle("POST /api/v3/repos/{owner}/{name}/statuses/{commit}", a.unlessFailing(a.github))
	mux.Handle("POST /api/v4/projects/{project}/statuses/{commit}", a.unlessFailing(a.gitlab))
	return mux
}

type submission struct {
	State, Context, Name, Description, Ref string
	Pipeline                               int64 `json:"pipeline_id"`
}

func (a *API) unlessFailing(set func(*http.Request, submission) (code int, message string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var s submission
		malformed := json.NewDecoder(r.Body).Decode(&s)
		a.mu.Lock()
		a.requests++
		fault, code, message := a.fault, http.StatusBadRequest, "Problems parsing JSON"
		if fault == nil && malformed == nil {
			code, message = set(r, s)
		}
		pipeline := cmp.Or(s.Pipeline, a.newest)
		a.mu.Unlock()
		if fault != nil {
			fault(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(map[string]any{"message": message, "pipeline_id": pipeline})
	}
}

func (a *API) github(r *http.Request, s submission) (code int, message string) {
	switch {
	case r.Header.Get("Authorization") != "Bearer "+a.Token:
		return http.StatusUnauthorized, "Bad credentials"
	case r.PathValue("owner")+"/"+r.PathValue("name") != a.Project:
		return http.StatusNotFound, "Not Found"
	case len(r.PathValue("commit")) != 40:
		return http.StatusUnprocessableEntity, "No commit found for SHA"
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, s.State), utf8.RuneCountInString(s.Description) > 140:
		return http.StatusUnprocessableEntity, "Validation Failed"
	}
	a.statuses = append(a.statuses, Status{Commit: r.PathValue("commit"), Context: cmp.Or(s.Context, "default"), State: s.State, Description: s.Description})
	return http.StatusCreated, ""
}

func (a *API) gitlab(r *http.Request, s submission) (code int, message string) {
	status := Status{Commit: r.PathValue("commit"), Context: cmp.Or(s.Name, s.Context, "default"), State: s.State, Description: s.Description, Ref: s.Ref}
	switch status.Pipeline = cmp.Or(s.Pipeline, a.newest); {
	case cmp.Or(r.Header.Get("Private-Token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) != a.Token:
		return http.StatusUnauthorized, "401 Unauthorized"
	case r.PathValue("project") != a.Project:
		return http.StatusNotFound, "404 Project Not Found"
	case len(status.Commit) != 40:
		return http.StatusNotFound, "404 Commit Not Found"
	case status.Pipeline < a.oldest:
		return http.StatusNotFound, "404 Pipeline for pipeline_id, sha and ref Not Found"
	case !slices.Contains([]string{"pending", "running", "success", "failed", "canceled", "skipped"}, s.State):
		return http.StatusBadRequest, "state does not have a valid value"
	case s.State == "pending" && a.stateBefore(status) == "pending":
		return http.StatusBadRequest, `Cannot transition status via :enqueue from :pending (Reason(s): Status cannot transition via "enqueue")`
	}
	a.statuses = append(a.statuses, status)
	return http.StatusCreated, ""
}

func (a *API) stateBefore(next Status) string {
	for _, s := range slices.Backward(a.statuses) {
		if s.Commit == next.Commit && s.Context == next.Context {
			return s.State
		}
	}
	return ""
}
