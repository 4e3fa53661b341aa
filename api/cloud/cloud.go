// Package cloud has what key services and cluster identities both need of the clouds' SDKs.
package cloud

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// AzureCredential replaces the SDK's default credential, which goes on to run az and PowerShell.
func AzureCredential(client azcore.ClientOptions) (azcore.TokenCredential, error) {
	if credential, err := azidentity.NewEnvironmentCredential(&azidentity.EnvironmentCredentialOptions{ClientOptions: client}); err == nil {
		return credential, nil
	}
	if credential, err := azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{ClientOptions: client}); err == nil {
		return credential, nil
	}
	options := azidentity.ManagedIdentityCredentialOptions{ClientOptions: client}
	if id := os.Getenv("AZURE_CLIENT_ID"); id != "" {
		options.ID = azidentity.ClientID(id)
	}
	return azidentity.NewManagedIdentityCredential(&options)
}

var varying = regexp.MustCompile(`(?i)(request|trace|correlation)[ _]?ID"?: ?"?[\w-]*"?,?|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\S+:\d+->`)

// Message words an SDK's error the same at each attempt, since a new message costs a
// write for each cluster. It drops request IDs, times and local ports.
func Message(err error) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(varying.ReplaceAllString(err.Error(), "")), " "))
}
