package main

import (
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/e2e/local"
	"github.com/nave-gitops/nave/e2e/local/proxy"
)

func tokenIn(t *testing.T, kubeconfig []byte) string {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	must(t, err)
	return config.BearerToken
}

// joinForToken joins the spoke as eu-1, and returns the token that the hub gets.
func joinForToken(t *testing.T, args ...string) string {
	t.Helper()
	startJoin(t, "eu-1", append(args, "--wait=false")...).succeeds()
	return tokenIn(t, storedKubeconfig(t))
}

func exportForToken(t *testing.T, name string) string {
	t.Helper()
	var list struct{ Items []corev1.Secret }
	startJoin(t, name, "--export", "-o", "json").succeeds().decode(&list)
	return tokenIn(t, list.Items[3].Data["value"])
}

func spokeAs(token string) typedcorev1.CoreV1Interface {
	config := spokeCluster.Config()
	config.BearerToken = token
	return typedcorev1.NewForConfigOrDie(config)
}

// valid looks at a token's account, since a server goes on trusting a token that it has seen.
func valid(t *testing.T, token string) bool {
	t.Helper()
	account, _ := clusters.AccountOf(token)
	var live corev1.ServiceAccount
	must(t, client.IgnoreNotFound(spokeAdmin.Get(t.Context(), account.NamespacedName, &live)))
	return live.UID == account.UID
}

func wantWorking(t *testing.T, token string) {
	t.Helper()
	if !valid(t, token) {
		t.Fatal("the token is revoked")
	}
	eventually(t, "the token works", func() bool {
		_, err := spokeAs(token).Namespaces().Get(t.Context(), "kube-system", metav1.GetOptions{})
		return err == nil
	})
}

func wantRevoked(t *testing.T, tokens ...string) {
	t.Helper()
	for i, token := range tokens {
		if valid(t, token) {
			t.Errorf("token %d is not revoked", i)
		}
	}
}

func issueToken(t *testing.T, core typedcorev1.CoreV1Interface) string {
	t.Helper()
	accounts := core.ServiceAccounts("nave-system")
	issued, err := accounts.CreateToken(t.Context(), "nave-spoke", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must(t, err)
	return issued.Status.Token
}

// joinAsTheRelease leaves what the first release's join did, which recorded no owners.
func joinAsTheRelease(t *testing.T) (token string) {
	t.Helper()
	token = joinForToken(t)
	for _, obj := range []client.Object{
		&corev1.ServiceAccount{ObjectMeta: named("nave-system", "nave-spoke")},
		&rbacv1.ClusterRoleBinding{ObjectMeta: named("", "nave-spoke:cluster-admin")},
	} {
		must(t, spokeAdmin.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
		obj.SetAnnotations(nil)
		must(t, spokeAdmin.Update(t.Context(), obj))
	}
	return token
}

func addInventory(t *testing.T, owner string) {
	t.Helper()
	name := strings.ReplaceAll(owner, "/", ".")
	secret := &corev1.Secret{ObjectMeta: named("nave-system", name), Type: "nave.dev/inventory"}
	secret.Annotations = map[string]string{v1alpha1.OwnerAnnotation: owner}
	must(t, spokeAdmin.Create(t.Context(), secret))
}

// madeOn lists what join has made on a cluster.
func madeOn(t *testing.T, admin client.Client) string {
	t.Helper()
	var names []string
	for _, kind := range []string{"ServiceAccount", "Secret", "Role", "RoleBinding", "ClusterRoleBinding"} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
		if strings.Contains(kind, "Role") {
			list.SetAPIVersion(rbacv1.SchemeGroupVersion.String())
		}
		must(t, admin.List(t.Context(), &list, madeByJoin))
		for _, obj := range list.Items {
			names = append(names, kind+"/"+obj.GetName())
		}
	}
	return strings.Join(names, " ")
}

const oneAccount = "ServiceAccount/nave-spoke Role/nave-spoke-token RoleBinding/nave-spoke-token " +
	"ClusterRoleBinding/nave-spoke:cluster-admin"

// interrupter stands before the hub and the spoke, and interrupts a command at a write.
type interrupter struct {
	hub, spoke         *proxy.Proxy
	hubPath, spokePath string
}

func newInterrupter(t *testing.T) *interrupter {
	t.Helper()
	before := func(cluster *local.Cluster) (*proxy.Proxy, string) {
		p, err := proxy.Start(cluster.Config())
		must(t, err)
		t.Cleanup(p.Close)
		config, err := clientcmd.Load(cluster.Kubeconfig())
		must(t, err)
		address, path := config.Clusters[cluster.Name()], filepath.Join(t.TempDir(), "kubeconfig")
		address.Server, address.CertificateAuthorityData = p.URL(), p.CA()
		must(t, clientcmd.WriteToFile(*config, path))
		return p, path
	}
	i := &interrupter{}
	i.hub, i.hubPath = before(hubCluster)
	i.spoke, i.spokePath = before(spokeCluster)
	return i
}

// run interrupts a command before its nth write, and reports whether it came that far.
func (i *interrupter) run(t *testing.T, n int32, args ...string) (interrupted bool) {
	t.Helper()
	var writes atomic.Int32
	var reached atomic.Bool
	// Held requests are never released, since one might still reach its server.
	nth := func(r *http.Request) bool {
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || writes.Add(1) != n {
			return false
		}
		reached.Store(true)
		return true
	}
	i.hub.Hold(nth)
	i.spoke.Hold(nth)
	command := start(t, append(args, "--kubeconfig", i.hubPath)...)
	eventually(t, "the command ends or is held", func() bool {
		select {
		case <-command.done:
			return true
		default:
			return reached.Load()
		}
	})
	if !reached.Load() {
		command.succeeds()
		return false
	}
	command.interrupt()
	return true
}

func TestJoinAgainRevokesEveryEarlierToken(t *testing.T) {
	for name, first := range map[string]func(*testing.T) string{
		"joined": func(t *testing.T) string {
			t.Helper()
			return joinForToken(t)
		},
		"exported": func(t *testing.T) string {
			t.Helper()
			return exportForToken(t, "eu-1")
		},
		"joined by the release": joinAsTheRelease,
		"with its SpokeCluster deleted": func(t *testing.T) string {
			t.Helper()
			token := joinAsTheRelease(t)
			must(t, hubAdmin.Delete(t.Context(), registered(t, "eu-1")))
			return token
		},
	} {
		t.Run(name, func(t *testing.T) {
			undoJoinsAfter(t)
			token := first(t)
			wantWorking(t, token)
			renewed, exported := issueToken(t, spokeAs(token)), exportForToken(t, "eu-1")
			wantWorking(t, token)

			startJoin(t, "eu-1", "--wait=false").succeeds("Revoked the earlier tokens").omits("warning")
			if wantRevoked(t, token, renewed, exported); t.Failed() {
				return
			}
			eventually(t, "the spoke refuses the renewed token", func() bool {
				_, err := spokeAs(renewed).Namespaces().Get(t.Context(), "default", metav1.GetOptions{})
				return apierrors.IsUnauthorized(err)
			})
			wantWorking(t, tokenIn(t, storedKubeconfig(t)))
			if got := madeOn(t, spokeAdmin); got != oneAccount {
				t.Errorf("the spoke has %s", got)
			}
		})
	}
}

func TestAJoinThatIsCutShortLeavesTheHubAWorkingToken(t *testing.T) {
	undoJoinsAfter(t)
	cut := newInterrupter(t)
	tokens := []string{joinForToken(t)}
	for n := int32(1); cut.run(t, n, "join", "eu-1", "--wait=false", "--spoke-kubeconfig", cut.spokePath); n++ {
		halfway := tokenIn(t, storedKubeconfig(t))
		wantWorking(t, halfway)
		next := joinForToken(t)
		wantRevoked(t, append(tokens, halfway)...)
		if got := madeOn(t, spokeAdmin); got != oneAccount || t.Failed() {
			t.Fatalf("after an interrupt at write %d and another join, the spoke has %s", n, got)
		}
		tokens = []string{next}
	}
	wantRevoked(t, tokens...)
}

func TestJoinAndLeaveSpareAnotherHubAndAnotherName(t *testing.T) {
	undoJoinsAfter(t)
	ofOtherHub := exportForToken(t, "eu-1")
	account := &corev1.ServiceAccount{ObjectMeta: named("nave-system", "nave-spoke")}
	must(t, spokeAdmin.Get(t.Context(), client.ObjectKeyFromObject(account), account))
	metav1.SetMetaDataAnnotation(&account.ObjectMeta, v1alpha1.AccountHubAnnotation, "another")
	must(t, spokeAdmin.Update(t.Context(), account))
	ofOtherName := exportForToken(t, "edge")

	first, second := joinForToken(t), joinForToken(t)
	wantRevoked(t, first)
	nave(t, "leave", "eu-1", "--yes").succeeds()
	wantRevoked(t, second)
	wantWorking(t, ofOtherHub)
	wantWorking(t, ofOtherName)
}

func TestAnAccountThatHubsShareSinceTheReleaseStays(t *testing.T) {
	undoJoinsAfter(t)
	shared := joinAsTheRelease(t)
	addInventory(t, "west/nave-system/shop")

	startJoin(t, "eu-1", "--wait=false").succeeds().omits("Revoked").warns("are not revoked", "another hub")
	own := tokenIn(t, storedKubeconfig(t))
	nave(t, "leave", "eu-1", "--yes").succeeds("Revoked every token of nave-system/nave-spoke-2.").warns("are not revoked")
	wantRevoked(t, own)
	wantWorking(t, shared)
}

func TestAForcedJoinRevokesTheTokensOfTheFormerCluster(t *testing.T) {
	undoJoinsAfter(t)
	token := joinAndIdentify(t)
	nave(t, "join", "eu-1", "--local", "--force", "--wait=false").succeeds("Revoked")
	wantRevoked(t, token)
	nave(t, "leave", "eu-1", "--yes").succeeds()
	wantNothingLeft(t)
}

func TestJoinRevokesNoTokenThatGitWouldPutBack(t *testing.T) {
	undoJoinsAfter(t)
	token := joinForToken(t)
	editSecret(t, "eu-1", func(s *corev1.Secret) {
		s.Annotations = map[string]string{v1alpha1.OwnerAnnotation: "nave/nave-system/hub"}
	})

	startJoin(t, "eu-1", "--wait=false").fails(1, "the Sync nave/nave-system/hub", "--export")
	wantWorking(t, token)
}

func TestAJoinUnderANewNameRevokesTheTokensOfADeletedOne(t *testing.T) {
	undoJoinsAfter(t)
	token := joinForToken(t)
	must(t, hubAdmin.Delete(t.Context(), registered(t, "eu-1")))

	startJoin(t, "eu-west", "--wait=false").succeeds("Revoked the earlier tokens")
	wantRevoked(t, token)
	if got := madeOn(t, spokeAdmin); got != oneAccount {
		t.Errorf("the spoke has %s", got)
	}
}

func TestANameThatIsLocalNoMoreTakesTheControllersRoleAlong(t *testing.T) {
	undoJoinsAfter(t)
	nave(t, "join", "eu-1", "--local", "--wait=false").succeeds()
	joinForToken(t, "--force")
	if made := madeOn(t, hubAdmin); strings.Contains(made, "nave-local") {
		t.Errorf("the hub still has %s", made)
	}
}
