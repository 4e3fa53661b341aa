package main

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/nave-gitops/nave/e2e/bench/internal/meter"
)

// A user is some of the processes that share the cores.
type user string

const (
	bySpokes    user = "the spokes' API servers"
	byEtcd      user = "etcd"
	byHub       user = "the hub's API server"
	byContender user = "the controllers"
	byBench     user = "the benchmark, with Git, simulated spokes and the floor's requests"
)

var users = []user{bySpokes, byEtcd, byHub, byContender, byBench}

// A load is CPU time.
type load map[user]time.Duration

// deliver calls begin, and returns the time and the load until each path has been written on each spoke.
func (r *rig) deliver(ctx context.Context, spokes []spoke, paths []string, begin func() error) (took time.Duration, _ load, _ error) {
	before, err := r.load()
	if err != nil {
		return 0, nil, err
	}
	began := time.Now()
	if err := begin(); err != nil {
		return 0, nil, err
	}
	if took, err = arrival(ctx, spokes, began, paths...); err != nil {
		return 0, nil, err
	}
	after, err := r.load()
	return took, after.since(before), err
}

// load returns what has been used so far.
func (r *rig) load() (load, error) {
	own, err := meter.OwnCPU()
	if err != nil {
		return nil, err
	}
	used := load{byBench: own}
	for _, u := range slices.DeleteFunc(slices.Clone(users), func(u user) bool { return u == byBench }) {
		family, err := meter.NewFamily(func(argv []string) bool { return r.userOf(argv) == u })
		if err != nil {
			return nil, err
		}
		if used[u], err = family.CPU(); err != nil {
			return nil, err
		}
	}
	return used, nil
}

func (r *rig) userOf(argv []string) user {
	switch program := filepath.Base(argv[0]); {
	case r.contends(argv):
		return byContender
	case program == "etcd":
		return byEtcd
	case program != "kube-apiserver":
		return byBench
	case slices.Contains(argv, "--audit-log-path="+filepath.Join(r.dir, r.hub.Name(), "audit.log")):
		return byHub
	}
	return bySpokes
}

func (l load) since(before load) load {
	used := load{}
	for u := range l {
		used[u] = l[u] - before[u]
	}
	return used
}
