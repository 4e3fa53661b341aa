package forge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// A pullEntry is a pull request as any provider describes it.
type pullEntry struct {
	State  string
	Labels []label

	// GitHub and Gitea have these.
	Number     int
	Head, Base struct {
		Ref, SHA string
		// Repo has no ID for a fork that was deleted.
		Repo struct{ ID int64 }
	}

	// GitLab has these.
	IID           int
	SHA           string
	SourceBranch  string `json:"source_branch"`
	SourceProject int64  `json:"source_project_id"`
	TargetProject int64  `json:"target_project_id"`
}

// isClosed is false for GitLab's state locked, which a merge that fails ends again.
func (e pullEntry) isClosed() bool { return e.State == "closed" || e.State == "merged" }

// A label is a name on GitLab, and an object elsewhere.
type label struct{ Name string }

func (l *label) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &l.Name)
	}
	return json.Unmarshal(data, (*struct{ Name string })(l))
}

// pullRequests leaves out the entries that are closed or come from outside the repository.
func (a *access) pullRequests(entries ...pullEntry) (pulls []PullRequest, _ error) {
	for _, e := range entries {
		pull := PullRequest{Number: cmp.Or(e.Number, e.IID), Branch: cmp.Or(e.Head.Ref, e.SourceBranch), Commit: cmp.Or(e.Head.SHA, e.SHA)}
		from, into := cmp.Or(e.Head.Repo.ID, e.SourceProject), cmp.Or(e.Base.Repo.ID, e.TargetProject)
		// On Gitea, anybody who may read can push to refs/for/BRANCH, which opens one that has no branch.
		if e.isClosed() || from != into || strings.HasPrefix(pull.Branch, "refs/pull/") {
			continue
		}
		// GitLab has no commit for one that it is still preparing.
		if pull.Commit == "" && e.IID > 0 {
			continue
		}
		if e.State == "" || into == 0 || pull.Number <= 0 || !commitHash.MatchString(pull.Commit) {
			return nil, newError(fmt.Errorf("%s describes a pull request in a way that Nave cannot read", a.api.Host))
		}
		for _, l := range e.Labels {
			pull.Labels = append(pull.Labels, l.Name)
		}
		pulls = append(pulls, pull)
	}
	return pulls, nil
}
