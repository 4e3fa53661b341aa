package keyring

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/nave-gitops/nave/api/cloud"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/getsops/sops/v3/azkv"
	"github.com/getsops/sops/v3/gcpkms"
	"github.com/getsops/sops/v3/hckms"
	"github.com/getsops/sops/v3/hcvault"
	"github.com/getsops/sops/v3/keys"
	"github.com/getsops/sops/v3/kms"
)

const (
	segment = `\w[\w.-]*`
	// The region becomes part of a host name.
	awsKey     = `arn:aws[\w-]*:kms:[a-z]+(-[a-z]+)+-\d+:\d+:(key|alias)/[\w/:-]+`
	azureVault = `(?i)https://[a-z\d-]+\.(vault|managedhsm)\.(azure\.net|azure\.cn|usgovcloudapi\.net)(:443)?/?`
)

// admit decides whether the controller's credentials may go where a file says.
// Whoever can push wrote that file.
func admit(key keys.MasterKey) (name string, _ service, _ error) {
	switch key := key.(type) {
	case *hcvault.MasterKey:
		return "Vault", key, checkVault(key)
	case *kms.MasterKey:
		if !matches(awsKey, key.Arn) {
			return "AWS KMS", nil, errors.New("the file has a malformed ARN")
		}
		// A profile is one of its author's machine. Here it would choose among the controller's credentials.
		asked := *key
		asked.AwsProfile = ""
		return "AWS KMS", &asked, nil
	case *azkv.MasterKey:
		if !matches(azureVault, key.VaultURL) || !matches(segment+`/\w*`, key.Name+"/"+key.Version) {
			return "Azure Key Vault", nil, errors.New("the file names no key at an address of Azure's")
		}
		return "Azure Key Vault", azure{*key}, nil
	case *gcpkms.MasterKey:
		return "Google Cloud KMS", key, nil // The file has no say in the address.
	case *hckms.MasterKey:
		return "Huawei Cloud KMS", key, nil // The SDK knows the address of each region.
	}
	return key.TypeToIdentifier(), nil, errors.New("this version of Nave does not know it")
}

func checkVault(key *hcvault.MasterKey) error {
	address := strings.TrimRight(os.Getenv("VAULT_ADDR"), "/")
	switch {
	case address == "" || address != strings.TrimRight(key.VaultAddress, "/"):
		return fmt.Errorf("the file names %.100q, and the controller's token goes only to its VAULT_ADDR", key.VaultAddress)
	case !matches(segment+`(/`+segment+`)*`, key.EnginePath) || !matches(segment, key.KeyName):
		// With "..", the request could go to any endpoint.
		return errors.New("the file has a malformed engine_path or key_name")
	case os.Getenv("VAULT_TOKEN") == "" && os.Getenv("HOME") == "":
		// The library would run a program to find the home folder.
		return errors.New("the controller has neither VAULT_TOKEN nor a HOME with a .vault-token")
	}
	return nil
}

func matches(pattern, s string) bool {
	return regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString(s)
}

// azure asks with a credential that runs no program.
type azure struct{ key azkv.MasterKey }

func (a azure) DecryptContext(ctx context.Context) ([]byte, error) {
	credential, err := cloud.AzureCredential(azcore.ClientOptions{})
	if err != nil {
		return nil, err
	}
	azkv.NewTokenCredential(credential).ApplyToMasterKey(&a.key)
	return a.key.DecryptContext(ctx)
}
