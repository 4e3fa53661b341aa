package link

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/retryafter"
)

// longestPause keeps a proxy's wrong Retry-After from cutting an agent off.
const longestPause = 4 * time.Minute

// A RefusalError is an answer that is no success, from the gateway or from a proxy before it.
type RefusalError struct {
	Code int
	// ByProxy says that the gateway has not given it. Only the gateway sets Cause.
	ByProxy    bool
	Cause      agentproto.Cause
	Message    string
	RetryAfter time.Duration
}

func (r *RefusalError) Error() string { return r.Message }

// IsNotAccepted reports whether the hub itself has said that it does not accept the agent.
func IsNotAccepted(err error) bool {
	refusal, ok := errors.AsType[*RefusalError](err)
	return ok && refusal.Cause == agentproto.NotAccepted
}

type request struct {
	method, path, known string
	body                []byte
	// patience, if set, is how long the answer may take to begin.
	patience time.Duration
}

type response struct {
	code int
	tag  string
	body []byte
}

var errStalled = errors.New("the gateway has not answered in time")

func (l *Link) send(ctx context.Context, r request) (response, error) {
	answer, err := l.attempt(ctx, r)
	if refusal, ok := errors.AsType[*RefusalError](err); ok && refusal.Cause == agentproto.WrongTime {
		return l.attempt(ctx, r) // That answer has set the clock.
	}
	return answer, err
}

func (l *Link) attempt(ctx context.Context, r request) (response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(cmp.Or(r.patience, transferTimeout), func() { cancel(errStalled) })
	defer stalled.Stop()

	out, err := http.NewRequestWithContext(ctx, r.method, strings.TrimRight(l.settings.Gateway, "/")+r.path, bytes.NewReader(r.body))
	if err != nil {
		return response{}, err
	}
	token, err := l.keys.Token(l.settings.Cluster, l.clock.Hub())
	if err != nil {
		return response{}, err
	}
	out.Header.Set("Authorization", "Bearer "+token)
	out.Header.Set("User-Agent", "nave-agent")
	if r.known != "" {
		out.Header.Set("If-None-Match", r.known)
	}
	in, err := l.http.Do(out)
	if err != nil {
		return response{}, unanswered(ctx, err)
	}
	defer in.Body.Close()
	stalled.Reset(transferTimeout)
	return l.read(ctx, in)
}

func (l *Link) read(ctx context.Context, in *http.Response) (response, error) {
	hubTime, notGateway := time.Parse(time.RFC3339Nano, in.Header.Get(agentproto.TimeHeader))
	refusal := &RefusalError{Code: in.StatusCode, RetryAfter: retryafter.In(in.Header, longestPause)}
	if notGateway != nil {
		refusal.ByProxy = true
		refusal.Message = fmt.Sprintf("something other than the gateway has answered, with %d %s", in.StatusCode, http.StatusText(in.StatusCode))
		return response{}, refusal
	}
	l.clock.set(hubTime)
	body, err := io.ReadAll(io.LimitReader(in.Body, maxAnswerBytes))
	if err != nil {
		return response{}, unanswered(ctx, err)
	}
	if in.StatusCode < http.StatusMultipleChoices || in.StatusCode == http.StatusNotModified {
		return response{in.StatusCode, in.Header.Get("ETag"), body}, nil
	}
	said := agentproto.Error{Message: in.Status}
	_ = json.Unmarshal(body, &said) // The status says enough without it.
	refusal.Cause, refusal.Message = said.Cause, said.Message
	return response{}, refusal
}

// unanswered words a failure the same each time, without the query and the local port.
func unanswered(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if e, ok := errors.AsType[*net.OpError](err); ok && e.Source != nil {
		err = e.Err
	} else if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return fmt.Errorf("the gateway cannot be reached: %w", err)
}
