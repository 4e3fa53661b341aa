package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// registerByHand creates a SpokeCluster, and a Secret unless data is nil.
func registerByHand(f *harness.Fleet, data map[string][]byte) harness.Object {
	name := f.NewName()
	if data != nil {
		f.Hub.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: name}, Data: data})
	}
	f.Hub.Create(&v1alpha1.SpokeCluster{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1alpha1.SpokeClusterSpec{KubeconfigRef: &v1alpha1.KubeconfigRef{Name: name}},
	})
	return f.Hub.Object("SpokeCluster", "", name)
}

func waitRegistration(t *testing.T, spoke harness.Object, reason, words string) {
	t.Helper()
	spoke.WaitValue(`status.conditions[?(@.type=="Ready")].reason`, reason)
	if got := spoke.Value(`status.conditions[?(@.type=="Ready")].message`); !strings.Contains(got, words) {
		t.Errorf("the message is %q, want %q", got, words)
	}
}

// secretFor returns a Secret's data: the administrator's kubeconfig, changed.
func secretFor(t *testing.T, c *harness.Cluster, change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) map[string][]byte {
	t.Helper()
	file, err := clientcmd.Load(c.Kubeconfig())
	if err != nil {
		t.Fatal(err)
	}
	current := file.Contexts[file.CurrentContext]
	change(file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo])
	text, err := clientcmd.Write(*file)
	if err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{"value": text}
}

// loginPlugin returns an exec plugin that gives a token, and the file that it leaves when it runs.
func loginPlugin(t *testing.T, token string) (_ *clientcmdapi.ExecConfig, marker string) {
	t.Helper()
	plugin := &clientcmdapi.ExecConfig{APIVersion: "client.authentication.k8s.io/v1", Command: filepath.Join(t.TempDir(), "login")}
	script := fmt.Sprintf("#!/bin/sh\n: >\"$0.ran\"\necho '{\"apiVersion\": %q, \"kind\": \"ExecCredential\", \"status\": {\"token\": %q}}'\n", plugin.APIVersion, token)
	if err := os.WriteFile(plugin.Command, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return plugin, plugin.Command + ".ran"
}

func TestARefusedKubeconfigRunsNothingAndReachesNoCluster(t *testing.T) {
	f := harness.Exclusive(t)
	token := f.Hub.Config().BearerToken
	plugin, marker := loginPlugin(t, token)
	tokenFile := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(tokenFile, []byte(token), 0o600); err != nil {
		t.Fatal(err)
	}
	// Each would lead to the hub, were it accepted.
	for words, data := range map[string]map[string][]byte{
		"--allow-exec-plugin": secretFor(t, f.Hub, func(_ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) { u.Token, u.Exec = "", plugin }),
		"names a file":        secretFor(t, f.Hub, func(_ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) { u.Token, u.TokenFile = "", tokenFile }),
		"--allow-insecure-kubeconfig": secretFor(t, f.Hub, func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			c.CertificateAuthorityData, c.InsecureSkipTLSVerify = nil, true
		}),
		`no key "value"`:  {"kubeconfig": f.Hub.Kubeconfig()},
		"is empty":        {"value": nil},
		"current-context": {"value": []byte("apiVersion: v1\nkind: Config\n")},
	} {
		waitRegistration(t, registerByHand(f, data), v1alpha1.ReasonInvalidKubeconfig, words)
	}
	waitRegistration(t, registerByHand(f, nil), v1alpha1.ReasonSecretUnavailable, "does not exist")

	app := f.NewApp(harness.Files{"a.yaml": manifest.ConfigMap("a")}, func(s *v1alpha1.Sync) { s.Spec.DeletionPolicy = v1alpha1.DeletionOrphan })
	app.WaitFor(func(s *v1alpha1.Sync) error {
		if c := s.Status.Clusters; c.Ready != 3 || c.Unreachable != 7 {
			return fmt.Errorf("the counts are %+v", c)
		}
		return nil
	})
	f.Hub.Object("Namespace", "", app.Namespace).WantAbsent()
	if _, err := os.Stat(marker); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the plugin has run: %v", err)
	}
	if strings.Contains(f.Controller.Log(), token) {
		t.Error("the log holds the token")
	}
}

func TestAnAllowedPluginInAKubeconfigSavedAsUTF16Connects(t *testing.T) {
	harness.LocalOnly(t, "the plugin is a shell script, and the image has no shell")
	f := harness.Exclusive(t)
	plugin, _ := loginPlugin(t, f.Hub.Config().BearerToken)
	f.Controller.Restart("--allow-exec-plugin=" + plugin.Command)
	text := secretFor(t, f.Hub, func(_ *clientcmdapi.Cluster, u *clientcmdapi.AuthInfo) { u.Token, u.Exec = "", plugin })["value"]
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(string(text), "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	waitRegistration(t, registerByHand(f, map[string][]byte{"value": []byte(wide)}), v1alpha1.ReasonSucceeded, "")
}

func TestATokenReplacedDuringAHealthWaitNeedsNoRestart(t *testing.T) {
	f := harness.Exclusive(t)
	spoke := f.Spokes[0].Dial()
	app := f.NewApp(harness.Files{"web.yaml": manifest.Deployment("web", "broken"), "a.yaml": manifest.ConfigMap("a", "colour", "red")}, harness.Only(spoke))
	app.Target(spoke).Wait(harness.Synced, harness.Not(v1alpha1.ConditionHealthy))
	settings := app.Object(spoke, "ConfigMap", "a")
	wantKept := harness.Objects{settings, app.Object(spoke, "Deployment", "web")}.Remember()
	since := spoke.Mark()

	spoke.Object("ServiceAccount", harness.Namespace, "nave-spoke").Delete()
	spoke.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonAuthFailed))
	app.Wait(harness.Unknown(v1alpha1.ConditionReady))
	spoke.Join().OK()
	app.Target(spoke).Wait(harness.Synced, harness.Not(v1alpha1.ConditionHealthy))
	since().Writes().Where(func(r harness.Request) bool { return r.Subresource != "token" }).WantNone(t)

	// Both need watches with the new token.
	settings.Patch("kubectl-edit", "data: {colour: blue}")
	settings.WaitValue("data.colour", "red")
	app.Push(harness.Files{"web.yaml": manifest.Deployment("web", "mended")})
	app.WaitReady()
	wantKept()
}

func TestSilentSpokesHoldUpNoOther(t *testing.T) {
	f := harness.Exclusive(t)
	// With probes this rare, nothing frees the workers that a frozen spoke holds.
	f.Controller.Restart("--probe-interval=1h")
	up, frozen := f.Spokes[0], f.Spokes[1]
	source := f.NewSource(harness.Files{"a.yaml": manifest.ConfigMap("a", "colour", "red")})
	var apps []*harness.App
	for range 10 { // More than one cluster has workers.
		apps = append(apps, source.NewApp(harness.Only(up, frozen)))
	}
	for _, app := range apps {
		app.WaitReady()
	}
	var silent []harness.Object
	for range 3 {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		f.Expose(listener.Addr().String())
		silent = append(silent, registerByHand(f, secretFor(t, up, func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			c.Server = "https://" + listener.Addr().String()
		})))
	}
	frozen.Freeze()

	for _, colour := range []string{"green", "blue"} {
		source.Push(harness.Files{"a.yaml": manifest.ConfigMap("a", "colour", colour)})
		for _, app := range apps {
			app.Object(up, "ConfigMap", "a").WaitValue("data.colour", colour)
		}
	}
	f.Hub.Object("SpokeCluster", "", frozen.Name).Patch(harness.Manager, "metadata: {annotations: {"+v1alpha1.ReconcileAnnotation+": "+f.NewName()+"}}")
	for _, spoke := range silent {
		waitRegistration(t, spoke, v1alpha1.ReasonUnreachable, "did not answer")
	}
	for _, app := range apps {
		app.Wait(harness.Unknown(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnreachable, frozen.Name, "did not answer"))
	}
	frozen.Thaw()
	for _, app := range apps {
		app.Object(frozen, "ConfigMap", "a").WaitValue("data.colour", "blue")
	}
}

func TestASecondRegistrationIsRefusedWhileTheFirstExists(t *testing.T) {
	f := harness.Exclusive(t)
	spoke := f.Spokes[0]
	second := registerByHand(f, map[string][]byte{"value": spoke.Kubeconfig()})
	waitRegistration(t, second, v1alpha1.ReasonDuplicateCluster, "already registered as "+spoke.Name)
	app := f.NewApp(harness.Files{"a.yaml": manifest.ConfigMap("a", "via", "${cluster.name}")}, func(s *v1alpha1.Sync) { s.Spec.DeletionPolicy = v1alpha1.DeletionOrphan })
	app.Target(spoke).Wait(harness.Ready)
	settings := app.Object(spoke, "ConfigMap", "a")
	wantKept := harness.Objects{settings}.Remember()

	f.Controller.Restart()
	app.Settle()
	second.WantValue("status.id", "")
	settings.WantValue("data.via", spoke.Name)

	f.Hub.Object("SpokeCluster", "", spoke.Name).Delete()
	waitRegistration(t, second, v1alpha1.ReasonSucceeded, "")
	settings.WaitValue("data.via", second.Get().GetName())
	wantKept()
	second.Delete()
}

func TestARebuiltClusterIsFilledAgain(t *testing.T) {
	f := harness.Exclusive(t)
	spoke := f.Spokes[2]
	app := f.NewApp(harness.Files{"a.yaml": manifest.ConfigMap("a")}, harness.Only(spoke))
	app.WaitReady()
	before := spoke.Registration().Status.ID

	spoke.Rebuild()
	spoke.Join("--force").OK()
	app.Object(spoke, "ConfigMap", "a").WaitExists()
	spoke.WaitEvent("ClusterReplaced")
	if after := spoke.Registration().Status.ID; after == before || after != string(spoke.Object("Namespace", "", "kube-system").UID()) {
		t.Errorf("the ID was %s and is %s", before, after)
	}
}
