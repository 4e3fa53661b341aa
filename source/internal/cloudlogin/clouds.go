package cloudlogin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"golang.org/x/oauth2/google"
	"k8s.io/utils/ptr"

	"github.com/nave-gitops/nave/api/cloud"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const (
	acrScope = "https://containerregistry.azure.net/.default"
	// acrUser is the user that goes with a refresh token, and acrLife how long such a token lasts.
	acrUser = "00000000-0000-0000-0000-000000000000"
	acrLife = 3 * time.Hour

	maxAnswerBytes = 1 << 20
)

// ecrLogin opens every registry of a region that the role may read, in any account.
func ecrLogin(ctx context.Context, region string) (Login, error) {
	aws, err := config.LoadDefaultConfig(ctx, config.WithRegion(region))
	if err != nil {
		return Login{}, err
	}
	answer, err := ecr.NewFromConfig(aws).GetAuthorizationToken(ctx, &ecr.GetAuthorizationTokenInput{})
	if err != nil {
		return Login{}, err
	}
	for _, data := range answer.AuthorizationData {
		pair, err := base64.StdEncoding.DecodeString(ptr.Deref(data.AuthorizationToken, ""))
		if user, password, ok := strings.Cut(string(pair), ":"); ok && err == nil {
			return Login{user, password, ptr.Deref(data.ExpiresAt, time.Time{})}, nil
		}
	}
	return Login{}, errors.New("ECR's answer holds no token")
}

func googleLogin(ctx context.Context) (Login, error) {
	tokens, err := google.DefaultTokenSource(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return Login{}, err
	}
	token, err := tokens.Token()
	if err != nil {
		return Login{}, err
	}
	return Login{"oauth2accesstoken", token.AccessToken, token.Expiry}, nil
}

// acrLogin has the registry exchange a token of Microsoft Entra ID for one of its own. Standin, if not nil, plays both.
func acrLogin(ctx context.Context, pool *httpclient.Pool, standin http.RoundTripper, host string) (Login, error) {
	client, err := pool.Client(httpclient.Options{
		Origin: &url.URL{Scheme: "https", Host: host}, MaxBodyBytes: maxAnswerBytes,
		// The token is in the body, which a redirect would take along.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	if err != nil {
		return Login{}, err
	}
	var entra azcore.ClientOptions
	if standin != nil {
		client.Transport, entra.Transport = standin, client
	}
	credential, err := cloud.AzureCredential(entra)
	if err != nil {
		return Login{}, err
	}
	token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{acrScope}})
	if err != nil {
		return Login{}, err
	}
	return exchange(ctx, client, host, token.Token)
}

func exchange(ctx context.Context, client *http.Client, host, token string) (Login, error) {
	form := url.Values{"grant_type": {"access_token"}, "service": {host}, "access_token": {token}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+host+"/oauth2/exchange", strings.NewReader(form.Encode()))
	if err != nil {
		return Login{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := client.Do(request)
	if err != nil {
		return Login{}, httpclient.Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal := httpclient.NewStatusError(response)
		refusal.SentCredentials = true // They are in the body.
		return Login{}, refusal
	}
	var answer struct {
		Token string `json:"refresh_token"`
	}
	if json.NewDecoder(response.Body).Decode(&answer) != nil || answer.Token == "" {
		return Login{}, fmt.Errorf("the answer of %s holds no token", host)
	}
	return Login{acrUser, answer.Token, time.Now().Add(acrLife)}, nil
}
