package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/proxy"
)

func TestASpokeThatIsRestoredBehindABalancerIsRepaired(t *testing.T) {
	f, ctx := harness.NewFleet(t, harness.Options{Flags: []string{"--probe-interval=1h"}}), t.Context()
	plane, spoke := restorableCluster(t, "spoke")
	balancer, err := proxy.Start(spoke.Config())
	must(t, err)
	t.Cleanup(balancer.Close)
	f.Expose(balancer.URL())
	kubeconfig, err := clientcmd.Load(spoke.Kubeconfig())
	must(t, err)
	for _, address := range kubeconfig.Clusters {
		address.Server, address.CertificateAuthorityData = balancer.URL(), balancer.CA()
	}
	text, err := clientcmd.Write(*kubeconfig)
	must(t, err)
	name := metav1.ObjectMeta{Namespace: harness.Namespace, Name: "restored"}
	f.Hub.Create(&corev1.Secret{ObjectMeta: name, Data: map[string][]byte{"value": text}})
	f.Hub.Create(&v1alpha1.SpokeCluster{
		ObjectMeta: metav1.ObjectMeta{Name: name.Name},
		Spec:       v1alpha1.SpokeClusterSpec{KubeconfigRef: &v1alpha1.KubeconfigRef{Name: name.Name}},
	})

	// The watches stay open and silent throughout, as a balancer may leave them.
	isWatch := func(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }
	_, release := balancer.Hold(isWatch)
	t.Cleanup(release)
	app := f.NewApp(colour("red"))
	app.WaitReady()
	restore, err := plane.Snapshot()
	must(t, err)
	restoreAgain, err := plane.Snapshot() // Each snapshot serves once.
	must(t, err)
	app.Push(colour("blue"))
	app.WaitReady()
	must(t, restore(ctx))
	wantColour := func(want string) error {
		settings, err := typedcorev1.NewForConfigOrDie(spoke.Config()).ConfigMaps(app.Namespace).Get(ctx, "settings", metav1.GetOptions{})
		if err == nil && settings.Data["colour"] != want {
			return fmt.Errorf("the colour is %s, want %s", settings.Data["colour"], want)
		}
		return err
	}
	must(t, wantColour("red"))

	t.Log("A request finds the drift long before the interval would.")
	f.Nave("reconcile", app.Name).OK()
	f.Eventually(func() error { return wantColour("blue") })
	app.SettlePlan()

	t.Log("Without a request, the interval finds it.")
	must(t, restoreAgain(ctx))
	must(t, wantColour("red"))
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Drift.Interval.Duration = time.Second })
	f.Eventually(func() error { return wantColour("blue") })
	app.WaitReady()
}

func TestSyncsThatWaitForAWebhookDelayNoOthersRepair(t *testing.T) {
	// As many as a cluster may have passes at a time.
	const waiting = 8
	f := harness.Exclusive(t)
	spoke := f.Spokes[0]
	bystander := f.NewApp(colour("red"), harness.Only(spoke))
	bystander.WaitReady()

	var mu sync.Mutex
	attempts := map[string]int{}
	_, release := spoke.Proxy().Hold(func(r *http.Request) bool {
		slow := r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/configmaps/slow")
		if slow {
			mu.Lock()
			defer mu.Unlock()
			attempts[r.URL.Path]++
		}
		return slow
	})
	defer release()
	source := f.NewSource(harness.Files{"slow.yaml": manifest.ConfigMap("slow")})
	var apps []*harness.App
	for range waiting {
		apps = append(apps, source.NewApp(harness.Only(spoke)))
	}
	f.Eventually(func() error {
		mu.Lock()
		defer mu.Unlock()
		if len(attempts) < waiting {
			return errors.New("not all Syncs have begun to apply")
		}
		return nil
	})

	settings := bystander.Object(spoke, "ConfigMap", "settings")
	settings.Patch("kubectl-edit", "data: {colour: blue}")
	settings.WaitValue("data.colour", "red")
	for _, app := range apps {
		if status := app.Target(spoke).Get().Status; len(status.Errors) > 0 {
			t.Errorf("the repair waited until a pass of %s had timed out: %+v", app.Name, status.Errors)
		}
	}
}
