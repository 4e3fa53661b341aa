package ui

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// task is a decision that waits for a person, and the command that makes it.
type task struct {
	fleet.Scope
	State   reasons.State
	Text    string
	Command string
}

// shell holds the flags that take a command to the hub in view.
type shell []string

// tasks returns what waits in the snapshot of one Sync.
func (sh shell) tasks(s *fleet.Snapshot, r fleet.Report) (all []task) {
	for _, c := range s.Awaited() {
		// With --release, a command that was copied before a later push approves nothing.
		scope, flags := s.Scope, []string{"--release", strconv.FormatInt(c.Release.Number, 10)}
		scope.Cluster = c.Cluster
		where := "cluster " + c.Cluster
		if c.Wave != "" {
			where, flags = fmt.Sprintf("the wave %s (%s)", c.Wave, count(int(c.Clusters), "cluster")), append(flags, "--wave", c.Wave)
		}
		all = append(all, task{scope, reasons.Held, fmt.Sprintf("Approve %s for %s", c.Release, where), sh.command("approve", scope, flags...)})
	}
	var held []string
	for _, t := range r.Targets {
		if len(t.Holds) > 0 {
			held = append(held, t.Cluster)
		}
	}
	if len(held) > 0 {
		all = append(all, task{s.Scope, reasons.Held, "Review the deletions held on " + fleet.Some(held, 3), sh.command("approve", s.Scope)})
	}
	for _, rollback := range r.Rollbacks {
		all = append(all, task{rollback.Scope, reasons.RolledBack, retryText(rollback), sh.command("rollback", rollback.Scope, "--retry")})
	}
	return all
}

func retryText(r fleet.Rollback) string {
	text := "The newest release was rolled back"
	if r.From != "" {
		text = fmt.Sprintf("Release %d was rolled back", v1alpha1.ReleaseNumber(r.From))
	}
	if r.Cluster != "" {
		return text + " on " + r.Cluster + ". Push a fix, or try it again"
	}
	return text + ". Push a fix, or lift every rollback of the Sync, on all clusters"
}

var plainWord = regexp.MustCompile(`^[\w./:@=-]+$`)

// command returns what to type, quoted for a POSIX shell.
func (sh shell) command(verb string, scope fleet.Scope, flags ...string) string {
	words := []string{"nave", verb, scope.Sync, "-n", scope.Namespace}
	if scope.Cluster != "" {
		words = append(words, "--cluster", scope.Cluster)
	}
	return quote(slices.Concat(words, flags, sh))
}

// suggestion matches the start of a command in one of the controller's messages.
var suggestion = regexp.MustCompile(`run: nave [a-z]+`)

// complete adds the flags to the commands that the messages in finished HTML suggest.
// The controller cannot know by which context a user reaches its hub.
func (sh shell) complete(page string) string {
	if len(sh) == 0 {
		return page
	}
	flags := " " + html.EscapeString(quote(slices.Clone(sh)))
	return suggestion.ReplaceAllStringFunc(page, func(start string) string { return start + flags })
}

func quote(words []string) string {
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
