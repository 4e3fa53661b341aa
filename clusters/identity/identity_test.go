package identity

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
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

// asAWSUser injects credentials, so that the SDK looks for no metadata server.
func asAWSUser(t *testing.T, sts string) {
	t.Helper()
	for key, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "CONTROLLER", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "", "AWS_REGION": "", "AWS_DEFAULT_REGION": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_ENDPOINT_URL_STS": sts,
	} {
		t.Setenv(key, value)
	}
}

func signedURL(t *testing.T, token string) *url.URL {
	t.Helper()
	encoded, ok := strings.CutPrefix(token, "k8s-aws-v1.")
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil {
		t.Fatalf("the token %q is malformed: %v", token, err)
	}
	signed, err := url.Parse(string(text))
	check(t, err)
	return signed
}

func TestAnEKSTokenIsASignedRequestThatNamesItsCluster(t *testing.T) {
	asAWSUser(t, "")
	token, expires, err := eks(v1alpha1.AWSIdentity{ClusterName: "eu-1", Region: "eu-west-1"})(t.Context())
	check(t, err)
	signed := signedURL(t, token)
	query := signed.Query()
	if signed.Scheme+"://"+signed.Host != "https://sts.eu-west-1.amazonaws.com" || query.Get("Action") != "GetCallerIdentity" ||
		query.Get("X-Amz-SignedHeaders") != "host;x-k8s-aws-id" || query.Get("X-Amz-Expires") != "60" || query.Get("X-Amz-Signature") == "" ||
		!regexp.MustCompile(`^CONTROLLER/\d{8}/eu-west-1/sts/aws4_request$`).MatchString(query.Get("X-Amz-Credential")) {
		t.Errorf("the token holds %s", signed)
	}
	if time.Until(expires) > eksLife {
		t.Errorf("it counts until %s", expires)
	}
	if _, _, err := eks(v1alpha1.AWSIdentity{ClusterName: "eu-1"})(t.Context()); err == nil || !strings.Contains(err.Error(), "identity.aws.region") {
		t.Errorf("without a region: %v", err)
	}
}

func TestAnEKSTokenIsSignedAsTheRoleAndEndsWithIt(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/deploy"
	end := time.Now().Add(5 * time.Minute).UTC().Truncate(time.Second)
	asAWSUser(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("Action") != "AssumeRole" || r.FormValue("RoleArn") != role {
			t.Errorf("STS was asked %v", r.Form)
		}
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>session</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, end.Format(time.RFC3339))
	}))
	token, expires, err := eks(v1alpha1.AWSIdentity{ClusterName: "eu-1", Region: "eu-west-1", RoleARN: role})(t.Context())
	check(t, err)
	query := signedURL(t, token).Query()
	if !strings.HasPrefix(query.Get("X-Amz-Credential"), "ROLE/") || query.Get("X-Amz-Security-Token") != "session" || !expires.Equal(end) {
		t.Errorf("the token holds %v, until %s", query, expires)
	}
}

// asGoogleAccount injects credentials whose tokens come from a server of the test's.
func asGoogleAccount(t *testing.T, tokens http.HandlerFunc) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	check(t, err)
	account, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "nave@example.com", "private_key": string(keyPEM), "token_uri": serve(t, tokens),
	})
	check(t, err)
	file := filepath.Join(t.TempDir(), "account.json")
	check(t, os.WriteFile(file, account, 0o600))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
}

// gkeClient returns a client for a cluster that answers with the token that it is sent, and a count of its connections.
func gkeClient(t *testing.T) (get func() (string, error), connections *atomic.Int32) {
	t.Helper()
	connections = &atomic.Int32{}
	cluster := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Authorization")) }))
	cluster.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	cluster.StartTLS()
	t.Cleanup(cluster.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cluster.Certificate().Raw})
	config, err := Config(v1alpha1.Endpoint{Server: cluster.URL, CAData: string(ca), Identity: v1alpha1.Identity{GCP: &v1alpha1.GCPIdentity{}}}, Hub{})
	check(t, err)
	client, err := rest.HTTPClientFor(config)
	check(t, err)
	return func() (string, error) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, cluster.URL, nil)
		check(t, err)
		response, err := client.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}, connections
}

func TestAGKETokenHasBothScopesAndIsRenewedOnTheSameConnection(t *testing.T) {
	var issued atomic.Int32
	asGoogleAccount(t, func(w http.ResponseWriter, r *http.Request) {
		claims := jwt.MapClaims{}
		_, _, err := jwt.NewParser().ParseUnverified(r.FormValue("assertion"), claims)
		if err != nil || claims["scope"] != "https://www.googleapis.com/auth/cloud-platform https://www.googleapis.com/auth/userinfo.email" {
			t.Errorf("the token is asked for with %v: %v", claims, err)
		}
		// The first has no life to speak of.
		n := issued.Add(1)
		fmt.Fprintf(w, `{"access_token": "token-%d", "token_type": "Bearer", "expires_in": %d}`, n, (n-1)*3600)
	})
	get, connections := gkeClient(t)
	for _, want := range []string{"Bearer token-1", "Bearer token-2", "Bearer token-2"} {
		if got, err := get(); got != want {
			t.Errorf("the cluster was sent %q (%v), want %q", got, err, want)
		}
	}
	if n := connections.Load(); n != 1 {
		t.Errorf("it took %d connections", n)
	}
}

func TestARefusedTokenIsNamedTheSameEachTime(t *testing.T) {
	asGoogleAccount(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the account is disabled; request ID: "+rand.Text(), http.StatusBadRequest)
	})
	get, connections := gkeClient(t)
	_, first := get()
	_, second := get()
	said, ok := errors.AsType[clusters.TokenError](first)
	if !ok || !strings.Contains(string(said), "the account is disabled") || first.Error() != second.Error() || connections.Load() > 0 {
		t.Errorf("got %v, and then %v", first, second)
	}
}

// entra plays Microsoft Entra ID within this process.
type entra struct{ form url.Values }

func (e *entra) Do(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	const tenant = "https://login.microsoftonline.com/tenant"
	switch {
	case strings.HasSuffix(r.URL.Path, "/token"):
		if err := r.ParseForm(); err != nil {
			return nil, err
		}
		e.form = r.PostForm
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

func TestAnAKSTokenIsForTheClustersApplication(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(file, []byte("projected"), 0o600))
	for key, value := range map[string]string{"AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": "client", "AZURE_FEDERATED_TOKEN_FILE": file} {
		t.Setenv(key, value)
	}
	service := &entra{}
	token, expires, err := aks(service)(t.Context())
	check(t, err)
	if token != "entra" || time.Until(expires) < 50*time.Minute || service.form.Get("client_assertion") != "projected" ||
		!slices.Contains(strings.Fields(service.form.Get("scope")), "6dae42f8-4368-4678-94ff-3960e28e3630/.default") {
		t.Errorf("got %q until %s, for %v", token, expires, service.form)
	}
}

func TestCADataMayBePEMOrBase64(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	encoded := base64.StdEncoding.EncodeToString([]byte(ca))
	for _, caData := range []string{ca, strings.ReplaceAll(ca, "\n", "\r\n"), encoded, encoded[:76] + " " + encoded[76:] + "\n"} {
		if got, err := authorities(caData); err != nil || !x509.NewCertPool().AppendCertsFromPEM(got) {
			t.Errorf("%q: %v", caData, err)
		}
	}
	if _, err := authorities("dGV4dA=="); err == nil {
		t.Error("text passes for a certificate")
	}
}
