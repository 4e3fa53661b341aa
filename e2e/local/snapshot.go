package local

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
)

// Snapshot copies etcd's data. Its restore puts the copy back, once, as an operator does after
// a disaster: every cluster of the plane restarts, and the revision returns to that of the copy.
// Neither may run beside another call of the plane.
func (p *Plane) Snapshot() (restore func(context.Context) error, _ error) {
	copied, err := os.MkdirTemp(p.dir, "etcd-")
	if err != nil {
		return nil, err
	}
	// The files of a suspended etcd are those that a crash would leave, and it recovers from them.
	if err := p.etcd.Freeze(); err != nil {
		return nil, err
	}
	if err := errors.Join(os.CopyFS(copied, os.DirFS(p.data)), p.etcd.Thaw()); err != nil {
		return nil, fmt.Errorf("copy etcd's data: %w", err)
	}
	return func(ctx context.Context) error { return p.restore(ctx, copied) }, nil
}

func (p *Plane) restore(ctx context.Context, data string) error {
	p.mu.Lock()
	clusters := slices.Collect(maps.Values(p.clusters))
	p.mu.Unlock()
	for _, c := range clusters {
		c.Stop()
	}
	p.etcd.Kill()
	if err := os.RemoveAll(p.data); err != nil {
		return err
	}
	p.data = data
	if err := p.runEtcd(ctx); err != nil {
		return fmt.Errorf("restart etcd: %w", err)
	}
	for _, c := range clusters {
		if err := c.Restart(ctx); err != nil {
			return err
		}
	}
	return nil
}
