package main

import (
	"bytes"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// joinAndIdentify also writes the status that the controller would.
func joinAndIdentify(t *testing.T) (token string) {
	t.Helper()
	token = joinForToken(t)
	var system corev1.Namespace
	must(t, spokeAdmin.Get(t.Context(), client.ObjectKey{Name: "kube-system"}, &system))
	cluster := registered(t, "eu-1")
	cluster.Status.ID = string(system.UID)
	observe(t, cluster, &cluster.Status.CommonStatus, ready)
	wantWorking(t, token)
	return token
}

func editSecret(t *testing.T, name string, change func(*corev1.Secret)) {
	t.Helper()
	var secret corev1.Secret
	must(t, hubAdmin.Get(t.Context(), client.ObjectKey{Namespace: "nave-system", Name: name}, &secret))
	change(&secret)
	must(t, hubAdmin.Update(t.Context(), &secret))
}

func wantNothingLeft(t *testing.T) {
	t.Helper()
	var list v1alpha1.SpokeClusterList
	must(t, hubAdmin.List(t.Context(), &list))
	if hub, spoke := madeOn(t, hubAdmin), madeOn(t, spokeAdmin); hub+spoke != "" || len(list.Items) > 0 {
		t.Errorf("the hub has %d SpokeClusters and %q, and the spoke %q", len(list.Items), hub, spoke)
	}
}

func leaveWithFlags(t *testing.T, name string) *invocation {
	t.Helper()
	return nave(t, "leave", name, "--yes", "--spoke-kubeconfig", spokeCluster.KubeconfigPath())
}

func TestLeaveShowsWhatGoesAndNeedsOnlyTheHubsCredentials(t *testing.T) {
	for name, join := range map[string]func(*testing.T) string{
		"joined":                joinAndIdentify,
		"joined by the release": joinAsTheRelease,
	} {
		t.Run(name, func(t *testing.T) {
			undoJoinsAfter(t)
			token := join(t)
			wantWorking(t, token)
			addInventory(t, "nave/nave-system/"+newSync(t, "nave-system", "shop", "fleet").Name)

			nave(t, "leave", "eu-1", "-o", "json").succeeds(`"done": true`, `"nave-spoke:cluster-admin"`, `"eu-1-token"`).omits("warning")
			wantRevoked(t, token)
			wantNothingLeft(t)
			inventory := client.ObjectKey{Namespace: "nave-system", Name: "nave.nave-system.shop"}
			must(t, spokeAdmin.Get(t.Context(), inventory, &corev1.Secret{}))
			nave(t, "leave", "eu-1", "--yes").fails(1, "the hub has nothing", "--spoke-context")
			leaveWithFlags(t, "eu-1").succeeds("nothing of eu-1").omits("Revoked")
		})
	}
}

func TestLeaveShowsWhatALaterJoinNeeds(t *testing.T) {
	undoJoinsAfter(t)
	wantWorking(t, joinForToken(t, "--label", "env=prod", "--var", "region=eu"))
	nave(t, "leave", "eu-1").succeeds(
		"ServiceAccount nave-system/nave-spoke", "ClusterRoleBinding nave-spoke:cluster-admin", "SpokeCluster eu-1",
		"Secret nave-system/eu-1-token", "Role nave-system/nave-token:eu-1", `label env="prod", var region="eu"`)
}

func TestLeaveUsesTheRenewedToken(t *testing.T) {
	undoJoinsAfter(t)
	token := joinAndIdentify(t)
	renewed := issueToken(t, spokeAs(token))
	editSecret(t, "eu-1-token", func(s *corev1.Secret) { s.Data = map[string][]byte{"token": []byte(renewed)} })
	// Like an expired token, one with a wrong signature still names its account.
	editSecret(t, "eu-1", func(s *corev1.Secret) {
		refused := token[:strings.LastIndex(token, ".")] + ".AAAA"
		s.Data["value"] = bytes.Replace(s.Data["value"], []byte(token), []byte(refused), 1)
	})
	nave(t, "leave", "eu-1", "--yes").succeeds("Revoked")
	wantNothingLeft(t)
}

func TestLeaveNamesTheWayOnWhereTheHubsCredentialsFail(t *testing.T) {
	for name, spoil := range map[string]func(t *testing.T, token string){
		"refused": func(t *testing.T, token string) {
			t.Helper()
			editSecret(t, "eu-1", func(s *corev1.Secret) {
				s.Data["value"] = bytes.Replace(s.Data["value"], []byte(token), []byte("stale"), 1)
			})
		},
		"unreachable": func(t *testing.T, _ string) {
			t.Helper()
			cut := newInterrupter(t)
			joinForToken(t, "--spoke-server", cut.spoke.URL())
			cut.spoke.Cut()
		},
		"narrow": func(t *testing.T, _ string) {
			t.Helper()
			joinForToken(t, "--cluster-role=view")
		},
		"without the Secret": func(t *testing.T, _ string) {
			t.Helper()
			must(t, hubAdmin.Delete(t.Context(), &corev1.Secret{ObjectMeta: named("nave-system", "eu-1")}))
		},
		"without anything": func(t *testing.T, _ string) {
			t.Helper()
			must(t, hubAdmin.Delete(t.Context(), registered(t, "eu-1")))
			for _, kind := range []client.Object{&corev1.Secret{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}} {
				must(t, hubAdmin.DeleteAllOf(t.Context(), kind, client.InNamespace("nave-system"), madeByJoin))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			undoJoinsAfter(t)
			spoil(t, joinAndIdentify(t))
			before := madeOn(t, hubAdmin) + madeOn(t, spokeAdmin)
			nave(t, "leave", "eu-1", "--yes").fails(1, "--spoke-context").omits("Revoked")
			if after := madeOn(t, hubAdmin) + madeOn(t, spokeAdmin); after != before {
				t.Errorf("a refused leave turned %s into %s", before, after)
			}
			leaveWithFlags(t, "eu-1").succeeds("Revoked")
			wantNothingLeft(t)
		})
	}
}

func TestLeaveOfTheHubOnlyRevokesNothingAndSaysSo(t *testing.T) {
	undoJoinsAfter(t)
	token := joinAsTheRelease(t)
	nave(t, "leave", "eu-1", "--yes", "--hub-only").succeeds().omits("Revoked").warns("no token is revoked")
	wantWorking(t, token)
	leaveWithFlags(t, "eu-1").succeeds("Revoked")
	wantNothingLeft(t)
}

func TestLeaveRefusesTheWrongSpoke(t *testing.T) {
	undoJoinsAfter(t)
	token := joinAndIdentify(t)
	nave(t, "leave", "eu-1", "--yes", "--spoke-kubeconfig", hubCluster.KubeconfigPath()).fails(1, "another cluster")
	nave(t, "leave", "eu-1", "--yes", "--local").fails(1, "not a local cluster")
	leaveWithFlags(t, "typo").succeeds("nothing of typo")
	wantWorking(t, token)
	registered(t, "eu-1")
}

func TestALeaveThatIsCutShortCanBeRunAgain(t *testing.T) {
	undoJoinsAfter(t)
	cut, needFlags := newInterrupter(t), 0
	for n := int32(1); ; n++ {
		nave(t, "join", "eu-1", "--wait=false", "--spoke-kubeconfig", cut.spokePath).succeeds()
		token := tokenIn(t, storedKubeconfig(t))
		wantWorking(t, token)
		if !cut.run(t, n, "leave", "eu-1", "--yes") {
			break
		}
		if nave(t, "leave", "eu-1", "--yes").code != 0 {
			// Between the revocation and its record, the hub has only a refused token.
			needFlags++
			wantRevoked(t, token)
			nave(t, "leave", "eu-1", "--yes", "--spoke-kubeconfig", cut.spokePath).succeeds()
		}
		// This spoke has no garbage collector.
		owned := &rbacv1.RoleBinding{ObjectMeta: named("nave-system", "nave-spoke-leave")}
		must(t, client.IgnoreNotFound(spokeAdmin.Get(t.Context(), client.ObjectKeyFromObject(owned), owned)))
		if len(owned.OwnerReferences) == 1 && !valid(t, token) {
			must(t, spokeAdmin.Delete(t.Context(), owned))
		}
		if wantNothingLeft(t); t.Failed() {
			t.Fatalf("after an interrupt at write %d", n)
		}
	}
	if needFlags > 2 {
		t.Errorf("%d interrupts called for the spoke's flags, want at most 2", needFlags)
	}
}

func TestLeaveTakesTheControllersRoleOnALocalCluster(t *testing.T) {
	undoJoinsAfter(t)
	nave(t, "join", "hub", "--local", "--wait=false").succeeds()
	nave(t, "leave", "hub", "--yes").succeeds("ClusterRoleBinding nave-local:nave-system:cluster-admin").omits("Revoked")
	wantNothingLeft(t)

	nave(t, "join", "hub", "--local", "--wait=false").succeeds()
	must(t, hubAdmin.Delete(t.Context(), registered(t, "hub")))
	nave(t, "leave", "hub", "--yes", "--local").succeeds()
	wantNothingLeft(t)
}

func TestLeaveKeepsCredentialsThatJoinDidNotMake(t *testing.T) {
	undoJoinsAfter(t)
	secret := create(t, &corev1.Secret{
		ObjectMeta: named("nave-system", "by-hand"), Data: map[string][]byte{"value": spokeCluster.Kubeconfig()},
	})
	newCluster(t, "by-hand")
	nave(t, "leave", "by-hand", "--yes").succeeds("SpokeCluster by-hand").omits("Revoked").warns("not revoked")
	wantNothingLeft(t)
	must(t, hubAdmin.Get(t.Context(), client.ObjectKeyFromObject(secret), secret))
}

func TestLeaveKeepsWhatAnotherSpokeClusterUses(t *testing.T) {
	undoJoinsAfter(t)
	token := joinAndIdentify(t)
	create(t, &v1alpha1.SpokeCluster{ObjectMeta: named("", "renamed"), Spec: registered(t, "eu-1").Spec})
	before := madeOn(t, hubAdmin)

	nave(t, "leave", "eu-1", "--yes").succeeds().omits("Revoked").warns("the SpokeCluster renamed uses it")
	wantWorking(t, token)
	if after := madeOn(t, hubAdmin); after != before {
		t.Errorf("the hub had %s, and has %s", before, after)
	}
	nave(t, "leave", "renamed", "--yes").succeeds("Revoked")
	wantRevoked(t, token)
}
