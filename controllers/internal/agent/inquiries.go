package agent

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/trial"
	"github.com/nave-gitops/nave/controllers/link"
)

// maxInquiries is how many questions are answered at a time.
const maxInquiries = 4

// inquiries answers the questions of live previews and of the console. It is safe for concurrent use.
type inquiries struct {
	config  *rest.Config
	renders *renders.Runner

	mu sync.Mutex
	// begun holds the IDs of those in the last orders.
	begun   sets.Set[string]
	running limiter.Limiter[string]
}

// answerAll takes the IDs of all that wait, and returns at once.
func (q *inquiries) answerAll(ctx context.Context, l *link.Link, cluster string, ids []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, id := range ids {
		if q.begun.Has(id) {
			continue
		}
		go func() {
			if err := q.answer(ctx, l, cluster, id); err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Cannot answer a question of the hub")
				_ = l.Answer(ctx, id, nil) // Without it, the asker's wait runs out.
			}
		}()
	}
	q.begun = sets.New(ids...)
}

func (q *inquiries) answer(ctx context.Context, l *link.Link, cluster, id string) error {
	release, err := q.running.Acquire(ctx, cluster)
	if err != nil {
		return err
	}
	defer release()
	question, err := l.Question(ctx, id)
	if err != nil {
		return err
	}
	answer, err := trial.Serve(ctx, question, cluster, q.config, q.renders)
	if err != nil {
		return err
	}
	return l.Answer(ctx, id, answer)
}
