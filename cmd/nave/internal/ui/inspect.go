package ui

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/controllers/deliver/inspect"
)

// followInterval is how often a log that is followed is asked for again.
const followInterval = 3 * time.Second

// An inspection is a page that shows what a cluster has answered.
type inspection struct {
	fleet.Scope
	inspect.Answer
	Question v1alpha1.InspectionSpec
	// Problem says why there is no answer.
	Problem string
	Follow  bool
	// Drifted are the objects of a tree that the cluster reports as changed by hand.
	Drifted []v1alpha1.ObjectRef
}

func (r request) inspect(scope fleet.Scope, question v1alpha1.InspectionSpec) (_ inspection, status int) {
	question.SyncName, question.ClusterName = scope.Sync, scope.Cluster
	answer, err := fleet.Inspect(r.Context(), r.hub.In(scope.Namespace), question)
	i := inspection{Scope: scope, Answer: answer, Question: question}
	if apierrors.IsForbidden(err) {
		i.Problem = "You may not see manifests, Events or logs in the namespace " + scope.Namespace + ". The role nave-inspect allows that."
		if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
			i.Problem += " The hub says: " + refusal.Error()
		}
		return i, http.StatusForbidden
	} else if err != nil {
		i.Problem = "This cannot be shown: " + err.Error()
		return i, http.StatusBadGateway
	}
	return i, http.StatusOK
}

func (i inspection) page(status int, title, template string) page {
	return page{status: status, Title: title + " on " + i.Cluster, template: template, content: i, Still: true}
}

// treeScreen falls back to the inventory, which the hub has.
func treeScreen(_ *survey, at place, r request) page {
	i, _ := r.inspect(at.Scope, v1alpha1.InspectionSpec{View: v1alpha1.ViewTree})
	target := at.narrow().Report().Targets[0]
	if i.Tree == nil {
		i.Tree = new(inspect.Listed(target.Inventory))
	}
	for _, drift := range target.Drift {
		if !drift.Repaired {
			i.Drifted = append(i.Drifted, drift.Object)
		}
	}
	return i.page(http.StatusOK, at.Sync+"’s objects", "tree")
}

func objectOf(query url.Values) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: query.Get("group"), Kind: query.Get("kind"), Namespace: query.Get("namespace"), Name: query.Get("name")}
}

// objectLink returns the address of a page about one object, such as "object" or "log".
func objectLink(scope fleet.Scope, page string, object v1alpha1.ObjectRef) string {
	query := url.Values{"kind": {object.Kind}, "name": {object.Name}}
	for key, value := range map[string]string{"group": object.Group, "namespace": object.Namespace} {
		if value != "" {
			query.Set(key, value)
		}
	}
	return link(scope) + "/" + page + "?" + query.Encode()
}

func objectScreen(_ *survey, at place, r request) page {
	object := objectOf(r.URL.Query())
	i, status := r.inspect(at.Scope, v1alpha1.InspectionSpec{View: v1alpha1.ViewObject, Object: object})
	return i.page(status, object.String(), "object")
}

func logScreen(_ *survey, at place, r request) page {
	query := r.URL.Query()
	question := v1alpha1.InspectionSpec{View: v1alpha1.ViewLog, Object: objectOf(query), Container: query.Get("container"), Previous: query.Has("previous")}
	i, status := r.inspect(at.Scope, question)
	i.Follow = query.Has("follow") && status != http.StatusForbidden
	p := i.page(status, "The log of "+question.Object.Name, "log")
	if i.Follow {
		p.Still, p.poll = false, followInterval
	}
	return p
}

func savedLogsScreen(_ *survey, at place, r request) page {
	i, status := r.inspect(at.Scope, v1alpha1.InspectionSpec{View: v1alpha1.ViewSavedLogs})
	return i.page(status, "Logs from before the rollback", "saved-logs")
}

// A branch is some nodes of a tree, for a template that calls itself.
type branch struct {
	fleet.Scope
	Drifted []v1alpha1.ObjectRef
	Nodes   []*inspect.Node
}

// Trunk returns the roots of its tree.
func (i inspection) Trunk() branch { return branch{i.Scope, i.Drifted, i.Tree.Roots} }

// Below returns the children of one of its nodes.
func (b branch) Below(n *inspect.Node) branch { return branch{b.Scope, b.Drifted, n.Children} }

// HasDrifted reports that of one of its nodes.
func (b branch) HasDrifted(n *inspect.Node) bool { return slices.Contains(b.Drifted, n.Object) }

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// logText drops what only a terminal would have a use for.
func logText(text string) string {
	return strings.ReplaceAll(colours.ReplaceAllString(text, ""), "\r\n", "\n")
}

// A diffLine has the class "added", "removed" or "hunk", or none.
type diffLine struct{ Class, Text string }

func diffLines(diff string) (all []diffLine) {
	classes := map[byte]string{'+': "added", '-': "removed", '@': "hunk"}
	for line := range strings.Lines(diff) {
		all = append(all, diffLine{classes[line[0]], line})
	}
	return all
}
