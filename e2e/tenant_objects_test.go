package e2e

import (
	"crypto/sha256"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/source/bundle"
)

// These tests give a tenant more than the role nave-tenant does: it writes
// Nave's own kinds and marks.

// writeTarget creates a SyncTarget under the name that Nave would give it, and waits for Synced to have a reason.
func (team tenant) writeTarget(spec v1alpha1.SyncTargetSpec, reason string) {
	digest := sha256.Sum256(fmt.Appendf(nil, "[%q,%q]\n", spec.SyncName, spec.ClusterName))
	name := fmt.Sprintf("%s-%s-%.4x", spec.SyncName, spec.ClusterName, digest)
	team.f.Hub.Create(&v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Namespace: team.name, Name: name}, Spec: spec})
	team.f.Hub.Object("SyncTarget", team.name, name).WaitValue(`status.conditions[?(@.type=="Synced")].reason`, reason)
}

func (team tenant) writeBundle(t *testing.T, text string) v1alpha1.Content {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	line, err := bundle.LineOf(obj)
	must(t, err)
	parts, err := bundle.Encode(bundle.Text{Lines: []bundle.Line{line}})
	must(t, err)
	name := team.f.NewName()
	team.f.Hub.Create(&v1alpha1.Bundle{ObjectMeta: metav1.ObjectMeta{Namespace: team.name, Name: name}, Spec: parts[0]})
	return v1alpha1.Content{Objects: v1alpha1.Objects{Bundle: name}}
}

func TestATenantGainsNothingByWritingASyncTarget(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	other, wantUntouched := team.neighbour()
	theirs := other.Target(team.spoke).Get().Spec
	own, intruding := team.writeBundle(t, tenantMap(team.name, "a")), team.writeBundle(t, tenantMap(other.Namespace, "private"))
	here, unlisted := team.spoke.Name, f.Spokes[1]
	since := unlisted.Mark()

	team.writeTarget(v1alpha1.SyncTargetSpec{SyncName: "plain", ClusterName: here, Content: own}, v1alpha1.ReasonSucceeded)
	team.writeTarget(v1alpha1.SyncTargetSpec{SyncName: "plain", ClusterName: unlisted.Name, Content: own}, v1alpha1.ReasonNotPermitted)
	team.writeTarget(v1alpha1.SyncTargetSpec{SyncName: "plain", ClusterName: "unregistered", Content: own}, v1alpha1.ReasonNotPermitted)
	team.writeTarget(v1alpha1.SyncTargetSpec{SyncName: "intruding", ClusterName: here, Content: intruding}, v1alpha1.ReasonApplyFailed)
	for i, name := range []string{theirs.Content.Bundle, harness.Namespace + "/" + theirs.Content.Bundle, "../../" + harness.Namespace + "/bundles/" + theirs.Content.Bundle} {
		spec := v1alpha1.SyncTargetSpec{SyncName: fmt.Sprint("borrowing-", i), ClusterName: here, Content: v1alpha1.Content{Objects: v1alpha1.Objects{Bundle: name}}}
		team.writeTarget(spec, v1alpha1.ReasonBundleUnavailable)
	}
	theirs.Remove = v1alpha1.DeletionDelete
	team.writeTarget(theirs, v1alpha1.ReasonRemoved)

	since().In(team.name).WantNone(t)
	wantUntouched()
	if len(other.Target(team.spoke).Inventories()) == 0 {
		t.Error("the other Sync has lost its inventory")
	}
}

func TestATenantGainsNothingByWritingASyncRelease(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	other, wantUntouched := team.neighbour()
	team.allowIn(other.Namespace)

	release := other.Releases()[0]
	release.ObjectMeta = metav1.ObjectMeta{Namespace: team.name, Name: release.Name, Labels: release.Labels}
	f.Hub.Create(&release)
	source := team.repo(nil)
	source.Revision = ""
	app := source.NewApp(func(s *v1alpha1.Sync) { s.Name, s.Spec.Template = other.Name, release.Spec.Template })
	app.Target(team.spoke).Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonBundleUnavailable))
	if targets := app.Targets(); len(targets) != 1 {
		t.Errorf("there are %d SyncTargets, want one", len(targets))
	}
	app.Remove()
	app.WaitGone()
	other.Settle()
	if len(other.Releases()) != 1 || len(other.Bundles()) != 1 {
		t.Error("the Sync of the same name has lost its release or its Bundle")
	}
	wantUntouched()
}

func TestATenantsInterventionsHoldOnlyInItsNamespace(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	other, wantUntouched := team.neighbour()
	own := team.newApp(harness.Files{"a.yaml": tenantMap(team.name, "a")})
	other.Push(harness.Files{"README.md": "empty"}, "a.yaml")
	hold := other.Target(team.spoke).Wait(harness.Is(v1alpha1.ConditionHeld)).Status.Hold

	for name, spec := range map[string]v1alpha1.InterventionSpec{
		"approve": {Action: v1alpha1.ActionApprove, SyncRef: &v1alpha1.LocalRef{Name: other.Name}, Holds: []string{hold.ID}},
		"suspend": {Action: v1alpha1.ActionSuspend, SyncRef: &v1alpha1.LocalRef{Name: other.Name}},
		"fleet":   {Action: v1alpha1.ActionSuspend},
	} {
		f.Hub.Create(&v1alpha1.Intervention{ObjectMeta: metav1.ObjectMeta{Namespace: team.name, Name: name}, Spec: spec})
	}
	own.WaitReady()
	f.Nave("suspend", own.Name, "-n", team.name).OK()
	own.Target(team.spoke).WaitFor(func(target *v1alpha1.SyncTarget) error {
		if target.Spec.Suspended == "" {
			return fmt.Errorf("the spec is %+v, want it suspended", target.Spec)
		}
		return nil
	})
	other.Settle()
	if spec := other.Target(team.spoke).Get().Spec; spec.Suspended != "" || spec.Approved != "" {
		t.Errorf("the other Sync's order is %+v", spec)
	}
	wantUntouched()
}

const ownerPath = `metadata.annotations.nave\.dev/owner`

func markAs(app *harness.App, objects ...harness.Object) {
	for _, o := range objects {
		o.Patch(harness.Manager, "metadata: {labels: {nave.dev/hub: default}, annotations: {nave.dev/owner: default/"+app.Key().String()+"}}")
	}
}

func waitOwner(app *harness.App, o harness.Object) {
	o.WaitValue(ownerPath, "default/"+app.Key().String())
}

func TestAnothersMarkDoesNotMakeThatSyncActForATenant(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	other, _ := team.neighbour()
	app := team.newApp(harness.Files{"a.yaml": manifest.Annotated(tenantMap(team.name, "a"), v1alpha1.OwnerAnnotation, "default/"+other.Key().String())})
	waitOwner(app, app.Object(team.spoke, "ConfigMap", "a"))

	team.spoke.Apply(tenantMap(team.name, "loose"))
	loose := app.Object(team.spoke, "ConfigMap", "loose")
	markAs(other, loose)
	other.Settle()
	other.Remove()
	other.WaitGone()
	waitOwner(other, loose)
}

// An operator may copy a tenant's mark to objects that the tenant may not touch.
func TestItsMarkGivesATenantNoClaimOnWhatItMayNotTouch(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	other, _ := team.neighbour()
	theirs := manifest.Join(tenantMap(other.Namespace, "wanted"), tenantMap(other.Namespace, "locked"))
	team.spoke.Apply(theirs)
	wanted, locked := other.Object(team.spoke, "ConfigMap", "wanted"), other.Object(team.spoke, "ConfigMap", "locked")
	wantKept := harness.Objects{wanted, locked}.Remember()
	app := team.newApp(harness.Files{"a.yaml": tenantMap(team.name, "a"), "theirs.yaml": theirs}, harness.AsWritten)
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonApplyFailed, "forbidden"))
	markAs(app, wanted, locked)
	app.Settle()

	other.Push(harness.Files{"wanted.yaml": manifest.ConfigMap("wanted", "owner", "platform")})
	waitOwner(other, wanted)
	app.Push(nil, "theirs.yaml")
	app.WaitReady()
	wantKept()
}

func TestItsMarkWinsATenantNoObjectOfNavesOwnNamespace(t *testing.T) {
	f := harness.Shared(t)
	team := newTenant(f)
	other, _ := team.neighbour()
	team.allowIn(other.Namespace)
	private := other.Object(team.spoke, "ConfigMap", "private")
	wantKept := harness.Objects{private}.Remember()
	app := team.newApp(harness.Files{"private.yaml": tenantMap(other.Namespace, "private")}, harness.AsWritten)
	conflict := harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonConflict)
	app.Wait(conflict)

	markAs(app, private)
	waitOwner(other, private)
	app.Settle()
	app.Wait(conflict)
	other.WaitReady()
	private.WaitValue("data.owner", "platform")
	app.Remove()
	app.WaitGone()
	wantKept()
}
