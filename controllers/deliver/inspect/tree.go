package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const (
	maxNamespaces = 20
	maxDependents = 2000
	withheld      = "withheld, as it may quote a secret value"
)

// A Tree is a Sync's objects, and those that they own.
type Tree struct {
	Roots []*Node `json:"roots"`
	// Gaps say what could not be read.
	Gaps []string `json:"gaps,omitempty"`
}

// A Node is an object. Those that are not healthy come first among their siblings.
type Node struct {
	Object  v1alpha1.ObjectRef    `json:"object"`
	Health  v1alpha1.ObjectHealth `json:"health"`
	Message string                `json:"message,omitempty"`
	// Restarts counts those of a Pod's containers.
	Restarts int32     `json:"restarts,omitempty"`
	Created  time.Time `json:"created,omitzero"`
	Children []*Node   `json:"children,omitempty"`
}

// IsPod reports whether the object has a log.
func (n *Node) IsPod() bool { return isPod(n.Object) }

func isPod(object ref) bool { return object.Group == podKind.Group && object.Kind == podKind.Kind }

var (
	// workloadKinds are listed. Any other owner is read by its name.
	workloadKinds = []ref{
		{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
		{Group: "apps", Kind: "ReplicaSet"}, {Group: "batch", Kind: "Job"}, {Kind: "Pod"},
	}
	// inertGroups have no kind that owns a Pod. The core group's two that can are exceptions.
	inertGroups = sets.New("", "rbac.authorization.k8s.io", "networking.k8s.io", "policy", "autoscaling")
	healthOrder = []v1alpha1.ObjectHealth{v1alpha1.ObjectFailed, v1alpha1.ObjectProgressing, v1alpha1.ObjectPending, v1alpha1.ObjectHealthy}
)

// Listed returns the Tree of an inventory alone, which needs no cluster.
func Listed(inventory []v1alpha1.ObjectGroup) (t Tree) {
	for _, group := range inventory {
		for _, name := range group.Names {
			t.Roots = append(t.Roots, &Node{Object: ref{Group: group.Group, Kind: group.Kind, Namespace: group.Namespace, Name: name}, Health: group.Health})
		}
	}
	return t
}

// tree keeps the health that the inventory gives, which follows the Sync's own rules.
func (in *Inspector) tree(ctx context.Context, inventory []v1alpha1.ObjectGroup) Tree {
	t, nodes := Listed(inventory), map[ref]*Node{}
	for _, root := range t.Roots {
		nodes[root.Object] = root
	}
	listed := len(nodes)
	var workloads []lineage
	workloads, t.Gaps = in.workloads(ctx, inventory)
	for _, l := range workloads {
		if len(nodes) >= listed+maxDependents {
			t.Gaps = append(t.Gaps, fmt.Sprintf("only the first %d dependents are shown", maxDependents))
			break
		}
		siblings := &t.Roots
		for i, m := range slices.Backward(l) {
			if nodes[m.ref] == nil {
				nodes[m.ref] = &Node{Object: m.ref, Health: m.health}
				*siblings = append(*siblings, nodes[m.ref])
			}
			nodes[m.ref].describe(l[i:])
			siblings = &nodes[m.ref].Children
		}
	}
	sortNodes(t.Roots)
	return t
}

func (n *Node) describe(l lineage) {
	n.Created, n.Restarts = l[0].created, 0
	for _, c := range l[0].containers {
		n.Restarts += c.RestartCount
	}
	if n.Health != v1alpha1.ObjectHealthy {
		n.Message = l.message()
	}
}

// message says why the first object is not healthy. A container that waits says more than its Pod.
func (l lineage) message() string {
	message := l[0].message
	for _, c := range slices.Backward(l[0].containers) {
		if waiting := c.State.Waiting; waiting != nil && waiting.Reason != "PodInitializing" {
			message = "container " + c.Name + ": " + waiting.Reason
		}
	}
	if message != "" && l.quotable() {
		return "its status is " + withheld
	}
	return message
}

func sortNodes(nodes []*Node) {
	slices.SortFunc(nodes, func(a, b *Node) int {
		return cmp.Or(slices.Index(healthOrder, a.Health)-slices.Index(healthOrder, b.Health), cmp.Compare(a.Object.String(), b.Object.String()))
	})
	for _, n := range nodes {
		sortNodes(n.Children)
	}
}

// workloads returns the Sync's workloads and Pods in the namespaces of its inventory, and says what it could not list.
func (in *Inspector) workloads(ctx context.Context, inventory []v1alpha1.ObjectGroup) (found []lineage, gaps []string) {
	namespaces := sets.New[string]()
	for _, g := range inventory {
		if g.Namespace != "" && (!inertGroups.Has(g.Group) || g.Kind == "Pod" || g.Kind == "ReplicationController") {
			namespaces.Insert(g.Namespace)
		}
	}
	if len(namespaces) > maxNamespaces {
		gaps = append(gaps, fmt.Sprintf("Pods are shown only for the first %d namespaces", maxNamespaces))
	}
	for _, namespace := range sets.List(namespaces)[:min(len(namespaces), maxNamespaces)] {
		f := in.newFamily()
		gaps = append(gaps, f.meetWorkloads(ctx, namespace)...)
		for _, uid := range slices.Sorted(maps.Keys(f.known)) {
			if l := f.lineageOf(ctx, f.known[uid]); l != nil && !l[0].idle {
				found = append(found, l)
			}
		}
	}
	return found, gaps
}

// meetWorkloads lists all their kinds at once, since a rollback waits for that. It says what it could not list.
func (f *family) meetWorkloads(ctx context.Context, namespace string) (gaps []string) {
	var lists sync.WaitGroup
	members, errs := make([][]*member, len(workloadKinds)), make([]error, len(workloadKinds))
	for i, kind := range workloadKinds {
		kind.Namespace = namespace
		lists.Go(func() {
			errs[i] = f.reader.list(ctx, kind, "", func(obj *unstructured.Unstructured) { members[i] = append(members[i], memberOf(obj)) })
		})
	}
	lists.Wait()
	for i, kind := range workloadKinds {
		for _, m := range members[i] {
			f.known[m.uid] = m
		}
		if errs[i] != nil {
			gaps = append(gaps, fmt.Sprintf("the %ss of %s cannot be listed: %v", kind.Kind, namespace, errs[i]))
		}
	}
	return gaps
}
