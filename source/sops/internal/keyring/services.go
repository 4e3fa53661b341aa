package keyring

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nave-gitops/nave/api/cloud"

	"github.com/getsops/sops/v3/keys"
	"github.com/getsops/sops/v3/logging"
)

const callTimeout = 20 * time.Second

// ErrService means that a key service was asked, and gave no key.
var ErrService = errors.New("gave no key")

// Services asks key services, with the identity of this process.
type Services struct {
	answers *memo
}

// NewServices returns Services, and silences the library's own log.
func NewServices() *Services {
	for _, logger := range logging.Loggers {
		logger.SetOutput(io.Discard)
	}
	return &Services{answers: newMemo()}
}

// A service is an entry of a sops block that can be asked for its share.
type service interface {
	DecryptContext(context.Context) ([]byte, error)
}

func (s *Services) open(ctx context.Context, key keys.MasterKey) ([]byte, error) {
	name, allowed, err := admit(key)
	if err != nil {
		return nil, fmt.Errorf("%s is not asked: %w", name, err)
	}
	// One of the SDKs ignores its context, so the wait has the deadline too.
	waiting, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	share, err := s.answers.get(waiting, key, func() ([]byte, error) {
		// Others may wait for this call, so it outlives the caller.
		return call(context.WithoutCancel(ctx), allowed)
	})
	if err != nil {
		return nil, fmt.Errorf("%s %w: %s", name, ErrService, steady(err))
	}
	return share, nil
}

func call(ctx context.Context, s service) (share []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if share, err = s.DecryptContext(ctx); err == nil && len(share) == 0 {
		err = errors.New("its answer is empty")
	}
	return share, err
}

// steady words an error the same at each attempt.
func steady(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer within " + callTimeout.String()
	}
	return cloud.Message(err)
}
