// Package cloudlogin exchanges the identity that this process has in a cloud for a login to that cloud's registry.
package cloudlogin

import (
	"context"
	"net/http"
	"regexp"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const timeout = 20 * time.Second

// A Login is a user and a short-lived password.
type Login struct {
	User, Password string
	Expires        time.Time
}

var hosts = map[v1alpha1.Cloud]*regexp.Regexp{
	v1alpha1.CloudAWS:   regexp.MustCompile(`^\d{12}\.dkr[.-]ecr(?:-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\.(?:amazonaws\.com(?:\.cn)?|on\.aws)$`),
	v1alpha1.CloudGCP:   regexp.MustCompile(`^(?:(?:[a-z]+\.)?gcr\.io|[a-z0-9-]+-docker\.pkg\.dev)$`),
	v1alpha1.CloudAzure: regexp.MustCompile(`^[a-z0-9-]+\.azurecr\.(?:io|cn|us)$`),
}

// Serves reports whether a host is a registry of a cloud.
func Serves(in v1alpha1.Cloud, host string) bool {
	return hosts[in] != nil && hosts[in].MatchString(host)
}

// Logins keeps each registry's login for two thirds of its life. The zero value is ready for concurrent use.
type Logins struct {
	pool httpclient.Pool
	// azure stands in for that cloud. It is nil but in tests.
	azure http.RoundTripper

	flights singleflight.Group
	// kept maps a host to its Login, with the time of renewal as its end.
	kept sync.Map
}

// Get returns the login for a host that the cloud Serves.
func (l *Logins) Get(ctx context.Context, in v1alpha1.Cloud, host string) (Login, error) {
	login, err, _ := l.flights.Do(host, func() (any, error) {
		if kept, ok := l.kept.Load(host); ok && time.Now().Before(kept.(Login).Expires) {
			return kept, nil
		}
		// Others may be waiting for the same login.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
		defer cancel()
		login, err := l.issue(ctx, in, host)
		if err == nil {
			login.Expires = time.Now().Add(time.Until(login.Expires) * 2 / 3)
			l.kept.Store(host, login)
		}
		return login, err
	})
	return login.(Login), err
}

func (l *Logins) issue(ctx context.Context, in v1alpha1.Cloud, host string) (Login, error) {
	switch in {
	case v1alpha1.CloudAWS:
		return ecrLogin(ctx, hosts[in].FindStringSubmatch(host)[1])
	case v1alpha1.CloudGCP:
		return googleLogin(ctx)
	default:
		return acrLogin(ctx, &l.pool, l.azure, host)
	}
}
