// Package link is an agent's end of package agentproto. It retries nothing but a request that was refused for the clock.
package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"k8s.io/client-go/util/connrotation"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

const (
	// pollSlack is how long an answer may be overdue before the connection counts as stalled.
	pollSlack = 7 * time.Second
	// transferTimeout leaves a slow link time for a part of a Bundle.
	transferTimeout = 2 * time.Minute
	// maxAnswerBytes bounds the orders of thousands of Syncs.
	maxAnswerBytes = 256 << 20
)

// A Link is safe for concurrent use.
type Link struct {
	settings agentproto.Settings
	keys     *agentproto.Keys
	clock    *Clock
	http     *http.Client
	dialer   *connrotation.Dialer
}

// New takes Settings that are valid. It makes no request.
func New(settings agentproto.Settings, keys *agentproto.Keys, clock *Clock) *Link {
	dialer := connrotation.NewDialer((&net.Dialer{Timeout: 10 * time.Second}).DialContext)
	return &Link{settings: settings, keys: keys, clock: clock, dialer: dialer, http: &http.Client{
		Transport: newTransport(settings, dialer.DialContext),
		// A redirect would take the token to wherever a captive portal says.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close ends the connections, and the requests on them. Later requests open new ones.
func (l *Link) Close() { l.dialer.CloseAll() }

// Keys returns those that it signs with.
func (l *Link) Keys() *agentproto.Keys { return l.keys }

// Join has the hub accept the keys, in return for the join token.
func (l *Link) Join(ctx context.Context) error {
	return post(ctx, l, agentproto.JoinPath, agentproto.Join{Cluster: l.settings.Cluster, Token: l.settings.Token, Keys: l.keys.Public()})
}

// Poll returns the orders once their tag differs from the known one, or nil if it has not for a while.
func (l *Link) Poll(ctx context.Context, beat agentproto.Heartbeat, known string) (_ *agentproto.Orders, tag string, _ error) {
	answer, err := l.send(ctx, request{
		method: http.MethodGet, path: agentproto.OrdersPath + "?" + beat.Query().Encode(), known: known, patience: agentproto.PollHold + pollSlack,
	})
	if _, answered := errors.AsType[*RefusalError](err); err != nil && !answered && ctx.Err() == nil {
		l.Close() // HTTP/2 would put the next poll on the same dead connection.
	}
	if err != nil || answer.code == http.StatusNotModified {
		return nil, known, err
	}
	orders := &agentproto.Orders{}
	// An answer without the list must not pass for an empty one.
	if err := json.Unmarshal(answer.body, orders); err != nil || orders.Entries == nil {
		return nil, known, errors.New("the gateway's answer is malformed")
	}
	return orders, answer.tag, nil
}

// Report sends reports.
func (l *Link) Report(ctx context.Context, reports agentproto.Reports) error {
	return post(ctx, l, agentproto.ReportsPath, reports)
}

// Part fetches a part of a Bundle.
func (l *Link) Part(ctx context.Context, namespace, bundle string, index int) (part v1alpha1.BundleSpec, _ error) {
	path := fmt.Sprintf("%s%s/%s/%d", agentproto.BundlesPath, url.PathEscape(namespace), url.PathEscape(bundle), index)
	answer, err := l.send(ctx, request{method: http.MethodGet, path: path})
	if err == nil {
		err = json.Unmarshal(answer.body, &part)
	}
	return part, err
}

// Question fetches one.
func (l *Link) Question(ctx context.Context, id string) ([]byte, error) {
	answer, err := l.send(ctx, request{method: http.MethodGet, path: agentproto.InquiriesPath + url.PathEscape(id)})
	return answer.body, err
}

// Answer sends one. An empty one says that there will be no other.
func (l *Link) Answer(ctx context.Context, id string, answer []byte) error {
	_, err := l.send(ctx, request{method: http.MethodPost, path: agentproto.InquiriesPath + url.PathEscape(id), body: answer})
	return err
}

func post[T agentproto.Join | agentproto.Reports](ctx context.Context, l *Link, path string, message T) error {
	body, err := json.Marshal(message)
	if err == nil {
		_, err = l.send(ctx, request{method: http.MethodPost, path: path, body: body})
	}
	return err
}
