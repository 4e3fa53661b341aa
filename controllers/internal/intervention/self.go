package intervention

import (
	"context"
	"fmt"
	"sync/atomic"

	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Self knows as whom the controller writes Interventions. It is safe for concurrent use.
type Self struct {
	Hub  client.Writer
	name atomic.Pointer[string]
}

// Name returns the controller's user name. It asks the hub once.
func (s *Self) Name(ctx context.Context) (string, error) {
	if name := s.name.Load(); name != nil {
		return *name, nil
	}
	var review authenticationv1.SelfSubjectReview
	if err := s.Hub.Create(ctx, &review); err != nil {
		return "", fmt.Errorf("asking the hub for the controller's user name: %w", err)
	}
	s.name.Store(&review.Status.UserInfo.Username)
	return review.Status.UserInfo.Username, nil
}
