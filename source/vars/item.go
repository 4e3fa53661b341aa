package vars

import (
	"errors"
	"regexp"
	"strings"
)

// Item holds the variables of one item of a SyncSet, by their keys.
type Item map[string]string

var (
	itemPlaceholder = regexp.MustCompile(`\$?\$\{(item\.[\w./-]+)(?:(?::-|\|)[^}]*)?\}`)
	itemLookalike   = regexp.MustCompile(`(?i)(?:^|[^$])\$\{\s*items?\s*[.}]`)
)

// Resolve replaces ${item.KEY} in a text, and leaves other variables alone. Each value passes through
// quote. The result is a string, unless the text is a single converted placeholder.
func (item Item) Resolve(text string, quote func(string) string) (any, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	if itemLookalike.MatchString(itemPlaceholder.ReplaceAllString(text, "")) {
		return nil, errors.New("a variable is misspelt; write ${item.KEY}")
	}
	values := Values{}
	for key, value := range item {
		values["item."+key] = quote(value)
	}
	return expandMatches(itemPlaceholder, text, values.resolver(maxAddedToValues))
}

// UsesItem reports whether a text holds a variable of an item.
func UsesItem(text string) bool { return itemPlaceholder.MatchString(text) }
