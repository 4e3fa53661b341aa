package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var madeByJoin = client.MatchingLabels{"app.kubernetes.io/managed-by": "nave-join"}

func undoJoinsAfter(t *testing.T) {
	t.Helper()
	t.Cleanup(func() {
		ctx := context.Background()
		must(t, hubAdmin.DeleteAllOf(ctx, &v1alpha1.SpokeCluster{}))
		must(t, hubAdmin.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace("nave-system")))
		must(t, hubAdmin.DeleteAllOf(ctx, &rbacv1.ClusterRoleBinding{}, madeByJoin))
		must(t, spokeAdmin.DeleteAllOf(ctx, &rbacv1.ClusterRoleBinding{}, madeByJoin))
		home := client.InNamespace("nave-system")
		for _, kind := range []client.Object{&corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}} {
			must(t, hubAdmin.DeleteAllOf(ctx, kind, home, madeByJoin))
			must(t, spokeAdmin.DeleteAllOf(ctx, kind, home, madeByJoin))
		}
		must(t, spokeAdmin.DeleteAllOf(ctx, &corev1.Secret{}, home))
	})
}

func startJoin(t *testing.T, name string, args ...string) *invocation {
	t.Helper()
	return start(t, append([]string{"join", name, "--spoke-kubeconfig", spokeCluster.KubeconfigPath()}, args...)...)
}

func registered(t *testing.T, name string) *v1alpha1.SpokeCluster {
	t.Helper()
	var cluster v1alpha1.SpokeCluster
	must(t, hubAdmin.Get(t.Context(), client.ObjectKey{Name: name}, &cluster))
	return &cluster
}

func storedKubeconfig(t *testing.T) []byte {
	t.Helper()
	ref := registered(t, "eu-1").Spec.KubeconfigRef
	var secret corev1.Secret
	must(t, hubAdmin.Get(t.Context(), client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret))
	return secret.Data["value"]
}

// grants lists "ROLE NAMESPACE/ACCOUNT" for each binding that join made.
func grants(t *testing.T, admin client.Client) string {
	t.Helper()
	var list rbacv1.ClusterRoleBindingList
	must(t, admin.List(t.Context(), &list, madeByJoin))
	var all []string
	for _, b := range list.Items {
		all = append(all, b.RoleRef.Name+" "+b.Subjects[0].Namespace+"/"+b.Subjects[0].Name)
	}
	return strings.Join(all, ", ")
}

// spokeKubeconfig writes a changed copy of the spoke's kubeconfig into dir.
func spokeKubeconfig(t *testing.T, dir string, change func(*api.Cluster)) string {
	t.Helper()
	config, err := clientcmd.Load(spokeCluster.Kubeconfig())
	must(t, err)
	change(config.Clusters[config.Contexts[config.CurrentContext].Cluster])
	path := filepath.Join(dir, "kubeconfig")
	must(t, clientcmd.WriteToFile(*config, path))
	return path
}

func TestJoinStoresASelfContainedKubeconfigThatWorks(t *testing.T) {
	undoJoinsAfter(t)
	dir := t.TempDir()
	path := spokeKubeconfig(t, dir, func(c *api.Cluster) {
		must(t, os.WriteFile(filepath.Join(dir, "ca.crt"), c.CertificateAuthorityData, 0o600))
		c.CertificateAuthority, c.CertificateAuthorityData = "ca.crt", nil
	})

	var got joined
	i := nave(t, "join", "eu-1", "--spoke-kubeconfig", path, "--token-ttl", "48h", "--wait=false", "-o", "json").succeeds()
	i.decode(&got)
	must(t, os.RemoveAll(dir))

	config, err := clientcmd.RESTConfigFromKubeConfig(storedKubeconfig(t))
	must(t, err)
	if config.BearerToken == spokeCluster.Config().BearerToken {
		t.Error("the hub got the user's own token")
	}
	i.omits(config.BearerToken, "warning")
	asNave, err := client.New(config, client.Options{})
	must(t, err)
	var system corev1.Namespace
	eventually(t, "the binding applies", func() bool { return asNave.Get(t.Context(), client.ObjectKey{Name: "kube-system"}, &system) == nil })
	if got.ID != string(system.UID) || got.Server != spokeCluster.Config().Host || time.Until(got.TokenExpires.Time).Round(time.Hour) != 48*time.Hour {
		t.Errorf("got %+v, want the spoke's ID and address, and 48 hours", got)
	}
}

func TestJoinAgainRenewsTheTokenAndKeepsTheRest(t *testing.T) {
	undoJoinsAfter(t)
	startJoin(t, "eu-1", "--wait=false", "--label", "env=prod", "--label", "tier=1", "--var", "list=a,b=c",
		"--cluster-role", "view", "--spoke-server", "https://127.0.0.1:1").succeeds()
	first := storedKubeconfig(t)
	cluster := registered(t, "eu-1")
	cluster.Labels["team"] = "a"
	must(t, hubAdmin.Update(t.Context(), cluster))

	startJoin(t, "eu-1", "--wait=false", "--label", "tier=2").succeeds("https://127.0.0.1:1", "ClusterRole view")
	startJoin(t, "eu-1", "--wait=false").succeeds("https://127.0.0.1:1", "ClusterRole view")
	cluster = registered(t, "eu-1")
	want := []map[string]string{{"env": "prod", "tier": "2", "team": "a"}, {"list": "a,b=c"}}
	if diff := cmp.Diff(want, []map[string]string{cluster.Labels, cluster.Spec.Vars}); diff != "" {
		t.Error(diff)
	}
	if second := storedKubeconfig(t); bytes.Equal(first, second) || !bytes.Contains(second, []byte("127.0.0.1:1\n")) {
		t.Error("want a new token for the same address")
	}
	for _, entry := range cluster.ManagedFields {
		if entry.Manager == "nave-join" && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte("f:team")) {
			t.Error("join took over somebody else's label")
		}
	}

	startJoin(t, "eu-1", "--wait=false", "--cluster-role", "edit", "--spoke-server=").succeeds(spokeCluster.Config().Host)
	if got := grants(t, spokeAdmin); got != "edit nave-system/nave-spoke" {
		t.Errorf("the spoke grants %q, want edit alone", got)
	}
}

func TestJoinKeepsNamesAndClustersOneToOne(t *testing.T) {
	undoJoinsAfter(t)
	var first joined
	startJoin(t, "eu-1", "--wait=false", "-o", "json").succeeds().decode(&first)
	cluster := registered(t, "eu-1")
	cluster.Status.ID = first.ID
	observe(t, cluster, &cluster.Status.CommonStatus, ready)

	startJoin(t, "eu-2", "--force").fails(1, `already registered as "eu-1"`)
	nave(t, "join", "eu-1", "--local").fails(1, `"eu-1" stands for another cluster`, "--force")
	if got := grants(t, hubAdmin); got != "" {
		t.Errorf("a refused join granted %q", got)
	}

	duplicate := newCluster(t, "copy")
	duplicate.Status.ID = first.ID
	observe(t, duplicate, &duplicate.Status.CommonStatus, isNot("Ready", "DuplicateCluster", "same as eu-1"))
	startJoin(t, "eu-1", "--wait=false").succeeds()

	nave(t, "join", "eu-1", "--local", "--force", "--wait=false").succeeds()
	if diff := cmp.Diff(v1alpha1.SpokeClusterSpec{Local: true}, registered(t, "eu-1").Spec); diff != "" {
		t.Error(diff)
	}
}

func TestJoinRefusesBeforeItWrites(t *testing.T) {
	undoJoinsAfter(t)
	create(t, &corev1.Secret{ObjectMeta: named("nave-system", "git")})
	insecure := spokeKubeconfig(t, t.TempDir(), func(c *api.Cluster) { c.InsecureSkipTLSVerify, c.CertificateAuthorityData = true, nil })

	startJoin(t, "git").fails(1, "Secret nave-system/git that nave join did not make")
	startJoin(t, "eu-1", "-n", "typo").fails(1, "the hub has no namespace typo")
	startJoin(t, "eu-1", "--cluster-role", "typo").fails(1, `no ClusterRole "typo"`)
	nave(t, "join", "eu-1", "--spoke-kubeconfig", insecure).fails(1, "does not verify the server")
	nave(t, "join", "eu-1", "--spoke-kubeconfig", os.DevNull).fails(1, "no current context")
	nave(t, "join", "hub", "--local", "-n", "default").fails(1, "must be Nave's own namespace")
	if got := grants(t, spokeAdmin) + grants(t, hubAdmin); got != "" {
		t.Errorf("a refused join granted %q", got)
	}
	nave(t, "status").succeeds("No clusters")
}

func TestJoinWaitsForTheControllerToTryEachToken(t *testing.T) {
	undoJoinsAfter(t)
	j := startJoin(t, "eu-1").awaitText("Registered")
	cluster := registered(t, "eu-1")
	observe(t, cluster, &cluster.Status.CommonStatus, ready)
	j.succeeds("SpokeCluster eu-1: Ready")

	startJoin(t, "eu-1").awaitText("Registered").expire().fails(1, "registered but not ready", "is the controller running?")

	j = startJoin(t, "eu-1").awaitText("Registered")
	cluster = registered(t, "eu-1")
	observe(t, cluster, &cluster.Status.CommonStatus, isNot("Ready", "InvalidKubeconfig", "no"), is("Stalled", "InvalidKubeconfig", "bad CA"))
	j.fails(1, "registered but not ready: InvalidKubeconfig: bad CA")
}

func TestJoinLocalBindsTheControllersAccount(t *testing.T) {
	undoJoinsAfter(t)
	create(t, &corev1.ServiceAccount{ObjectMeta: named("nave-system", "nave")})

	nave(t, "join", "hub", "--local", "--wait=false").succeeds("the hub itself").omits("warning")
	if got := grants(t, hubAdmin); got != "cluster-admin nave-system/nave" || !registered(t, "hub").Spec.Local {
		t.Errorf("the hub grants %q; want cluster-admin for the controller, and spec.local", got)
	}
	nave(t, "join", "again", "--local").fails(1, `already registered as "hub"`)
}

func TestJoinKeepsTheTokenSecretApartFromOthers(t *testing.T) {
	undoJoinsAfter(t)
	create(t, &corev1.Secret{ObjectMeta: named("nave-system", "git-token")})
	startJoin(t, "git").fails(1, "Secret nave-system/git-token that nave join did not make")

	startJoin(t, "a", "--wait=false").succeeds()
	startJoin(t, "a-token").fails(1, `nave-system/a-token belongs to the cluster "a"`)
	startJoin(t, "b-token", "--wait=false").succeeds()
	startJoin(t, "b").fails(1, `nave-system/b-token belongs to the cluster "b-token"`)
	startJoin(t, "c-token", "--export").fails(1, "--export cannot check")
}

func TestJoinAsksForRenewalAndWarnsIfThatFails(t *testing.T) {
	undoJoinsAfter(t)
	for _, step := range []struct {
		flag string
		ttl  time.Duration
	}{{"--label=a=b", 720 * time.Hour}, {"--token-ttl=48h", 48 * time.Hour}, {"--label=a=c", 48 * time.Hour}} {
		startJoin(t, "eu-1", "--wait=false", step.flag).succeeds()
		if got := registered(t, "eu-1").Spec.TokenRotation; got.SecretName != "eu-1-token" || got.TTL.Duration != step.ttl {
			t.Errorf("after %s, tokenRotation is %+v, want %s", step.flag, got, step.ttl)
		}
	}

	j := startJoin(t, "eu-1", "-o", "json").awaitText("Registered")
	cluster := registered(t, "eu-1")
	observe(t, cluster, &cluster.Status.CommonStatus, ready, isNot("TokenRenewed", "RenewalFailed", "no Role"))
	if j.succeeds(`"failing": true`); !strings.Contains(j.stderr.String(), "warning: the controller cannot renew the token") {
		t.Errorf("want a warning\n%s", j)
	}
}

func TestJoinExportOfTheHubItselfNeedsNoCluster(t *testing.T) {
	nave(t, "join", "hub", "--local", "--export", "--kubeconfig", os.DevNull, "--cluster-role=edit", "--label=role=hub").
		succeeds("name: nave-local:nave-system:edit", "local: true", "role: hub").omits("Secret", "tokenRotation", "kind: Namespace")
	nave(t, "join", "hub", "--local", "--export").fails(1, "needs --cluster-role")
}
