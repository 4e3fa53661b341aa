package remote

import (
	"context"
	"errors"
	"fmt"

	"github.com/nave-gitops/nave/api/cloud"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/internal/cloudlogin"
)

// errNoLogin reports a cloud that has given no credentials.
var errNoLogin = errors.New("no login")

// CloudLogin returns the data of a Secret that opens the registry at a URL, from this process's identity in a cloud.
func (f *Fetcher) CloudLogin(ctx context.Context, in v1alpha1.Cloud, url string) (map[string][]byte, error) {
	a, err := parseAddress(url, "oci")
	if err != nil {
		return nil, invalidSpec(fmt.Errorf("cloudIdentity is for a registry: %w", err))
	}
	// Whoever writes the address must not be able to have the token sent elsewhere.
	if a.Port != "443" || !cloudlogin.Serves(in, a.Host) {
		return nil, invalidSpec(fmt.Errorf("%s is not a registry of the cloud %s, so it is sent none of its tokens", a.url.Host, in))
	}
	login, err := f.logins.Get(ctx, in, a.Host)
	if err != nil {
		return nil, fmt.Errorf("%w from the cloud %s: %s", errNoLogin, in, cloud.Message(err))
	}
	return map[string][]byte{"username": []byte(login.User), "password": []byte(login.Password)}, nil
}

// ErrTenantIdentity refuses a cloud login to a tenant.
var ErrTenantIdentity = errors.New("cloudIdentity is the controller's, and works only in Nave's own namespace")
