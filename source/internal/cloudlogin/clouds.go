package cloudlogin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
)

const (
	acrScope = "https://containerregistry.azure.net/.default"
	// acrUser is the user that goes with a refresh token, and acrLife how long such a token lasts.
	acrUser = "00000000-0000-0000-0000-000000000000"
	acrLife = 3 * time.Hour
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

// acrLogin has the registry exchange a token of Microsoft Entra ID for one of its own.
func acrLogin(ctx context.Context, client *http.Client, host string) (Login, error) {
	credential, err := cloud.AzureCredential(azcore.ClientOptions{Transport: client})
	if err != nil {
		return Login{}, err
	}
	token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{acrScope}})
	if err != nil {
		return Login{}, err
	}
	form := url.Values{"grant_type": {"access_token"}, "service": {host}, "access_token": {token.Token}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+host+"/oauth2/exchange", strings.NewReader(form.Encode()))
	if err != nil {
		return Login{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := client.Do(request)
	if err != nil {
		return Login{}, err
	}
	defer response.Body.Close()
	var answer struct {
		Token string `json:"refresh_token"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer) != nil || answer.Token == "" {
		return Login{}, fmt.Errorf("%s answered %s and no token", host, response.Status)
	}
	return Login{acrUser, answer.Token, time.Now().Add(acrLife)}, nil
}
