package identity

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/oauth2/google"

	"github.com/nave-gitops/nave/api/cloud"
	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

const (
	// eksLife is how long EKS accepts a token, whatever its X-Amz-Expires says.
	eksLife = 15 * time.Minute
	// aksScope names the application that stands for the API servers of all AKS clusters.
	aksScope = "6dae42f8-4368-4678-94ff-3960e28e3630/.default"
)

// eks signs a request to STS, which the cluster sends on to learn who has signed it.
func eks(id v1alpha1.AWSIdentity) issuer {
	return func(ctx context.Context) (string, time.Time, error) {
		aws, err := config.LoadDefaultConfig(ctx)
		if err != nil {
			return "", time.Time{}, err
		}
		if aws.Region = cmp.Or(id.Region, aws.Region); aws.Region == "" {
			return "", time.Time{}, errors.New("neither identity.aws.region nor the controller's AWS_REGION is set")
		}
		if id.RoleARN != "" {
			aws.Credentials = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(aws), id.RoleARN, func(o *stscreds.AssumeRoleOptions) {
				o.RoleSessionName = "nave"
			})
		}
		keys, err := aws.Credentials.Retrieve(ctx)
		if err != nil {
			return "", time.Time{}, err
		}
		aws.Credentials = credentials.StaticCredentialsProvider{Value: keys}
		signed, err := sts.NewPresignClient(sts.NewFromConfig(aws, sts.WithAPIOptions(
			smithyhttp.SetHeaderValue("x-k8s-aws-id", id.ClusterName), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"),
		))).PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if err != nil {
			return "", time.Time{}, err
		}
		token := "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed.URL))
		return token, due.Earliest(time.Now().Add(eksLife), keys.Expires), nil
	}
}

// gke asks for the address of the account too, without which RBAC would know it only by its number.
func gke(ctx context.Context) (string, time.Time, error) {
	tokens, err := google.DefaultTokenSource(ctx,
		"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email")
	if err != nil {
		return "", time.Time{}, err
	}
	token, err := tokens.Token()
	if err != nil {
		return "", time.Time{}, err
	}
	return token.AccessToken, token.Expiry, nil
}

// aks takes a nil transport for the SDK's own.
func aks(transport policy.Transporter) issuer {
	return func(ctx context.Context) (string, time.Time, error) {
		credential, err := cloud.AzureCredential(azcore.ClientOptions{Transport: transport})
		if err != nil {
			return "", time.Time{}, err
		}
		token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{aksScope}})
		return token.Token, token.ExpiresOn, err
	}
}
