// Package extension calls the operator's gRPC server about releases and waves.
// It remembers answers and failures alike, so that the many rounds of a Sync
// cause one call, and trusts nothing that the server sends.
package extension

import (
	"cmp"
	"context"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/keepalive"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	pb "github.com/nave-gitops/nave/api/extension/v1alpha1"
	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
)

const (
	minBackoff = 2 * time.Second
	maxBackoff = time.Minute
	// maxRetries is how many of the planner's workers may wait for a server that
	// has failed their Sync before.
	maxRetries       = 8
	maxResponseBytes = 1 << 20
)

// Client is safe for concurrent use, but not for one Sync.
type Client struct {
	conn                    *grpc.ClientConn
	server                  pb.ExtensionServiceClient
	timeout                 time.Duration
	afterRender, beforeWave hook
	retries                 limiter.Limiter[limiter.All]
	now                     func() time.Time

	mu    sync.Mutex
	syncs map[types.NamespacedName]*syncAnswers
}

type hook struct {
	name   metrics.Hook
	flag   string
	policy Policy
}

// syncAnswers are the cached answers about one Sync.
type syncAnswers struct {
	// review is about the proposal whose digest is reviewed.
	reviewed string
	review   answer
	// waves are those of release.
	release types.UID
	waves   map[string]answer
}

// answer is the outcome of a call.
type answer struct {
	ruling  metrics.Ruling
	message string
	// until, if set, is when to call again.
	until time.Time
	// pause is the backoff that a run of failures has come to.
	pause time.Duration
}

func (a answer) valid(now time.Time) bool {
	return a.ruling != "" && (a.until.IsZero() || a.until.After(now))
}

// New returns a Client, which connects when it is first needed.
func New(opts Options) (*Client, error) {
	address, transport, err := opts.endpoint()
	if err != nil {
		return nil, err
	}
	// With passthrough, each attempt to connect looks the name up afresh.
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponseBytes)),
		// Calls fail at once between attempts, which by default come two minutes apart.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{
				BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: minBackoff,
			},
			MinConnectTimeout: opts.Timeout,
		}),
		// This drops a connection to a host that has vanished. Servers resent pings that come more often.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 5 * time.Minute, Timeout: 20 * time.Second}))
	if err != nil {
		return nil, err
	}
	return &Client{
		conn: conn, server: pb.NewExtensionServiceClient(conn), timeout: opts.Timeout,
		afterRender: hook{metrics.AfterRender, "--extension-after-render", opts.AfterRender},
		beforeWave:  hook{metrics.BeforeWave, "--extension-before-wave", opts.BeforeWave},
		retries:     limiter.Limiter[limiter.All]{Total: maxRetries}, now: time.Now, syncs: map[types.NamespacedName]*syncAnswers{},
	}, nil
}

// Close ends the connection.
func (c *Client) Close() error { return c.conn.Close() }

// Forget drops the cached answers about a Sync.
func (c *Client) Forget(sync types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.syncs, sync)
}

func (c *Client) answersOf(sync *v1alpha1.Sync) *syncAnswers {
	key := types.NamespacedName{Namespace: sync.Namespace, Name: sync.Name}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.syncs[key] == nil {
		c.syncs[key] = &syncAnswers{}
	}
	return c.syncs[key]
}

// invoke makes a call under a hook's policy. Last is the answer that has
// expired, if any. Waived names a failure that the policy has let pass.
func (c *Client) invoke(
	ctx context.Context, h hook, last answer, call func(context.Context) (answer, error),
) (_ answer, waived string) {
	if last.ruling == metrics.CallError {
		release, ok := c.retries.TryAcquire(limiter.All{})
		if !ok {
			return c.backOff(last, last.message), ""
		}
		defer release()
	}
	callCtx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	a, err := call(callCtx)
	if err == nil {
		h.name.Count(a.ruling)
		return a, ""
	}
	if ctx.Err() != nil || c.conn.GetState() == connectivity.Shutdown {
		// The server is not to blame, so an open policy must not let this pass.
		return c.backOff(last, "Nave is shutting down"), ""
	}
	h.name.Count(metrics.CallError)
	log.FromContext(ctx).Info("The extension has failed",
		"hook", h.name, "policy", h.policy, "cause", status.Text(err.Error()))
	cause := string(h.name) + " failed: " + c.explain(h, err)
	if h.policy == Open {
		return answer{ruling: metrics.CallAllow}, cause
	}
	return c.backOff(last, cause), ""
}

func (c *Client) backOff(last answer, message string) answer {
	pause := min(max(2*last.pause, minBackoff), maxBackoff)
	return answer{
		ruling: metrics.CallError, message: message, pause: pause, until: c.now().Add(wait.Jitter(pause, 0.2)),
	}
}

// clipMessage makes a server's message fit for a status.
func clipMessage(message string, limit int) string {
	return cmp.Or(status.Clip(message, limit), "it gave no reason")
}

func syncMessage(sync *v1alpha1.Sync) *pb.Sync {
	return &pb.Sync{Namespace: sync.Namespace, Name: sync.Name, Uid: string(sync.UID), Labels: sync.Labels}
}

func commitMessage(commit plan.Commit) *pb.Commit {
	return &pb.Commit{Revision: commit.Revision, Subject: commit.Subject}
}

func clusterMessage(cluster *v1alpha1.SpokeCluster) *pb.Cluster {
	return &pb.Cluster{Name: cluster.Name, Labels: cluster.Labels}
}
