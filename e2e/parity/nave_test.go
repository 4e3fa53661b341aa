package parity

import (
	"fmt"
	"path"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// healthTimeout is short because post-hooks and prunes wait for workloads that
// may never become healthy here, such as those with volumes.
const healthTimeout = 20 * time.Second

// nave delivers an entry with a Sync.
type nave struct {
	entry   entry
	source  *harness.Source
	cluster *cluster
	app     *harness.App
}

// newNave commits the entry. Its Sync goes when the test ends, before the cluster is wiped.
func newNave(t *testing.T, e entry, c *cluster) *nave {
	t.Helper()
	n := &nave{entry: e, source: c.f.NewSource(e.files), cluster: c}
	t.Cleanup(func() {
		if n.app != nil && n.exists() {
			c.f.Nave("delete", n.app.Name, "--orphan", "--yes").OK()
		}
	})
	return n
}

// begin starts a step, and does not wait for it. The commit of an upgrade must exist.
func (n *nave) begin(s step) {
	n.cluster.t.Helper()
	switch s {
	case install:
		n.app = n.source.NewApp(harness.Only(n.cluster.Cluster), harness.Path(entryDir), harness.AsWritten, n.configure)
	case upgrade:
		n.source.Fetch()
	case removal:
		n.app.Delete()
	}
}

func (n *nave) configure(s *v1alpha1.Sync) {
	s.Spec.Health.Timeout = metav1.Duration{Duration: healthTimeout}
	if n.entry.isChart() {
		s.Spec.TargetNamespace = n.cluster.namespace
		s.Spec.Helm = &v1alpha1.Helm{
			ReleaseName: releaseName,
			ValuesFiles: []string{path.Join("..", valuesFile), path.Join("..", changedFile)},
		}
	}
}

func (n *nave) exists() bool {
	n.cluster.t.Helper()
	return n.cluster.f.Hub.Object("Sync", n.source.Namespace, n.app.Name).Exists()
}

// progress approves what is held, and fails until the step's objects are applied.
// Hooks and prunes may follow, unless Nave is also done.
func (n *nave) progress(s step) (done bool, _ error) {
	t := n.cluster.t
	t.Helper()
	for _, target := range n.app.Targets() {
		if hold := target.Status.Hold; hold != nil {
			// The hold may have changed since it was read. The next call then approves the new one.
			if result := n.cluster.f.Nave("approve", n.app.Name, "--hold", hold.ID); result.Code != 0 {
				return false, fmt.Errorf("%s", result)
			}
			return false, fmt.Errorf("a deletion is held: %s", hold.Cause)
		}
	}
	if s == removal {
		if n.exists() {
			return false, fmt.Errorf("the Sync %s still exists", n.app.Name)
		}
		return true, nil
	}

	sync := n.app.Get()
	conditions := sync.Status.Conditions
	if sync.Status.Revision != n.source.Revision || sync.Status.ObservedGeneration != sync.Generation {
		return false, fmt.Errorf("the Sync has not reached %s: %v", n.source.Revision, conditions)
	}
	if ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); ready != nil && ready.Reason == v1alpha1.ReasonRenderFailed {
		t.Fatalf("%s: Nave cannot render the entry: %s", s, ready.Message)
	}
	if !meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionSynced) {
		return false, fmt.Errorf("the Sync is not Synced: %v", conditions)
	}
	return meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady), nil
}
