package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func TestASpokeThatCapsTokensIsReachedAfterTheyHaveExpired(t *testing.T) {
	harness.LocalOnly(t, "it sets a flag of the API server")
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true, Workloads: true, TokenCap: time.Hour})
	spoke := f.Spokes[0]
	spoke.Join().OK("from 720h0m0s to 1h0m0s", "does not expire")
	if expiry := spoke.Wait(harness.Ready, tokenRenewed).Status.Expiry; expiry.Token != nil {
		t.Errorf("the status warns of %s, though the hub has a token that lasts", expiry.Token)
	}
	lasting, err := clientcmd.RESTConfigFromKubeConfig(hubSecret(t, f, spoke.Name).Data["value"])
	if err != nil {
		t.Fatal(err)
	}

	t.Log("A week later, the renewed token in a backup has expired.")
	f.Controller.Stop()
	claims := renewedToken(t, f, spoke)
	claims.ExpiresAt = jwt.NewNumericDate(time.Now().Add(-7 * 24 * time.Hour))
	expired, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("no spoke has this key"))
	if err != nil {
		t.Fatal(err)
	}
	f.Hub.Object("Secret", harness.Namespace, spoke.Name+"-token").Patch("test",
		fmt.Sprintf("stringData: {token: %q, renewAt: %q}", expired, claims.ExpiresAt.Format(time.RFC3339)))
	f.Controller.Start()
	f.NewApp(colour("red")).WaitReady()
	spoke.Probe(harness.Ready, tokenRenewed)
	if end := renewedToken(t, f, spoke).ExpiresAt; end.Before(time.Now()) {
		t.Errorf("the renewed token ended at %s", end)
	}

	t.Log("Who asks for a short life gets no lasting token, and the earlier one ends.")
	spoke.Join("--token-ttl=48h").OK("Revoked", "you must join again")
	spoke.Wait(harness.Ready, tokenRenewed)
	renewed := renewedToken(t, f, spoke)
	waitExpiry(f, spoke, "token", "token", renewed.ExpiresAt.Time)
	waitGauge(f, 3600, "nave_token_life_seconds", "cluster", spoke.Name)
	f.Eventually(func() error {
		thief, err := client.New(lasting, client.Options{})
		if err == nil {
			err = thief.Get(t.Context(), client.ObjectKey{Name: "default"}, &corev1.Namespace{})
		}
		left := spoke.Kubectl("get", "secrets", "-n", harness.Namespace, "--field-selector=type="+string(corev1.SecretTypeServiceAccountToken)).OK()
		if !apierrors.IsUnauthorized(err) || left.Stdout != "" {
			return fmt.Errorf("the earlier token gives %v, and %s", err, left) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}

func TestJoinWarnsIfASpokeCapsTokensAndGivesNoneThatLasts(t *testing.T) {
	harness.LocalOnly(t, "it sets a flag of the API server")
	// Without workloads it has no token controller.
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true, TokenCap: time.Hour})
	spoke := f.Spokes[0]
	f.Nave("join", spoke.Name, "--export", "--spoke-kubeconfig", spoke.KubeconfigPath()).OK("gave none that lasts", "you must join again")
	if left := spoke.Kubectl("get", "secrets", "-n", harness.Namespace).OK(); left.Stdout != "" {
		t.Errorf("a Secret is left: %s", left)
	}
}
