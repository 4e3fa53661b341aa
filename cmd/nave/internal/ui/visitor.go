package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/signin"
)

// A visitor is whom pages are made for.
type visitor struct {
	// Person is zero unless somebody has signed in.
	signin.Person
	// hub has the visitor's rights.
	hub *hub.Client
	// rights is nil if the snapshot was read with those.
	rights *rights
	// prefix comes before every path.
	prefix string
}

// addPrefix puts the prefix into each absolute path that a page links to, loads or posts to. It works on
// finished HTML, so that no template can forget it. Foreign text cannot match, as its quotes are escaped.
func (v *visitor) addPrefix(html string) string {
	if v.prefix == "" {
		return html
	}
	return strings.NewReplacer(` href="/`, ` href="`+v.prefix+"/", ` src="/`, ` src="`+v.prefix+"/", ` action="/`, ` action="`+v.prefix+"/").Replace(html)
}

const (
	// rightsLife is how long the hub's word counts, and so how long a revoked right lasts.
	rightsLife = 10 * time.Second
	// reviewTimeout is for all the reviews of one page.
	reviewTimeout   = 10 * time.Second
	parallelReviews = 16
)

// rights knows what one person may list. It is safe for concurrent use.
type rights struct {
	may func(context.Context, hub.Right) (bool, error)

	mu sync.Mutex
	// sight is the hub's word on the namespaces, as of asked.
	sight      sight
	namespaces []string
	asked      time.Time
}

func newRights(may func(context.Context, hub.Right) (bool, error)) *rights { return &rights{may: may} }

// A sight is the rights to list that somebody has, in order.
type sight []hub.Right

func toList(resource, namespace string) hub.Right {
	return hub.Right{Verb: "list", Resource: resource, Namespace: namespace}
}

// key is the same for all who see the same.
func (s sight) key() string { return fmt.Sprint([]hub.Right(s)) }

func (s sight) restrict(snapshot *fleet.Snapshot) *fleet.Snapshot {
	has := map[hub.Right]bool{}
	for _, right := range s {
		has[right] = true
	}
	return snapshot.Restrict(func(resource, namespace string) bool {
		return has[toList(resource, metav1.NamespaceAll)] || has[toList(resource, namespace)]
	})
}

func (s sight) hasSyncs() bool {
	return slices.ContainsFunc(s, func(right hub.Right) bool { return right.Resource == "syncs" })
}

// sightOf returns what the person may list of some namespaces. While the hub is lost, nothing new can be read
// either, so its last word stands.
func (r *rights) sightOf(ctx context.Context, namespaces []string, hubLost bool) (sight, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Equal(namespaces, r.namespaces) && !r.asked.IsZero() && (hubLost || time.Since(r.asked) < rightsLife) {
		return r.sight, nil
	}
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	s, err := r.review(ctx, namespaces)
	if err == nil {
		r.sight, r.namespaces, r.asked = s, namespaces, time.Now()
	}
	return s, err
}

// review asks about the whole hub first, then where the person may list Syncs, and about other resources only there.
func (r *rights) review(ctx context.Context, namespaces []string) (sight, error) {
	wanted := []hub.Right{toList("spokeclusters", metav1.NamespaceAll)}
	for _, resource := range fleet.NamespacedResources {
		wanted = append(wanted, toList(resource, metav1.NamespaceAll))
	}
	everywhere, err := r.granted(ctx, wanted)
	if err != nil {
		return nil, err
	}
	var syncs sight
	for _, namespace := range namespaces {
		syncs = append(syncs, toList("syncs", namespace))
	}
	if !everywhere.hasSyncs() {
		if syncs, err = r.granted(ctx, syncs); err != nil {
			return nil, err
		}
	}
	wanted = nil
	for _, right := range syncs {
		for _, resource := range fleet.NamespacedResources {
			if resource != "syncs" && !slices.Contains(everywhere, toList(resource, metav1.NamespaceAll)) {
				wanted = append(wanted, toList(resource, right.Namespace))
			}
		}
	}
	others, err := r.granted(ctx, wanted)
	return slices.Concat(everywhere, syncs, others), err
}

func (r *rights) granted(ctx context.Context, wanted []hub.Right) (s sight, _ error) {
	allowed := make([]bool, len(wanted))
	reviews, ctx := errgroup.WithContext(ctx)
	reviews.SetLimit(parallelReviews)
	for i, right := range wanted {
		reviews.Go(func() (err error) {
			allowed[i], err = r.may(ctx, right)
			return err
		})
	}
	if err := reviews.Wait(); err != nil {
		return nil, err
	}
	for i, right := range wanted {
		if allowed[i] {
			s = append(s, right)
		}
	}
	return s, nil
}
