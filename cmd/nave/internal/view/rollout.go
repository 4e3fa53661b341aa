package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/controllers/plan"
)

const maxReleases = 5

func (p *Printer) waves(waves []v1alpha1.WaveStatus) {
	number := func(n int32) span {
		if n == 0 {
			return cell("")
		}
		return cell(strconv.Itoa(int(n)))
	}
	said := map[string]bool{"": true}
	p.table([]string{"WAVE", "STATE", "UPDATED", "VERIFIED", "FAILED", "SKIPPED"}, collect(waves, func(w v1alpha1.WaveStatus) row {
		r := row{cells: []span{
			cell(w.Name), waveCell("", w), cell(fmt.Sprintf("%d/%d", w.Updated, w.Total)),
			number(w.Verified), number(w.Failures()), number(w.Skipped),
		}}
		if !said[w.Message] {
			said[w.Message], r.notes = true, []string{w.Message + p.within(w.Until)}
		}
		for _, check := range w.Checks {
			if !strings.Contains(w.Message, check.String()) {
				r.notes = append(r.notes, strings.TrimPrefix(check.Cluster+": ", ": ")+check.String())
			}
		}
		if w.Skipped > 0 {
			r.notes = append(r.notes, "skipped: "+fleet.Skipped(w))
		}
		return r
	}))
}

func (p *Printer) within(t *metav1.Time) string {
	if t == nil || !t.After(p.now()) {
		return ""
	}
	return " (in " + duration.HumanDuration(t.Sub(p.now()).Round(time.Second)) + ")"
}

// waveCell says how a wave stands, after a prefix.
func waveCell(prefix string, wave v1alpha1.WaveStatus) span {
	word, state := reasons.OfWave(wave)
	switch text := prefix + word; {
	case state == reasons.Ready:
		return span{text, green}
	case state == reasons.Failed, state == reasons.RolledBack:
		return span{text, red}
	case wave.State == v1alpha1.WavePending:
		return span{text, faint}
	default:
		return span{text, yellow}
	}
}

// rolloutCell says "2/3 eu: Soaking".
func rolloutCell(waves []v1alpha1.WaveStatus) span {
	i := fleet.Front(waves)
	if i < 0 {
		i = slices.IndexFunc(waves, func(w v1alpha1.WaveStatus) bool { return w.Failing > 0 })
	}
	switch {
	case len(waves) == 0:
		return cell("")
	case i < 0:
		return span{"complete", green}
	}
	return waveCell(fmt.Sprintf("%d/%d %s: ", i+1, len(waves), waves[i].Name), waves[i])
}

// Releases prints a table of releases.
func (p *Printer) Releases(releases []fleet.Release) {
	p.table([]string{"RELEASE", "REVISION", "MADE", "CLUSTERS", "SUBJECT"}, collect(releases, func(r fleet.Release) row {
		var clusters span
		if r.Clusters != nil {
			clusters.text = strconv.Itoa(int(*r.Clusters))
		}
		if r.HeldBack {
			clusters = span{strings.TrimSpace(clusters.text + " (held back)"), red}
		}
		return row{cells: []span{cell(strconv.FormatInt(r.Number, 10)), cell(fleet.Short(r.Revision)), cell(p.ago(r.Time)), cmp.Or(clusters, cell("")), {text: r.Subject}}}
	}))
}

// current returns the last releases, and the older ones that still matter.
func current(releases []fleet.Release) []fleet.Release {
	n := min(len(releases), maxReleases)
	return slices.Concat(releases[:n], slices.DeleteFunc(slices.Clone(releases[n:]), func(r fleet.Release) bool {
		return !r.HeldBack && (r.Clusters == nil || *r.Clusters == 0)
	}))
}

func releaseCell(t fleet.Target) span {
	switch {
	case t.Release == nil:
		return cell("")
	case t.Release.Revision == "":
		return cell(strconv.FormatInt(t.Release.Number, 10))
	}
	return cell(fmt.Sprintf("%d (%s)", t.Release.Number, fleet.Short(t.Release.Revision)))
}

func decided(d fleet.Decision) string {
	if d.ClusterSelector != nil && d.ClusterSelector.Size() > 0 {
		return d.String() + " on clusters with " + metav1.FormatLabelSelector(d.ClusterSelector)
	}
	return d.String()
}

func releaseName(name string) string {
	if name == "" {
		return "the newest release"
	}
	return fleet.ReleaseRef{Name: name, Number: v1alpha1.ReleaseNumber(name)}.String()
}

// Rollback describes a rollback and its reason.
func (p *Printer) Rollback(r fleet.Rollback) string {
	to := "the last healthy content"
	if r.To != "" {
		to = releaseName(r.To)
	}
	text := fmt.Sprintf("%s, from %s to %s, %s", decided(r.Decision), releaseName(r.From), to, p.ago(r.Time))
	if r.Automatic {
		text += ", by Nave"
	} else if r.Author != "" {
		text += ", by " + r.Author
	}
	if r.Reason != "" {
		text += ": " + r.Reason
	}
	return text
}

func (p *Printer) approval(a fleet.Approval) string {
	what := releaseName(a.Release) + " for every wave"
	if a.Release == "" {
		what = "the deletions of hold " + fleet.Some(a.Holds, 3)
	} else if a.Wave != "" {
		what = releaseName(a.Release) + " for the wave " + a.Wave
	}
	if a.Now {
		what += ", skipping the gates"
	}
	return fmt.Sprintf("%s, %s, %s", decided(a.Decision), what, p.ago(a.Time))
}

// Clearances prints what an approval would let go ahead.
func (p *Printer) Clearances(all []fleet.Clearance) {
	for _, c := range all {
		where := "every wave (" + count(c.Clusters, "cluster") + ")"
		if c.Cluster != "" {
			where = "cluster " + c.Cluster
		} else if c.Wave != "" {
			where = "the wave " + c.Wave + " (" + count(c.Clusters, "cluster") + ")"
		}
		p.line(span{fmt.Sprintf("Let %s into %s", c.Release, where), bold})
		if c.Ahead {
			p.Linef("  The wave does not wait for this now. The approval holds for when it does.")
		}
		for _, skip := range c.Skips {
			p.Linef("  Skip %s", skip)
		}
		if c.Now {
			p.Linef("  Keep the order of the waves and maxConcurrent, and stop where this release fails")
		}
		p.line()
	}
}

// RollbackPlan prints where a rollback takes each group of clusters.
func (p *Printer) RollbackPlan(scope fleet.Scope, r fleet.RollbackPlan) {
	p.line(span{fmt.Sprintf("Rolling back %s from %s", scope, r.From), bold})
	for _, group := range groupBy(r.Moves, func(m fleet.Move) string { return string(m.Course) + m.Release.Name }) {
		names := fleet.Some(collect(group, func(m fleet.Move) string { return m.Cluster }), foldAbove)
		p.Linef(map[plan.Course]string{
			plan.Returns:    "  %s: back to %s",
			plan.Stays:      "  %s: kept on %s",
			plan.Unaffected: "  %s: not affected, on %s",
			plan.Stranded:   "  %s: nothing to return to, so left on %s",
		}[group[0].Course], names, group[0].Release)
	}
	if slices.ContainsFunc(r.Moves, fleet.Move.KeepsSecretValues) {
		p.line(span{"A rollback does not restore the Secrets of helm.valuesFrom. They have changed since, " +
			"and the clusters keep their present values until you restore them.", yellow})
	}
}
