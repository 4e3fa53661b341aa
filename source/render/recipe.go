package render

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/render/internal/build"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// A Recipe is all that a render has read, so that it can be made again with a cluster's answers.
// Bundles store its JSON. It holds clear values and ciphertext, and nothing that a cluster has told.
type Recipe struct {
	Job build.Job `json:"job"`
	// Files are sorted, so that the same input gives the same Recipe.
	Files    []recordedFile    `json:"files"`
	Releases []answers.Release `json:"releases,omitempty"`
	// Encrypted are the SOPS files among the values.
	Encrypted [][]byte `json:"encrypted,omitempty"`
	// Questions are those of the render with stand-in answers. Other answers may lead to more.
	Questions answers.Questions `json:"questions"`
	// Failure says why that render has failed, if it has. Its objects are then a guess, or none.
	Failure string `json:"failure,omitempty"`
}

// A recordedFile is a query with its answer.
type recordedFile struct {
	fileKey

	Resolved      string   `json:"resolved,omitempty"`
	Folder        bool     `json:"folder,omitempty"`
	Kustomization string   `json:"kustomization,omitempty"`
	Entries       []string `json:"entries,omitempty"`
	// Text compresses better than Data, which is for what is not UTF-8.
	Text    string `json:"text,omitempty"`
	Data    []byte `json:"data,omitempty"`
	Refusal string `json:"refusal,omitempty"`
	Missing bool   `json:"missing,omitempty"`
}

type fileKey struct {
	Path string `json:"path"`
	// Listing is "scan" or "chart" for a query about a folder's entries.
	Listing string `json:"listing,omitempty"`
}

func keyOf(q tree.Query) fileKey {
	switch {
	case q.Scan:
		return fileKey{q.Path, "scan"}
	case q.Chart:
		return fileKey{q.Path, "chart"}
	}
	return fileKey{Path: q.Path}
}

func (k fileKey) compare(other fileKey) int {
	return cmp.Or(cmp.Compare(k.Path, other.Path), cmp.Compare(k.Listing, other.Listing))
}

func newRecipe(job build.Job, out *build.Output, given map[fileKey]tree.Answer) *Recipe {
	job.Literal = out.Needs.Literal
	r := &Recipe{Job: job, Releases: out.Releases, Encrypted: out.Encrypted, Questions: out.Questions}
	if out.Failure != "" {
		r.Failure = newError(out.Failure).Error()
	}
	for _, key := range slices.SortedFunc(maps.Keys(given), fileKey.compare) {
		a := given[key]
		f := recordedFile{
			fileKey: key, Resolved: a.Path, Folder: a.Folder, Kustomization: a.Kustomization, Entries: a.Entries,
			Data: a.Data, Refusal: a.Refusal, Missing: a.Missing,
		}
		if utf8.Valid(a.Data) {
			f.Text, f.Data = string(a.Data), nil
		}
		r.Files = append(r.Files, f)
	}
	return r
}

// answer repeats what the first render was told.
func (r *Recipe) answer(q tree.Query) tree.Answer {
	i, found := slices.BinarySearchFunc(r.Files, keyOf(q), func(f recordedFile, key fileKey) int { return f.compare(key) })
	if !found {
		return tree.Answer{Refusal: tree.Label(q.Path) + " is needed only with this cluster's answers, so the Bundle lacks it"}
	}
	f := r.Files[i]
	return tree.Answer{
		Path: f.Resolved, Folder: f.Folder, Kustomization: f.Kustomization, Entries: f.Entries,
		Data: append([]byte(f.Text), f.Data...), Refusal: f.Refusal, Missing: f.Missing,
	}
}
