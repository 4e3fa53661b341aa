package harness

import (
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

// sampleAuthor includes the date, so that a sample's commits get the hashes that its objects name.
const sampleAuthor = "Nave <nave@example.com> 1767225600 +0000"

type sampleCommit struct {
	Hash    string   `json:"hash"`
	Subject string   `json:"subject"`
	Files   Files    `json:"files"`
	Remove  []string `json:"remove"`
}

// Serve makes the commits in a file anew, as the repository of the sample's GitSource of that name.
func (s *Sample) Serve(file, name string) *Source {
	s.f.t.Helper()
	var commits []sampleCommit
	s.f.must(yaml.UnmarshalStrict(s.read(file), &commits))
	source := s.f.NewRepo(gitserver.Options{}, nil)
	source.Name = name
	parent := ""
	for _, commit := range commits {
		source.Draft(commit.Files, commit.Remove...)
		source.Git("add", "--all")
		text := fmt.Sprintf("tree %s\n%sauthor %[3]s\ncommitter %[3]s\n\n%s\n",
			source.Git("write-tree"), parent, sampleAuthor, commit.Subject)
		hash, err := source.Repo.PushObject(s.f.ctx, "refs/heads/main", "commit", text)
		s.f.must(err)
		if hash != commit.Hash {
			s.f.t.Fatalf("the commit %q has the hash %s, want %s", commit.Subject, hash, commit.Hash)
		}
		source.Revision, parent = hash, "parent "+hash+"\n"
	}
	return source
}
