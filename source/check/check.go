// Package check makes one measurement of a wave's check. It never waits, and
// never retries. No result holds a credential or the path of a URL.
package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"golang.org/x/net/http/httpguts"
	"k8s.io/client-go/transport"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/internal/httpclient"
	"github.com/nave-gitops/nave/source/internal/message"
)

const maxAnswerBytes = 4 << 20

// Client keeps connections between measurements. The zero Client is ready, and safe for concurrent use.
type Client struct {
	pool httpclient.Pool
}

// A measurement is a value, and whether it is within the limit.
type measurement struct {
	value, series string
	holds         bool
}

// Measure takes a check whose variables are resolved, and the data of its Secret.
func (c *Client) Measure(ctx context.Context, check v1alpha1.Check, secret map[string][]byte, allowed egress.Policy) v1alpha1.CheckResult {
	var m measurement
	client, err := c.connect(*check.Server(), secret, allowed)
	switch {
	case err != nil:
	case check.Prometheus != nil:
		m, err = query(ctx, client, *check.Prometheus)
	default:
		m, err = get(ctx, client, *check.HTTP)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		err = errors.New("the server did not answer in time")
	}
	if err != nil {
		return Unknown(check, err)
	}
	result := v1alpha1.CheckResult{Name: check.Name, Verdict: v1alpha1.CheckMisses, Value: m.value, Limit: limitOf(check), Message: m.series}
	if m.holds {
		result.Verdict = v1alpha1.CheckHolds
	}
	return result
}

// Unknown returns the result of a check that cannot be made.
func Unknown(check v1alpha1.Check, cause error) v1alpha1.CheckResult {
	return v1alpha1.CheckResult{Name: check.Name, Verdict: v1alpha1.CheckUnknown, Limit: limitOf(check), Message: message.Clip(cause.Error())}
}

func limitOf(check v1alpha1.Check) string {
	switch p := check.Prometheus; {
	case p == nil && check.HTTP.Status == 0:
		return "HTTP 2xx"
	case p == nil:
		return "HTTP " + strconv.Itoa(int(check.HTTP.Status))
	case p.Min == "":
		return "at most " + p.Max
	case p.Max == "":
		return "at least " + p.Min
	default:
		return "from " + p.Min + " to " + p.Max
	}
}

func (c *Client) connect(server v1alpha1.CheckServer, secret httpclient.Secret, allowed egress.Policy) (*http.Client, error) {
	origin, err := url.Parse(server.URL)
	switch {
	case err != nil || origin.Host == "" || origin.Scheme != "http" && origin.Scheme != "https":
		return nil, errors.New("its url is not an http:// or https:// URL")
	case origin.User != nil:
		return nil, errors.New("its url holds a login, which belongs in the Secret of secretRef")
	}
	header, err := headerFor(server, origin, secret)
	if err != nil {
		return nil, err
	}
	client, err := c.pool.Client(httpclient.Options{
		Origin: origin, Secret: secret, Allow: allowed.Allow, MaxBodyBytes: maxAnswerBytes,
		// A login page at the end of a redirect would pass for the application.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	if err != nil {
		return nil, err
	}
	client.Transport = transport.NewUserAgentRoundTripper("nave", withHeader{client.Transport, header})
	return client, nil
}

func headerFor(server v1alpha1.CheckServer, origin *url.URL, secret httpclient.Secret) (http.Header, error) {
	header := http.Header{}
	for name, value := range server.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("its header %.50q is not valid", name)
		}
		header.Set(name, value)
	}
	login, err := secret.Login("")
	if err != nil || login.Authorization() == "" {
		return header, err
	}
	header.Set("Authorization", login.Authorization())
	return header, secret.CheckEncrypted(origin, nil)
}

type withHeader struct {
	next   http.RoundTripper
	header http.Header
}

func (w withHeader) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, w.header)
	if host := w.header.Get("Host"); host != "" {
		request.Host = host
	}
	return w.next.RoundTrip(request)
}
