package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// setOnGitLab does without GitLab's client, which adds 5 MB to the binary for this one request.
func (a *access) setOnGitLab(ctx context.Context, s Status) (*http.Response, error) {
	request, err := a.gitLabRequest(ctx, s)
	if err != nil {
		return nil, err
	}
	response, err := a.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	var filed struct {
		Pipeline int64 `json:"pipeline_id"`
	}
	switch accepted := response.StatusCode < http.StatusMultipleChoices; {
	case accepted && err != nil:
		return nil, err
	case accepted && json.Unmarshal(answer, &filed) == nil:
		a.pipeline = filed.Pipeline
		return response, nil
	// The pipeline may have been deleted since.
	case response.StatusCode == http.StatusNotFound && s.Pipeline != 0:
		s.Pipeline = 0
		return a.setOnGitLab(ctx, s)
	// GitLab refuses to make a status pending that is so already, as after an answer that was lost.
	case s.State == Pending && bytes.Contains(answer, []byte("Cannot transition status")):
		return response, nil
	}
	return response, errors.New("the status was not set")
}

func (a *access) gitLabRequest(ctx context.Context, s Status) (*http.Request, error) {
	if s.State == Failure {
		s.State = "failed"
	}
	body, err := json.Marshal(struct {
		State       State  `json:"state"`
		Name        string `json:"name"`
		Description string `json:"description"`
		Ref         string `json:"ref,omitempty"`
		Pipeline    int64  `json:"pipeline_id,omitempty"`
	}{s.State, s.Context, s.Description, a.Ref, s.Pipeline})
	if err != nil {
		return nil, err
	}
	address := a.gitLabProject() + "/statuses/" + s.Commit
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Accept": {"application/json"}, "Content-Type": {"application/json"},
		"Private-Token": {a.token}, "User-Agent": {userAgent},
	}
	return request, nil
}

// gitLabProject returns the URL of the project in the API.
func (a *access) gitLabProject() string {
	// The router would take what follows a dot for a format.
	project := strings.ReplaceAll(url.PathEscape(a.project), ".", "%2E")
	return strings.TrimSuffix(a.api.String(), "/api/v4") + "/api/v4/projects/" + project
}
