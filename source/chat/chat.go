// Package chat sends a message to Slack, to Teams, or to a webhook as a CloudEvent.
//
// It makes one attempt and never waits: an Error says when to try again. A
// receiver's address is a credential, so no error holds more of it than the host.
package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const maxAnswerBytes = 64 << 10

// Error says why a receiver has not taken a message.
type Error struct {
	error
	// Permanent means that it will not until somebody changes something.
	Permanent bool
	// OfMessage means that it may well take others.
	OfMessage bool
	// RetryAfter is how long it wants no request.
	RetryAfter time.Duration
}

func (e *Error) Unwrap() error { return e.error }

// Client keeps connections between messages. The zero Client is ready, and safe for concurrent use.
type Client struct {
	pool httpclient.Pool
}

// A Receiver takes messages of one form.
type Receiver struct {
	form           v1alpha1.NotifierType
	client         *http.Client
	address        *url.URL
	token, channel string
	// signer is set for a webhook with a token.
	signer *standardwebhooks.Webhook
}

// Receiver makes no request. An error says what is wrong with the Secret, or is egress.ErrNotAllowed.
func (c *Client) Receiver(form v1alpha1.NotifierType, data map[string][]byte, allowed egress.Policy) (r Receiver, err error) {
	secret := httpclient.Secret(data)
	r = Receiver{form: form, token: secret.Word("token"), channel: secret.Word("channel")}
	r.address, err = url.Parse(secret.Word("address"))
	switch {
	case secret.Word("address") == "":
		return r, errors.New("the Secret has no key address")
	case err != nil || r.address.Host == "" || r.address.Scheme != "https" && r.address.Scheme != "http":
		return r, errors.New("the Secret's address is not an http:// or https:// URL")
	case strings.ContainsFunc(r.token, unicode.IsControl):
		return r, errors.New("the Secret's token holds a line break or another control character")
	}
	if err := allowed.Allow(r.address); err != nil {
		return r, err
	}
	if err := secret.CheckEncrypted(r.address, nil); err != nil {
		return r, err
	}
	if form == v1alpha1.NotifyWebhook && r.token != "" {
		if r.signer, err = signer(r.token); err != nil {
			return r, err
		}
	}
	r.client, err = c.pool.Client(httpclient.Options{
		Origin: r.address, Secret: secret, Allow: allowed.Allow, MaxBodyBytes: maxAnswerBytes,
		// Following one would turn the POST into a GET, whose success says nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	return r, err
}

// Key is the same for receivers that share a rate limit.
func (r Receiver) Key() string { return digest.Of([]string{r.address.String(), r.token, r.channel}) }

// Pace is the least time between two messages. Slack takes one a second, and Teams sixty in half a minute.
func (r Receiver) Pace() time.Duration {
	if r.form == v1alpha1.NotifyWebhook {
		return 250 * time.Millisecond
	}
	return time.Second
}

// Send returns nil, or an *Error.
func (r Receiver) Send(ctx context.Context, m Message) error {
	request, err := r.request(ctx, m)
	if err == nil {
		err = r.do(request)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return &Error{error: fmt.Errorf("%s did not answer in time", r.address.Host)}
	}
	failure := &Error{error: err, Permanent: !httpclient.IsTemporary(err), RetryAfter: httpclient.RetryAfter(err)}
	if answer, ok := errors.AsType[*httpclient.StatusError](err); ok {
		failure.OfMessage = slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, answer.Code)
	}
	return failure
}

func (r Receiver) request(ctx context.Context, m Message) (*http.Request, error) {
	var body []byte
	var err error
	contentType := "application/json; charset=utf-8"
	switch r.form {
	case v1alpha1.NotifySlack:
		body, err = json.Marshal(slackBody(m, r.channel))
	case v1alpha1.NotifyTeams:
		body, err = json.Marshal(teamsBody(m))
	default:
		body, err = json.Marshal(cloudEventOf(m))
		contentType = "application/cloudevents+json; charset=utf-8"
	}
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, httpclient.Cause(err)
	}
	request.Header = http.Header{"Content-Type": {contentType}, "User-Agent": {"nave"}}
	if r.signer != nil {
		return request, sign(request.Header, r.signer, m.ID, body)
	} else if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	return request, nil
}

func (r Receiver) do(request *http.Request) error {
	response, err := r.client.Do(request)
	if err != nil {
		return fmt.Errorf("%s: %w", r.address.Host, httpclient.Cause(err))
	}
	defer response.Body.Close()
	var refusal error
	if r.form == v1alpha1.NotifySlack {
		refusal = slackRefusal(response.Body)
	}
	switch taken := response.StatusCode/100 == 2; {
	case taken && refusal != nil:
		return fmt.Errorf("%s: %w", r.address.Host, refusal)
	case taken:
		return nil
	case refusal != nil:
		return fmt.Errorf("%w: %s", httpclient.NewStatusError(response), refusal.Error())
	}
	return httpclient.NewStatusError(response)
}
