// Package expand says which Syncs a SyncSet gives, and what must change for them to exist. Its
// functions make no request. The SyncSet's reconciler, the planner and the preview all use them.
package expand

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/nave-gitops/nave/source/vars"
)

// MaxItems bounds a SyncSet.
const MaxItems = 5000

// An Item is what one Sync is made for.
type Item struct {
	// ID is the same for as long as it is the same folder or pull request. It is empty for an entry of a list.
	ID   string
	Vars vars.Item
	// Commit is the head of a pull request.
	Commit string

	// name is for messages.
	name string
}

func listItems(list []map[string]string) []Item {
	items := make([]Item, len(list))
	for i, entry := range list {
		items[i] = Item{Vars: entry, name: fmt.Sprintf("list[%d]", i)}
	}
	return items
}

// maxSlug leaves room in a name for a prefix and the number.
const maxSlug = 40

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// PullRequest returns the Item of a pull request.
func PullRequest(number int, branch, commit string) Item {
	id := strconv.Itoa(number)
	slug := strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(branch), "-"), "-")
	slug = cmp.Or(strings.TrimRight(slug[:min(len(slug), maxSlug)], "-"), id)
	return Item{
		ID: id, Commit: commit, name: "pull request " + id,
		Vars: vars.Item{"number": id, "branch": branch, "slug": slug, "commit": commit},
	}
}
