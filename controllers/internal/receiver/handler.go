package receiver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// refusalTime outlasts the search for a token, whose length would tell whether there is one.
const refusalTime = 250 * time.Millisecond

type answer struct {
	code   int
	result metrics.WebhookResult
	text   string
	// notBefore is the earliest time to give it.
	notBefore time.Time
}

func ignored(text string) answer {
	return answer{code: http.StatusOK, result: metrics.WebhookIgnored, text: text}
}

func invalid(code int, text string) answer {
	return answer{code: code, result: metrics.WebhookInvalid, text: text}
}

// ServeHTTP takes any path, so that an Ingress may put it anywhere.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A load balancer may insist on checking the port that it serves.
	if r.URL.Path == "/" && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		w.WriteHeader(http.StatusOK)
		return
	}
	from := providerOf(r.Header)
	a := s.receive(w, r, from)
	a.result.Count(from.name)
	time.Sleep(time.Until(a.notBefore))
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(a.code)
	fmt.Fprintln(w, a.text)
}

func (s *server) receive(w http.ResponseWriter, r *http.Request, from provider) answer {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return invalid(http.StatusMethodNotAllowed, "send webhooks with POST")
	}
	body, release, err := s.bodies.read(w, r)
	defer release()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		text := fmt.Sprintf("the payload is larger than %s (--max-webhook-size)",
			resource.NewQuantity(s.BodyBytes, resource.BinarySI))
		return answer{code: http.StatusRequestEntityTooLarge, result: metrics.WebhookTooLarge, text: text}
	} else if errors.Is(err, errBusy) {
		w.Header().Set("Retry-After", "5")
		return answer{code: http.StatusServiceUnavailable, result: metrics.WebhookBusy, text: err.Error()}
	} else if err != nil {
		return invalid(http.StatusBadRequest, "the payload did not arrive whole")
	}
	d, err := from.decode(r.Header, body)
	switch {
	case err != nil:
		return invalid(http.StatusBadRequest, err.Error())
	case len(d.repositories) > 0:
		return s.deliver(r.Context(), d)
	case d.isPush:
		return invalid(http.StatusBadRequest, `the payload names no repository; the generic form is {"url": "https://host/path", "ref": "refs/heads/main"}`)
	}
	return ignored("Nave is listening; this event names no repository, so its signature was not checked")
}

func (s *server) deliver(ctx context.Context, d delivery) answer {
	began := time.Now()
	sources, err := s.authenticate(ctx, d)
	if len(sources) == 0 {
		s.complaints.Do(func() {
			log.FromContext(ctx).Info("Refused a webhook", "repository", status.Text(d.repositories[0].key()), "cause", err.Error())
		})
		return answer{
			code: http.StatusUnauthorized, result: metrics.WebhookUnauthorized, notBefore: began.Add(refusalTime),
			text: "the signature or token is missing or wrong, or no GitSource with a webhookSecretRef has this repository",
		}
	}
	if !d.isPush {
		return ignored("the signature is right; only pushes cause a fetch")
	}
	fetched := 0
	for _, source := range sources {
		if d.concerns(source) {
			s.bursts.push(ctx, client.ObjectKeyFromObject(source))
			fetched++
		}
	}
	if fetched == 0 {
		return ignored("the signature is right, but no GitSource follows this ref, or those that do are suspended")
	}
	return answer{code: http.StatusAccepted, result: metrics.WebhookAccepted, text: "fetching " + status.Count(fetched, "GitSource")}
}

// authenticate returns the repository's sources whose own token the sender has
// used, or else why there are none. They must not be changed.
func (s *server) authenticate(ctx context.Context, d delivery) ([]*v1alpha1.GitSource, error) {
	candidates, err := s.sourcesOf(ctx, d.repositories)
	if err != nil {
		return nil, err
	}
	cause := errors.New("no GitSource with a webhookSecretRef has this repository")
	var sources []*v1alpha1.GitSource
	proven := map[string]bool{} // A large body is hashed once for each token.
	for key, source := range candidates {
		token, err := s.tokens.get(ctx, types.NamespacedName{
			Namespace: source.Namespace, Name: source.Spec.WebhookSecretRef.Name,
		})
		if err != nil {
			cause = fmt.Errorf("GitSource %s: %w", key, err)
			continue
		}
		if _, tried := proven[token]; !tried {
			proven[token] = d.provenBy(token)
		}
		if proven[token] {
			sources = append(sources, source)
		} else {
			cause = fmt.Errorf("the signature does not match the token of GitSource %s", key)
		}
	}
	if len(sources) == 0 {
		return nil, cause
	}
	return sources, nil
}

func (s *server) sourcesOf(
	ctx context.Context, repositories []repository,
) (map[types.NamespacedName]*v1alpha1.GitSource, error) {
	sources := map[types.NamespacedName]*v1alpha1.GitSource{}
	for _, r := range repositories {
		var list v1alpha1.GitSourceList
		if err := s.sources.List(ctx, &list, client.MatchingFields{repositoryIndex: r.key()}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		for i := range list.Items {
			sources[client.ObjectKeyFromObject(&list.Items[i])] = &list.Items[i]
		}
	}
	return sources, nil
}
