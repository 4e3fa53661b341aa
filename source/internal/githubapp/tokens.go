package githubapp

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const (
	maxApps = 1024
	// issueTimeout leaves a caller time to use the old token if GitHub hangs.
	issueTimeout = 15 * time.Second
	// margin is how long a token must still last to be handed out, and the
	// pause after a failed renewal.
	margin = time.Minute
)

// Tokens caches installation tokens by the content of their credentials. The
// zero value is ready, and safe for concurrent use.
type Tokens struct {
	pool httpclient.Pool
	now  func() time.Time // nil means time.Now

	mu   sync.Mutex
	apps *lru.Cache // from cacheKey to *entry
}

// An entry holds one App's token.
type entry struct {
	// lock is held during a renewal, so that many callers make one request.
	lock             limiter.Limiter[limiter.All]
	token            string
	renewAt, expires time.Time
}

// Get returns a token for app. It renews a token halfway through its life, and
// goes on with the old one while GitHub is unavailable.
func (t *Tokens) Get(ctx context.Context, app *App) (string, error) {
	return t.Replace(ctx, app, "")
}

// Replace is Get after a server has refused a token: it does not return that
// one from the cache. Many callers with the same refused token share one new one.
func (t *Tokens) Replace(ctx context.Context, app *App, refused string) (string, error) {
	e := t.entry(app)
	release, err := e.lock.Acquire(ctx, limiter.All{})
	if err != nil {
		return "", httpclient.Cause(err)
	}
	defer release()
	if e.token == refused {
		e.token = ""
	}
	if e.token != "" && t.time().Before(e.renewAt) {
		return e.token, nil
	}
	if err := t.renew(ctx, app, e); err != nil {
		now := t.time()
		if e.token == "" || errors.Is(err, ErrRefused) || e.expires.Sub(now) < 2*margin {
			e.token = ""
			return "", err
		}
		e.renewAt = now.Add(margin)
	}
	return e.token, nil
}

func (t *Tokens) renew(ctx context.Context, app *App, e *entry) error {
	ctx, cancel := context.WithTimeout(ctx, issueTimeout)
	defer cancel()
	issued, err := app.issue(ctx, &t.pool)
	if err != nil {
		return err
	}
	now := t.time()
	e.token, e.expires = issued.GetToken(), issued.GetExpiresAt().Time
	e.renewAt = now.Add(e.expires.Sub(now) / 2)
	return nil
}

func (t *Tokens) entry(app *App) *entry {
	key := app.cacheKey()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.apps == nil {
		t.apps = lru.New(maxApps)
	}
	if e, ok := t.apps.Get(key); ok {
		return e.(*entry)
	}
	e := &entry{lock: limiter.Limiter[limiter.All]{Total: 1}}
	t.apps.Add(key, e)
	return e
}

func (t *Tokens) time() time.Time {
	if t.now != nil {
		return t.now()
	}
	return time.Now()
}
