package e2e

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/link"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func secretData(t *testing.T, c *harness.Cluster, name string) map[string][]byte {
	t.Helper()
	var secret corev1.Secret
	if err := c.Client.Get(t.Context(), client.ObjectKey{Namespace: harness.Namespace, Name: name}, &secret); err != nil {
		t.Fatal(err)
	}
	return secret.Data
}

// stolen returns what one who can read a spoke's Secrets has of its agent.
func stolen(t *testing.T, c *harness.Cluster) (agentproto.Settings, *agentproto.Keys) {
	t.Helper()
	settings, err := agentproto.SettingsIn(secretData(t, c, agentproto.SettingsSecret))
	if err != nil {
		t.Fatal(err)
	}
	keys, err := agentproto.ParseKeys(string(secretData(t, c, agentproto.KeysSecret)["keys"]))
	if err != nil {
		t.Fatal(err)
	}
	return settings, keys
}

func TestAStolenKeyGivesOneClustersOrdersUntilItIsRevoked(t *testing.T) {
	f, edge, agent := edgeFleet(t, harness.Options{Spokes: 2, Agents: 2})
	other := f.Spokes[0]
	f.Hub.Create(sopsKeys(t, harness.Namespace, "keys", "first.agekey"))
	own := f.NewApp(harness.Files{"db.yaml": sopsFixture(t, "encrypted/secret.yaml")}, decryptingWith("keys"), harness.Only(edge))
	foreign := f.NewApp(tinted("red"), harness.Only(other))
	own.WaitReady()
	foreign.WaitReady()
	if names := f.Hub.Kubectl("get", "secrets", "-A", "-o", "name").OK().Stdout; names != "secret/keys\nsecret/nave-gateway\n" {
		t.Errorf("the hub has the Secrets %q", names)
	}
	settings, keys := stolen(t, edge)
	as := func(cluster string, keys *agentproto.Keys) *link.Link {
		claimed := settings
		claimed.Cluster = cluster
		l := link.New(claimed, keys, &link.Clock{})
		t.Cleanup(l.Close)
		return l
	}
	thief, before := as(edge.Name, keys), edge.Registration()
	beat := agentproto.Heartbeat{ClusterID: before.Status.ID, KubernetesVersion: before.Status.KubernetesVersion, Version: before.Status.Agent.Version}

	orders, _, err := thief.Poll(t.Context(), beat, "")
	if err != nil || len(orders.Entries) != 1 || orders.Entries[0].Name != own.Target(edge).Get().Name {
		t.Fatalf("the orders are %+v, %v", orders, err)
	}
	order, _ := agentproto.DecodeOrder(orders.Entries[0].Order)
	secrets, err := keys.Open(order.Sealed)
	if err != nil || !bytes.Contains(secrets, []byte(inBase64("hunter2"))) || bytes.Contains(secrets, []byte("AGE-SECRET")) || bytes.Contains(orders.Entries[0].Order, []byte(inBase64("hunter2"))) {
		t.Errorf("the order is %s with the secrets %s, %v", orders.Entries[0].Order, secrets, err)
	}
	theirs := foreign.Target(other).Get()
	if _, err := thief.Part(t.Context(), theirs.Namespace, theirs.Spec.Content.Bundle, 0); err == nil || !strings.Contains(err.Error(), "no order of this cluster") {
		t.Errorf("another cluster's Bundle: %v", err)
	}
	if _, _, err := as(other.Name, keys).Poll(t.Context(), beat, ""); !link.IsNotAccepted(err) {
		t.Errorf("under another cluster's name: %v", err)
	}
	forged := agentproto.Report{
		Key: agentproto.Key{Namespace: theirs.Namespace, Name: theirs.Name}, Epoch: order.Epoch, Status: &v1alpha1.SyncTargetStatus{Objects: 99},
		Activity: agentproto.Activity{Events: []agentproto.Event{{Reason: "Forged"}}},
	}
	if err := thief.Report(t.Context(), agentproto.Reports{Run: "thief", Items: []agentproto.Report{forged}}); err != nil {
		t.Fatal(err)
	}
	beat.ClusterID = other.Registration().Status.ID
	if _, _, err := thief.Poll(t.Context(), beat, ""); err == nil || !strings.Contains(err.Error(), "the same keys") {
		t.Errorf("with another cluster's ID: %v", err)
	}
	foreign.Settle()
	if got := foreign.Target(other).Wait(harness.Ready); got.Status.Objects != 1 || slices.ContainsFunc(foreign.Events(), func(e corev1.Event) bool { return e.Reason == "Forged" }) {
		t.Errorf("the other cluster's status is %+v", got.Status)
	}
	if after := edge.Registration(); !maps.Equal(after.Labels, before.Labels) || after.Generation != before.Generation {
		t.Errorf("the SpokeCluster has changed to %+v", after)
	}

	t.Log("The join token was used up, and a new one shuts the stolen key out.")
	fresh, err := agentproto.NewKeys()
	if err != nil {
		t.Fatal(err)
	}
	if err := as(edge.Name, fresh).Join(t.Context()); !link.IsNotAccepted(err) {
		t.Errorf("a second join: %v", err)
	}
	edge.JoinAgent().OK("Revoked the earlier keys")
	if _, _, err := thief.Poll(t.Context(), beat, ""); !link.IsNotAccepted(err) {
		t.Errorf("after a new join: %v", err)
	}
	db := own.Object(edge, "Secret", "db")
	own.Settle()
	db.Delete()
	db.WaitValue("data.password", inBase64("hunter2"))

	t.Log("A leave needs no way to the cluster. The agent drops its orders, and leaves the objects.")
	wantKept := harness.Objects{db}.Remember()
	_, keys = stolen(t, edge)
	f.Nave("leave", edge.Name).OK("the agent is shut out")
	agent.WaitLog("the join token is unknown or has been used")
	f.Eventually(func() error {
		if stored := edge.Kubectl("get", "secrets", "-n", harness.Namespace, "--field-selector=type=nave.dev/order", "-o", "name").OK().Stdout; stored != "" {
			return errors.New("the agent keeps " + stored)
		}
		return nil
	})
	if _, _, err := as(edge.Name, keys).Poll(t.Context(), beat, ""); !link.IsNotAccepted(err) {
		t.Errorf("after the leave: %v", err)
	}
	agent.Stop()
	f.Nave("leave", edge.Name, "--spoke-kubeconfig", edge.KubeconfigPath()).OK("Deployment nave-system/nave-agent")
	if left := edge.Kubectl("get", "deploy,sa,secret,role,rolebinding,clusterrolebinding", "-n", harness.Namespace, "-o", "name").OK().Stdout; strings.Contains(left, "nave-agent") {
		t.Errorf("the spoke keeps:\n%s", left)
	}
	wantKept()
}

func TestAClusterChangesBetweenBeingDialledAndAnAgent(t *testing.T) {
	harness.LocalOnly(t, "the agent runs as a local process")
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true})
	spoke := f.Spokes[0]
	app := f.NewApp(tinted("dialled"))
	app.WaitReady()
	settings := app.Object(spoke, "ConfigMap", "settings")
	wantKept := harness.Objects{settings}.Remember()
	f.Nave("join", spoke.Name, "--agent", "--gateway=https://nave.example.com", "--export").Exits(1, "the hub dials "+spoke.Name+" now")

	spoke.Edit(askForTTL(2 * time.Hour)) // So that a field of the former way has another owner.
	spoke.JoinAgent().OK("Revoked the earlier tokens of nave-system/nave-spoke")
	f.Hub.Object("Secret", harness.Namespace, spoke.Name).WantAbsent()
	spoke.Object("ServiceAccount", harness.Namespace, "nave-spoke").WantAbsent()
	app.Push(tinted("agent"))
	settings.WaitValue("data.colour", "agent")

	spoke.Dial()
	spoke.Object("Deployment", harness.Namespace, "nave-agent").WantAbsent()
	app.Push(tinted("dialled again"))
	app.WaitReady()
	if got := spoke.Registration(); got.Status.Agent != nil || got.Labels["env"] != "dev" || agentproto.KeysOf(got) != "" {
		t.Errorf("the SpokeCluster is %+v", got)
	}
	wantKept()
}

// An interpreter stands between an agent and its gateway, as a later hub whose clock is ten minutes ahead.
type interpreter struct {
	cluster string
	keys    *agentproto.Keys
	// later says that orders have a field which the agent does not know.
	later atomic.Bool
}

const hubAhead = 10 * time.Minute

func (i *interpreter) before(gateway string, ca []byte) http.Handler {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	upstream := &httputil.ReverseProxy{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: agentproto.ServerName}},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "https", Host: gateway})
			token, _ := i.keys.Token(i.cluster, time.Now()) // Without one, the gateway refuses.
			r.Out.Header.Set("Authorization", "Bearer "+token)
		},
		ModifyResponse: func(r *http.Response) error {
			body, err := io.ReadAll(r.Body)
			if i.later.Load() {
				body = bytes.ReplaceAll(body, []byte(`"syncName":`), []byte(`"spareEverything":true,"syncName":`))
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			r.Header.Del("Content-Length")
			r.Header.Set(agentproto.TimeHeader, time.Now().Add(hubAhead).Format(time.RFC3339Nano))
			return err
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, now := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), time.Now().Add(hubAhead)
		if _, err := agentproto.Authenticate(token, func(string) agentproto.PublicKeys { return i.keys.Public() }, now); err != nil {
			w.Header().Set(agentproto.TimeHeader, now.Format(time.RFC3339Nano))
			http.Error(w, `{"cause": "WrongTime"}`, http.StatusUnauthorized)
			return
		}
		upstream.ServeHTTP(w, r)
	})
}

func TestAnAgentGoesByTheHubsClockAndKeepsWhatItHasIfItIsTooOld(t *testing.T) {
	f, edge, agent := edgeFleet(t, harness.Options{})
	settings, keys := stolen(t, edge)
	hub := &interpreter{cluster: edge.Name, keys: keys}
	front := httptest.NewTLSServer(hub.before(f.Controller.GatewayAddress(), []byte(settings.GatewayCA)))
	t.Cleanup(func() {
		agent.Kill()
		front.Close()
	})
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	edge.Object("Secret", harness.Namespace, agentproto.SettingsSecret).Patch(harness.Manager, fmt.Sprintf("stringData: {url: %q, host-ca.crt: %q}", front.URL, ca))
	agent.Stop()
	agent.Start()

	app := f.NewApp(tinted("red"))
	if since := app.Target(edge).Wait(harness.Ready).Status.Health.HealthySince; time.Until(since.Time) < hubAhead/2 {
		t.Errorf("it reports health since %s, which is by its own clock", since)
	}

	hub.later.Store(true)
	app.Push(tinted("blue"))
	app.Wait(harness.Is(v1alpha1.ConditionStalled).Because(v1alpha1.ReasonAgentTooOld, "spec.spareEverything"))
	live := app.Object(edge, "ConfigMap", "settings")
	wantRepaired(live, "red")
	agent.Stop()
	agent.Start()
	wantRepaired(live, "red")

	t.Log("An order that cannot be begun still says how drift is treated.")
	app.Edit(driftMode(v1alpha1.DriftReport))
	app.Settle()
	live.Patch("kubectl-edit", "data: {colour: green}")
	app.Settle()
	live.WantValue("data.colour", "green")

	hub.later.Store(false) // As if the agent had been upgraded.
	agent.Stop()
	agent.Start()
	app.WaitReady()
	live.WantValue("data.colour", "blue")
}

func TestAnAgentGetsNoValueOfAFileThatOnlyLiesBesideItsChart(t *testing.T) {
	f, edge, _ := edgeFleet(t, harness.Options{})
	f.Hub.Create(sopsKeys(t, harness.Namespace, "keys", "first.agekey"))
	app := f.NewApp(harness.Files{
		"Chart.yaml": shopChartYAML, "values-prod.yaml": sopsFixture(t, "encrypted/secret.yaml"),
		"templates/about.yaml": manifest.ConfigMap("about", "version", "{{ .Capabilities.KubeVersion.Minor }}"),
	}, decryptingWith("keys"))
	app.WaitReady()
	settings, keys := stolen(t, edge)
	thief, known := link.New(settings, keys, &link.Clock{}), edge.Registration().Status
	t.Cleanup(thief.Close)
	orders, _, err := thief.Poll(t.Context(), agentproto.Heartbeat{ClusterID: known.ID, KubernetesVersion: known.KubernetesVersion, Version: known.Agent.Version}, "")
	if err != nil || len(orders.Entries) != 1 {
		t.Fatalf("the orders are %+v, %v", orders, err)
	}
	if order, err := agentproto.DecodeOrder(orders.Entries[0].Order); err != nil || order.Sealed != nil {
		secrets, _ := keys.Open(order.Sealed)
		t.Errorf("the order has the secrets %s, %v", secrets, err)
	}
}
