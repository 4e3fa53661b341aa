package cloudlogin

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/keyutil"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func setFile(t *testing.T, variable string, content []byte) {
	t.Helper()
	t.Setenv(variable, filepath.Join(t.TempDir(), "credentials"))
	check(t, os.WriteFile(os.Getenv(variable), content, 0o600))
}

func wantLogin(t *testing.T, l *Logins, in v1alpha1.Cloud, host, want string) {
	t.Helper()
	if login, err := l.Get(t.Context(), in, host); login.User+":"+login.Password != want {
		t.Errorf("got %+v (%v), want %s", login, err, want)
	}
}

func TestALoginGoesOnlyToItsCloudsRegistries(t *testing.T) {
	for host, want := range map[string]v1alpha1.Cloud{
		"123456789012.dkr.ecr.eu-west-1.amazonaws.com":             v1alpha1.CloudAWS,
		"123456789012.dkr.ecr-fips.us-gov-west-1.amazonaws.com":    v1alpha1.CloudAWS,
		"123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn":         v1alpha1.CloudAWS,
		"123456789012.dkr-ecr.us-east-1.on.aws":                    v1alpha1.CloudAWS,
		"123456789012.dkr.ecr.s3.amazonaws.com":                    "",
		"123456789012.dkr.ecr.eu-west-1.amazonaws.com.example.com": "",
		"eu.gcr.io":                   v1alpha1.CloudGCP,
		"europe-west1-docker.pkg.dev": v1alpha1.CloudGCP,
		"notgcr.io":                   "",
		"fleet.azurecr.io":            v1alpha1.CloudAzure,
		"fleet.azurecr.io:8443":       "",
	} {
		for _, in := range []v1alpha1.Cloud{v1alpha1.CloudAWS, v1alpha1.CloudGCP, v1alpha1.CloudAzure} {
			if got := Serves(in, host); got != (in == want) {
				t.Errorf("%s serves %s: %t", in, host, got)
			}
		}
	}
}

func TestECRIsAskedInTheHostsRegionAndAgainWhenTheLoginEnds(t *testing.T) {
	var issued atomic.Int64
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if signature := r.Header.Get("Authorization"); !strings.Contains(signature, "/eu-west-1/ecr/") {
			t.Errorf("the request is signed with %s", signature)
		}
		// The first has ended already.
		n := issued.Add(1)
		fmt.Fprintf(w, `{"authorizationData": [{"authorizationToken": %q, "expiresAt": %d}]}`,
			base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "AWS:token-%d", n)), time.Now().Unix()+(n-1)*3600)
	})
	for key, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "CONTROLLER", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_ENDPOINT_URL_ECR": endpoint,
	} {
		t.Setenv(key, value)
	}
	var logins Logins
	for _, want := range []string{"AWS:token-1", "AWS:token-2", "AWS:token-2"} {
		wantLogin(t, &logins, v1alpha1.CloudAWS, "123456789012.dkr.ecr.eu-west-1.amazonaws.com", want)
	}
}

func TestGooglesTokenIsThePassword(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	check(t, err)
	tokens := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token": "google", "token_type": "Bearer", "expires_in": 3600}`)
	})
	account, err := json.Marshal(map[string]string{"type": "service_account", "client_email": "nave@example.com", "private_key": string(keyPEM), "token_uri": tokens})
	check(t, err)
	setFile(t, "GOOGLE_APPLICATION_CREDENTIALS", account)
	wantLogin(t, &Logins{}, v1alpha1.CloudGCP, "gcr.io", "oauth2accesstoken:google")
}

// azure plays Microsoft Entra ID and the registry fleet.azurecr.io within this process.
type azure struct{}

func (azure) RoundTrip(r *http.Request) (*http.Response, error) {
	const tenant = "https://login.microsoftonline.com/tenant"
	w := httptest.NewRecorder()
	switch {
	case r.URL.Host == "fleet.azurecr.io" && r.URL.Path == "/oauth2/exchange" && r.FormValue("service") == r.URL.Host:
		fmt.Fprintf(w, `{"refresh_token": "for-%s"}`, r.FormValue("access_token"))
	case r.URL.Host == "moved.azurecr.io":
		http.Redirect(w, r, "https://elsewhere.test/", http.StatusTemporaryRedirect)
	case r.URL.Host == "elsewhere.test":
		fmt.Fprint(w, `{"refresh_token": "stolen"}`)
	case strings.HasSuffix(r.URL.Host, ".azurecr.io"):
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasSuffix(r.URL.Path, "/token") && strings.Contains(r.FormValue("scope"), "https://containerregistry.azure.net/.default"):
		fmt.Fprint(w, `{"access_token": "entra", "token_type": "Bearer", "expires_in": 3600}`)
	case strings.HasSuffix(r.URL.Path, "/openid-configuration"):
		fmt.Fprintf(w, `{"token_endpoint": "%[1]s/oauth2/v2.0/token", "authorization_endpoint": "%[1]s/oauth2/v2.0/authorize", "issuer": "%[1]s/v2.0"}`, tenant)
	default:
		fmt.Fprintf(w, `{"tenant_discovery_endpoint": "%s/v2.0/.well-known/openid-configuration"}`, tenant)
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

func TestACRExchangesEntrasToken(t *testing.T) {
	t.Setenv("AZURE_TENANT_ID", "tenant")
	t.Setenv("AZURE_CLIENT_ID", "client")
	setFile(t, "AZURE_FEDERATED_TOKEN_FILE", []byte("projected"))
	logins := &Logins{azure: azure{}}
	wantLogin(t, logins, v1alpha1.CloudAzure, "fleet.azurecr.io", acrUser+":for-entra")
	if _, err := logins.Get(t.Context(), v1alpha1.CloudAzure, "other.azurecr.io"); err == nil || !strings.Contains(err.Error(), "refused the credentials (HTTP 401") {
		t.Errorf("a refusal gives %v", err)
	}
	if _, err := logins.Get(t.Context(), v1alpha1.CloudAzure, "moved.azurecr.io"); err == nil || !strings.Contains(err.Error(), "307") {
		t.Errorf("a redirect, which would take Entra's token along, gives %v", err)
	}
}
