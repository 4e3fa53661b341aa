package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/nave-gitops/nave/source/git"
)

// Repository returns a Git repository, with its submodules, at a branch, a tag
// or a full commit hash; with no ref, at its HEAD. It is a *git.Snapshot.
func (s *Session) Repository(ctx context.Context, url, ref string) (fs.FS, error) {
	a, err := parseAddress(url, "https", "http", "ssh")
	if err != nil {
		return nil, err
	}
	// Git reads scp-style paths from the user's home, so that spelling is kept.
	snapshot, err := s.repository(ctx, a, url, ref)
	if err != nil {
		return nil, fmt.Errorf("repository %s: %w", a, err)
	}
	return snapshot, nil
}

func (s *Session) repository(ctx context.Context, a address, url, ref string) (*git.Snapshot, error) {
	policy := s.repositoryPolicy()
	secret, err := s.secretFor(ctx, a, policy)
	if err != nil {
		return nil, err
	}
	hexadecimal := strings.Trim(ref, "0123456789abcdefABCDEF") == ""
	k := key{kind: "repository", url: url, detail: ref, identity: secret.Digest()}
	k.pinned = hexadecimal && len(ref) == 40
	got, err := s.get(ctx, lookup{k, a, policy}, func(ctx context.Context, t *transfer, have content) (content, error) {
		remote := git.Remote{URL: url, Ref: git.Ref{Name: ref}, Secret: secret, Submodules: true, Allow: t.allow}
		snapshot, err := t.git.Fetch(ctx, remote, have.snapshot)
		return content{snapshot: snapshot}, err
	})
	// A branch or a tag may look like a hash, so only its absence tells.
	if errors.Is(err, git.ErrRefNotFound) && hexadecimal && len(ref) >= 4 && len(ref) < 40 {
		return nil, fmt.Errorf("%w; a commit needs its full hash of 40 digits, "+
			"as a server cannot be asked for a shorter one", err)
	}
	return got.snapshot, err
}
