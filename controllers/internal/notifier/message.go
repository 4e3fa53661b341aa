package notifier

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/chat"
)

// An event is an entry of a Sync's history.
type event struct {
	v1alpha1.HistoryEntry
	sync *v1alpha1.Sync
}

func (e event) id() string {
	return digest.Of([]string{string(e.sync.UID), digest.Of(e.HistoryEntry)})
}

// A writer words the messages of one Notifier.
type writer struct {
	hubName string
	// console is the root of its links, or empty.
	console string
}

func (o Options) writerFor(n *v1alpha1.Notifier) writer {
	return writer{o.HubName, strings.TrimSuffix(cmp.Or(n.Spec.ConsoleURL, o.ConsoleURL), "/")}
}

func (w writer) message(e event) chat.Message {
	m := chat.Message{
		ID: e.id(), Time: e.When().Time, Event: e.Event, Title: w.titled(e.sync.Namespace + "/" + e.sync.Name + ": " + headline(e.HistoryEntry)),
		Hub: w.hubName, Namespace: e.sync.Namespace, Sync: e.sync.Name, Release: e.Release,
		Commit: e.sync.Status.CommitOf(e.HistoryEntry), Wave: e.Wave, Clusters: e.Clusters, ClusterCount: e.ClusterCount,
		Reason: e.Reason, Message: e.Message, By: e.By, Command: command(e),
	}
	if e.Automatic {
		m.By = "Nave"
	}
	if w.console != "" {
		m.Link = w.console + "/syncs/" + e.sync.Namespace + "/" + e.sync.Name
		if (e.Event == v1alpha1.EventFailed || e.Automatic) && len(e.Clusters) > 0 {
			m.Link += "/clusters/" + url.PathEscape(e.Clusters[0])
		}
	}
	return m
}

func (w writer) sample(n *v1alpha1.Notifier, request string) chat.Message {
	m := chat.Message{
		ID: digest.Of([]string{string(n.UID), request}), Time: time.Now(), Event: chat.EventTest, Hub: w.hubName, Namespace: n.Namespace,
		Title: w.titled("A test of the Notifier " + n.Namespace + "/" + n.Name), Message: "Messages arrive here. Nothing has failed.",
	}
	if w.console != "" {
		m.Link = w.console + "/"
	}
	return m
}

// titled names the hub, unless it is likely to be the only one.
func (w writer) titled(title string) string {
	if w.hubName == "default" {
		return title
	}
	return "[" + w.hubName + "] " + title
}

func headline(e v1alpha1.HistoryEntry) string {
	release, clusters, wave := fmt.Sprint("release ", e.Release), status.Count(e.ClusterCount, "cluster"), ""
	if e.Release == 0 {
		release = "the Sync"
	}
	if e.Wave != "" {
		wave = " in the wave " + e.Wave
	}
	switch {
	case e.Event == v1alpha1.EventFailed && e.ClusterCount > 0:
		return release + " has failed on " + clusters
	case e.Automatic:
		return release + " has failed" + wave + ", and is rolled back"
	case e.Reason == v1alpha1.ReasonAwaitingApproval:
		return release + " waits for approval" + wave
	case e.Reason == v1alpha1.ReasonPruneHeld, e.Reason == v1alpha1.ReasonRemovalHeld:
		return "a deletion on " + clusters + " waits for approval"
	}
	return map[v1alpha1.HistoryEvent]string{
		v1alpha1.EventFailed:      release + " has failed" + wave,
		v1alpha1.EventWaiting:     release + " is stuck" + wave,
		v1alpha1.EventRolledBack:  release + " is rolled back",
		v1alpha1.EventRecovered:   "recovered, with " + release + " on " + clusters,
		v1alpha1.EventReleased:    release + " is made",
		v1alpha1.EventWaveStarted: release + " has reached the wave " + e.Wave,
		v1alpha1.EventWavePassed:  release + " has passed the wave " + e.Wave,
		v1alpha1.EventDelivered:   release + " is healthy on " + clusters,
		v1alpha1.EventApproved:    "approved" + wave,
		v1alpha1.EventSuspended:   "suspended",
		v1alpha1.EventResumed:     "resumed",
		v1alpha1.EventRetried:     "its rollback is lifted",
		v1alpha1.EventReconciled:  "asked to reconcile",
	}[e.Event]
}

// command returns what to type next. An approval names its release and wave, so that an old message approves no later one.
func command(e event) string {
	scope := e.sync.Name + " -n " + e.sync.Namespace
	switch {
	case e.Reason == v1alpha1.ReasonAwaitingApproval:
		return fmt.Sprintf("nave approve %s --wave %s --release %d", scope, e.Wave, e.Release)
	case e.Reason == v1alpha1.ReasonPruneHeld, e.Reason == v1alpha1.ReasonRemovalHeld:
		return "nave approve " + scope
	case e.Event == v1alpha1.EventFailed, e.Event == v1alpha1.EventRolledBack, e.Event == v1alpha1.EventWaiting:
		return "nave status " + scope
	}
	return ""
}
