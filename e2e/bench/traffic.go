package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nave-gitops/nave/e2e/internal/provider"
)

const (
	// Times come from the servers' logs, so a slow poll adds nothing to them.
	pollPeriod = 250 * time.Millisecond
	patience   = 10 * time.Minute
)

// traffic counts a contender's requests.
type traffic struct {
	// toSpokes includes probes and spokeWrites.
	toSpokes, probes, spokeWrites int
	// hubWrites includes statusWrites, which are those to the status of a Sync.
	hubWrites, statusWrites int
}

func (r *rig) trafficSince(began time.Time) (t traffic, _ error) {
	for _, s := range r.spokes {
		requests, err := requestsSince(s, began)
		if err != nil {
			return t, err
		}
		t.toSpokes += len(requests)
		t.probes += count(requests, isProbe)
		t.spokeWrites += count(requests, isWrite)
	}
	requests, err := requestsSince(r.hub, began)
	// A shard renews its Lease whatever happens.
	t.hubWrites = count(requests, func(r provider.Request) bool { return isWrite(r) && r.Resource != "leases" })
	t.statusWrites = count(requests, func(r provider.Request) bool { return isWrite(r) && r.Resource == "syncs" && r.Subresource == "status" })
	return t, err
}

func count(requests []provider.Request, match func(provider.Request) bool) (n int) {
	for _, r := range requests {
		if match(r) {
			n++
		}
	}
	return n
}

func isProbe(r provider.Request) bool {
	return r.Verb == "get" && (r.Path == "/api/v1/namespaces/kube-system" || r.Path == "/version")
}

func isWrite(r provider.Request) bool {
	return !r.DryRun && slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// arrival waits until each path has been written on each spoke since began, and
// returns how long that took.
func arrival(ctx context.Context, spokes []spoke, began time.Time, paths ...string) (took time.Duration, _ error) {
	for _, s := range spokes {
		var last time.Time
		err := await(ctx, "the objects on "+s.Name(), func(context.Context) (whole bool, _ error) {
			requests, err := requestsSince(s, began)
			last, whole = written(requests, paths)
			return whole, err
		})
		if err != nil {
			return 0, err
		}
		took = max(took, last.Sub(began))
	}
	return took, nil
}

// written returns when the last of paths had its first write, if all have had one.
func written(requests []provider.Request, paths []string) (last time.Time, whole bool) {
	if len(requests) < len(paths) {
		return last, false
	}
	missing := sets.New(paths...)
	for _, r := range requests {
		if r.Verb == "create" {
			r.Path += "/" + r.Name
		}
		if isWrite(r) && r.Code < http.StatusMultipleChoices && missing.Has(r.Path) {
			if missing.Delete(r.Path); r.Answered.After(last) {
				last = r.Answered
			}
		}
	}
	return last, missing.Len() == 0
}

func await(ctx context.Context, what string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, pollPeriod, patience, true, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
