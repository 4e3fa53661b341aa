package git

import "slices"

// A Range names the commits that lie between two others, by first parents.
type Range struct {
	// Tip and After are not in the range, nor is what led to After. Without After,
	// the range reaches to the first commit.
	Tip, After string
	// Earlier are commits from before After. Meeting one without meeting After shows
	// that history was rewritten, which otherwise only the whole history does.
	Earlier []string
	// Limit is the most commits to return.
	Limit int
}

// Between is what a History knows of a Range.
type Between struct {
	// Commits are sorted, the newest first. If history was rewritten, so that After
	// did not lead to Tip, they are the newest of those that did.
	Commits []string
	// More says that the range goes on beyond its limit. It is false if history was rewritten.
	More bool
	// Shallow says that it takes a deeper History to tell where the range ends.
	Shallow bool
}

// A graph holds the parents of commits.
type graph struct {
	parents map[string][]string
	// whole says that no deeper fetch would add a commit.
	whole bool
}

func (g graph) between(r Range) Between {
	parents, ok := g.parents[r.Tip]
	if !ok {
		return Between{Shallow: !g.whole}
	}
	var b Between
	// A merge, such as that of git pull, can leave After behind a second parent.
	seen := g.ancestors(r.After)
	_, hasAfter := g.parents[r.After]
	for beyond := false; len(parents) > 0 && !seen[r.Tip]; {
		commit := parents[0]
		if seen[commit] {
			b.More = beyond
			break
		}
		if beyond = len(b.Commits) == r.Limit; beyond && r.After == "" {
			b.More = true
			break
		}
		if parents, ok = g.parents[commit]; !ok {
			b.Shallow = !g.whole
			break
		}
		if !beyond {
			b.Commits = append(b.Commits, commit)
		}
		if !hasAfter && slices.Contains(r.Earlier, commit) {
			break
		}
	}
	return b
}

// ancestors returns a commit and those that are known to have led to it.
func (g graph) ancestors(commit string) map[string]bool {
	found := map[string]bool{}
	for pending := []string{commit}; len(pending) > 0; pending = pending[1:] {
		if !found[pending[0]] {
			found[pending[0]], pending = true, append(pending, g.parents[pending[0]]...)
		}
	}
	return found
}
