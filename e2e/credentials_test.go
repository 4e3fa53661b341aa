package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/provider"
)

var tokenRenewed = harness.Is(v1alpha1.ConditionTokenRenewed)

func hubSecret(t *testing.T, f *harness.Fleet, name string) *corev1.Secret {
	t.Helper()
	var secret corev1.Secret
	if err := f.Hub.Client.Get(t.Context(), client.ObjectKey{Namespace: harness.Namespace, Name: name}, &secret); err != nil {
		t.Fatal(err)
	}
	return &secret
}

// renewedToken returns the claims of the token that the controller has stored for a spoke.
func renewedToken(t *testing.T, f *harness.Fleet, spoke *harness.Cluster) (claims jwt.RegisteredClaims) {
	t.Helper()
	if _, _, err := jwt.NewParser().ParseUnverified(string(hubSecret(t, f, spoke.Name+"-token").Data["token"]), &claims); err != nil {
		t.Fatal(err)
	}
	return claims
}

func askForTTL(ttl time.Duration) func(*v1alpha1.SpokeCluster) {
	return func(s *v1alpha1.SpokeCluster) { s.Spec.TokenRotation.TTL.Duration = ttl }
}

// waitExpiry waits until a credential's end is in the status and in the metric.
func waitExpiry(f *harness.Fleet, spoke *harness.Cluster, field, credential string, end time.Time) {
	f.Hub.Object("SpokeCluster", "", spoke.Name).WaitValue("status.expiry."+field, end.UTC().Format(time.RFC3339))
	waitGauge(f, float64(end.Unix()), "nave_credential_expiry_timestamp_seconds", "kind", "SpokeCluster", "name", spoke.Name, "credential", credential)
}

func TestTheRenewedTokenDeliversEvenUnderANarrowRole(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	spoke := f.NewCluster(false)
	spoke.Create(&rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "narrow"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"namespaces", "secrets", "configmaps"}, Verbs: []string{"*"}}},
	})
	spoke.Join("--cluster-role=narrow").OK()
	spoke.Wait(harness.Ready, tokenRenewed)
	first, kubeconfig := renewedToken(t, f, spoke), hubSecret(t, f, spoke.Name)
	waitExpiry(f, spoke, "token", "token", first.ExpiresAt.Time)
	app := f.NewApp(colour("red"))
	app.WaitReady()

	spoke.Edit(askForTTL(2 * time.Hour))
	spoke.Wait(harness.Ready, tokenRenewed)
	second := renewedToken(t, f, spoke)
	if was, is := first.ExpiresAt.Sub(first.IssuedAt.Time), second.ExpiresAt.Sub(second.IssuedAt.Time); was != 720*time.Hour || is != 2*time.Hour {
		t.Fatalf("the tokens last %s and %s, want 720h and 2h", was, is)
	}
	waitExpiry(f, spoke, "token", "token", second.ExpiresAt.Time)

	deliversWithSecond := func(value string) {
		since := spoke.Mark()
		app.Push(colour(value))
		app.WaitReady()
		app.Object(spoke, "ConfigMap", "settings").WantValue("data.colour", value)
		if writes := since().Writes(); len(writes) == 0 {
			t.Error("the audit log shows no write")
		}
		since().Writes().Where(func(r harness.Request) bool { return r.Credential != "JTI="+second.ID }).WantNone(t)
	}
	deliversWithSecond("green")
	f.Controller.Restart()
	deliversWithSecond("blue")
	if renewedToken(t, f, spoke).ID != second.ID || hubSecret(t, f, spoke.Name).ResourceVersion != kubeconfig.ResourceVersion {
		t.Error("a restart renewed the token, or the kubeconfig was rewritten")
	}

	t.Log("Each side may write what renewal needs, and no more.")
	waitAnswers(f, f.Hub, provider.ControllerUser, harness.Namespace, map[string]string{
		"patch secrets/" + spoke.Name + "-token": "yes", "patch secrets/" + spoke.Name + "-token -n default": "no",
		"patch secrets/" + spoke.Name: "no", "patch secrets": "no", "update secrets": "no", "create secrets": "no", "delete secrets": "no",
	})
	waitAnswers(f, spoke, "system:serviceaccount:nave-system:nave-spoke", harness.Namespace, map[string]string{
		"create serviceaccounts/nave-spoke --subresource=token": "yes", "create serviceaccounts/default --subresource=token": "no",
	})
}

func TestWithoutItsRoleRenewalSaysWhyAndDeliveryGoesOn(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true})
	spoke := f.Spokes[0]
	spoke.Wait(tokenRenewed)
	before, secret := renewedToken(t, f, spoke), spoke.Name+"-token"
	f.Hub.Object("Role", harness.Namespace, "nave-token:"+spoke.Name).Delete()
	waitAnswers(f, f.Hub, provider.ControllerUser, harness.Namespace, map[string]string{"patch secrets/" + secret: "no"})

	spoke.Edit(askForTTL(2 * time.Hour))
	spoke.Wait(harness.Ready, harness.Not(v1alpha1.ConditionTokenRenewed).Because(v1alpha1.ReasonRenewalFailed, "may not patch", secret))
	waitGauge(f, 1, "nave_token_renewal_failing", "cluster", spoke.Name)
	waitExpiry(f, spoke, "token", "token", before.ExpiresAt.Time)
	f.Nave("status").OK("the token is not being renewed", secret, "the token expires in")
	f.NewApp(colour("red")).WaitReady()

	spoke.Join().OK()
	spoke.Wait(harness.Ready, tokenRenewed)
	waitGauge(f, 0, "nave_token_renewal_failing", "cluster", spoke.Name)
}

func TestRenewalOverwritesNeitherAnothersTokenNorOtherData(t *testing.T) {
	f := harness.Exclusive(t)
	first, second := f.Spokes[0].Dial(), f.Spokes[1].Dial()
	first.Wait(tokenRenewed)
	for secret, cause := range map[string]string{first.Name + "-token": "holds the token of " + first.Name, first.Name: "holds something else"} {
		before := hubSecret(t, f, secret).ResourceVersion
		second.Edit(func(s *v1alpha1.SpokeCluster) { s.Spec.TokenRotation.SecretName = secret })
		second.Wait(harness.Ready, harness.Not(v1alpha1.ConditionTokenRenewed).Because(v1alpha1.ReasonRenewalFailed, cause))
		if hubSecret(t, f, secret).ResourceVersion != before {
			t.Errorf("the Secret %s was written", secret)
		}
	}
}

func TestTheEndOfAClientCertificateIsInStatusAndInAMetric(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true})
	spoke, end := f.Spokes[0], time.Now().Add(72*time.Hour)
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: end}
	certificate, badCertificate := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, badKey := x509.MarshalPKCS8PrivateKey(private)
	secret := hubSecret(t, f, spoke.Name)
	file, err := clientcmd.Load(secret.Data["value"])
	if err := errors.Join(badCertificate, badKey, err); err != nil {
		t.Fatal(err)
	}
	// The spoke does not know this certificate, and goes by the token beside it.
	user := file.AuthInfos[spoke.Name]
	user.ClientCertificateData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	user.ClientKeyData = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	block, _ := pem.Decode(file.Clusters[spoke.Name].CertificateAuthorityData)
	authority, badAuthority := x509.ParseCertificate(block.Bytes)
	secret.Data["value"], err = clientcmd.Write(*file)
	if err := errors.Join(badAuthority, err, f.Hub.Client.Update(t.Context(), secret)); err != nil {
		t.Fatal(err)
	}

	waitExpiry(f, spoke, "clientCertificate", "client_certificate", end)
	waitExpiry(f, spoke, "certificateAuthority", "certificate_authority", authority.NotAfter)
	f.Nave("status").OK("the client certificate expires in 2d23h")
}

func TestAnExportedJoinGivesWhatJoinGives(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	spoke := f.NewCluster(false)
	args := []string{"join", spoke.Name, "--spoke-kubeconfig", spoke.KubeconfigPath(), "--label=env=edge", "--var=colour=teal", "--token-ttl=48h"}
	// Run has no hub in its environment.
	exported := harness.Run(t, harness.Binary(t), append(args, "--export")...).OK().Stdout
	stored := func() map[string]any {
		spoke.Wait(harness.Ready, tokenRenewed)
		objects := storedObjects(f.Hub, exported)
		for _, obj := range objects {
			data, _ := obj.(map[string]any)["data"].(map[string]any)
			for key := range data {
				data[key] = "differs with each token"
			}
		}
		return objects
	}

	f.Hub.Apply(exported, "--server-side")
	want, token := stored(), renewedToken(t, f, spoke)
	f.NewApp(colour("${cluster.vars.colour}"), harness.Selecting("env", "edge")).WaitReady()
	f.Hub.Apply(exported, "--server-side")
	if renewedToken(t, f, spoke).ID != token.ID {
		t.Error("applying the export again lost the renewed token")
	}

	f.Hub.Kubectl("delete", "spokecluster", spoke.Name).OK()
	f.Hub.Kubectl("delete", "secret,role,rolebinding", "-n", harness.Namespace, "-l", v1alpha1.ClusterLabel+"="+spoke.Name).OK()
	if left := f.Hub.KubectlWith(exported, "get", "-f", "-", "--ignore-not-found", "-o", "name").OK().Stdout; left != "" {
		t.Errorf("removing the cluster left:\n%s", left)
	}
	f.Nave(args...).OK()
	if diff := cmp.Diff(want, stored()); diff != "" {
		t.Error(diff)
	}
}
