package vars

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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

// ResolveAsText is Resolve for a text in which other variables are resolved later. No value may start or end one.
func (item Item) ResolveAsText(text string) (any, error) {
	resolved, err := item.Resolve(text, Escape)
	if err != nil || !UsesItem(text) {
		return resolved, err
	}
	inert, _ := item.Resolve(text, func(value string) string { return strings.ReplaceAll(value, "$", "") })
	if !slices.Equal(unescaped(resolved), unescaped(inert)) {
		return nil, errors.New("the $ in an item's value would change the variables beside it")
	}
	return resolved, nil
}

func unescaped(text any) []string {
	return slices.DeleteFunc(placeholder.FindAllString(fmt.Sprint(text), -1), func(m string) bool { return m[1] == '$' })
}

// UsesItem reports whether a text holds a variable of an item.
func UsesItem(text string) bool { return itemPlaceholder.MatchString(text) }
