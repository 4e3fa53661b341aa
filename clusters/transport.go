package clusters

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/transport"

	"github.com/nave-gitops/nave/api/retryafter"
)

const (
	// A wait of a second is routine, for a new CRD say, and client-go sits it out
	// for that request. A server asks for more only while it is in trouble.
	shortestPause = 2 * time.Second
	longestPause  = 10 * time.Minute
)

var errThrottled = errors.New("the cluster is throttling requests (429 Too Many Requests)")

// bearer sends the newest token, so that a renewal costs no session.
type bearer struct {
	token *atomic.Pointer[string]
	next  http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = utilnet.CloneRequest(request)
	request.Header.Set("Authorization", "Bearer "+*b.token.Load())
	return b.next.RoundTrip(request)
}

// throttle leaves a cluster alone for as long as it has asked. Meanwhile requests
// fail at once, so that no worker sleeps.
type throttle struct {
	next http.RoundTripper

	mu sync.Mutex
	// until holds the end of each pause, or else the time of the last refusal.
	until map[scope]time.Time
}

// scope is what a pause holds for. A server limits each user apart, and refuses
// to list a kind whose cache is broken while it serves all others.
type scope struct {
	user, listed string
}

func scopeOf(request *http.Request) scope {
	s := scope{user: request.Header.Get(transport.ImpersonateUserHeader)}
	if request.URL.Query().Has("labelSelector") {
		s.listed = request.URL.Path
	}
	return s
}

func (t *throttle) RoundTrip(request *http.Request) (*http.Response, error) {
	own := scopeOf(request)
	if left := max(time.Until(t.end(own)), time.Until(t.end(scope{user: own.user}))); left > 0 {
		if request.Body != nil {
			request.Body.Close()
		}
		return refuse(request, left)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusTooManyRequests {
		return response, err
	}
	pause := retryafter.In(response.Header, longestPause)
	if pause < shortestPause {
		t.note(own, 0)
		return response, nil
	}
	response.Body.Close()
	t.note(own, pause)
	return refuse(request, pause)
}

func (t *throttle) end(s scope) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.until[s]
}

func (t *throttle) note(s scope, pause time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.until, func(_ scope, end time.Time) bool { return time.Since(end) > probeTimeout })
	if until := time.Now().Add(pause); until.After(t.until[s]) {
		t.until[s] = until
	}
}

// activeSince reports whether the cluster's own credentials have been refused, or paused, since then.
func (t *throttle) activeSince(then time.Time) bool { return t.end(scope{}).After(then) }

// refuse puts the wait in the body. In a header, client-go would sleep through it.
func refuse(request *http.Request, wait time.Duration) (*http.Response, error) {
	status := apierrors.NewTooManyRequests(errThrottled.Error(), int(math.Ceil(wait.Seconds()))).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	body, err := json.Marshal(status)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		Request: request, StatusCode: http.StatusTooManyRequests,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body)),
	}, nil
}
