package renders

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/limiter"
)

// slots bound the renders that run at once. No Sync can take them all, nor can
// all tenants together, and a tenant has one at a time.
type slots struct {
	// own is Nave's namespace. Syncs in any other are tenants'.
	own     string
	syncs   limiter.Limiter[types.NamespacedName]
	tenants limiter.Limiter[string]
}

func newSlots(own string, cores int) *slots {
	most := max(2, cores)
	return &slots{
		own:     own,
		syncs:   limiter.Limiter[types.NamespacedName]{Total: most + 1, PerKey: most},
		tenants: limiter.Limiter[string]{Total: most, PerKey: 1},
	}
}

// acquire waits for a slot for a Sync.
func (s *slots) acquire(ctx context.Context, sync types.NamespacedName) (release func(), _ error) {
	if sync.Namespace == s.own {
		return s.syncs.Acquire(ctx, sync)
	}
	releaseTenant, err := s.tenants.Acquire(ctx, sync.Namespace)
	if err != nil {
		return nil, err
	}
	releaseSync, err := s.syncs.Acquire(ctx, sync)
	if err != nil {
		releaseTenant()
		return nil, err
	}
	return func() {
		releaseSync()
		releaseTenant()
	}, nil
}
