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
	Button  button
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
			members := clustersWhere(r, func(t fleet.Target) bool { return t.Wave == c.Wave })
			where = strings.Replace(fmt.Sprintf("the wave %s (%s: %s)", c.Wave, count(int(c.Clusters), "cluster"), fleet.Some(members, fewNames)), ": )", ")", 1)
			flags = append(flags, "--wave", c.Wave)
		}
		text := fmt.Sprintf("Approve %s for %s", c.Release, where)
		all = append(all, task{scope, reasons.Held, text, sh.command("approve", scope, flags...), buttonFor("approve", scope)})
	}
	if text := heldText(r); text != "" {
		all = append(all, task{s.Scope, reasons.Held, text, sh.command("approve", s.Scope), buttonFor("approve-deletions", s.Scope)})
	}
	if stuck := clustersWhere(r, func(t fleet.Target) bool { return t.Reason == v1alpha1.ReasonCheckUnavailable }); len(stuck) > 0 {
		text := fmt.Sprintf("A check has no value on %s: %s. Repair it, or go on without the gates", count(len(stuck), "cluster"), fleet.Some(stuck, fewNames))
		skip := button{"Skip the gates", buttonFor("approve", s.Scope, "now", "true").Link}
		all = append(all, task{s.Scope, reasons.Held, text, sh.command("approve", s.Scope, "--now"), skip})
	}
	for _, rollback := range r.Rollbacks {
		command := sh.command("rollback", rollback.Scope, "--retry")
		if slices.ContainsFunc(all, func(t task) bool { return t.Command == command }) {
			continue // One command lifts them all.
		}
		all = append(all, task{rollback.Scope, reasons.RolledBack, retryText(rollback), command, buttonFor("retry", rollback.Scope)})
	}
	return all
}

// fewNames is how many clusters or objects a task names.
const fewNames = 3

func clustersWhere(r fleet.Report, matches func(fleet.Target) bool) (names []string) {
	for _, t := range r.Targets {
		if matches(t) {
			names = append(names, t.Cluster)
		}
	}
	return names
}

// heldText is empty if no deletion is held.
func heldText(r fleet.Report) string {
	var clusters, objects []string
	var total int
	for _, t := range r.Targets {
		for _, hold := range t.Holds {
			clusters, total = append(clusters, t.Cluster), total+int(hold.Count)
			for _, object := range hold.Objects {
				if len(objects) <= fewNames && !slices.Contains(objects, object.String()) {
					objects = append(objects, object.String())
				}
			}
		}
	}
	if len(clusters) == 0 {
		return ""
	}
	text := fmt.Sprintf("Review the deletion of %s on %s (%s)", count(total, "object"), count(len(clusters), "cluster"), fleet.Some(clusters, fewNames))
	if len(objects) > fewNames {
		objects[fewNames] = "and others"
	}
	return strings.TrimSuffix(text+": "+strings.Join(objects, ", "), ": ")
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

// suggestion matches the start of a command in one of the controller's messages, or in advice.
var suggestion = regexp.MustCompile("(run:? |`|class=\"advice\">)(nave [a-z]+|kubectl annotate)")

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
