// Package local runs Kubernetes clusters for tests and the demo, with no
// container engine: real etcd, kube-apiserver and kube-controller-manager as
// child processes, and a stand-in for the kubelet.
//
// Servers listen on loopback alone, and no Pod or Node has an address for them
// to dial. No child outlives this process. All methods are safe for concurrent
// use. A context bounds the call that takes it, never the life of a server.
package local

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	startTimeout = 3 * time.Minute
	probeTimeout = 10 * time.Second
	probePeriod  = 100 * time.Millisecond
)

// A memoryLimit is a server's GOMEMLIMIT. A server whose heap comes near it does little but collect garbage.
type memoryLimit string

const (
	usualMemory memoryLimit = "1536MiB"
	largeMemory memoryLimit = "6GiB"
)

// Plane is one etcd and the clusters that keep their data in it.
type Plane struct {
	dir, binaries string

	etcd         *Process
	data         string
	client, peer port
	// starting bounds the API servers that start at once. One that is starved
	// of CPU misses its own deadlines and exits.
	starting chan struct{}

	closeOnce sync.Once
	mu        sync.Mutex
	clusters  map[string]*Cluster // Nil once closed.
}

// Start starts an empty etcd, after building the binaries if need be. Logs and
// kubeconfigs go into dir, which is created if absent, and outlast Close.
func Start(ctx context.Context, dir string) (_ *Plane, err error) {
	p := &Plane{starting: make(chan struct{}, max(2, runtime.GOMAXPROCS(0))), clusters: map[string]*Cluster{}}
	if p.binaries, err = Binaries(ctx, os.Stderr); err != nil {
		return nil, err
	}
	if p.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := p.startEtcd(ctx); err != nil {
		p.Close()
		return nil, fmt.Errorf("start etcd: %w", err)
	}
	return p, nil
}

func (p *Plane) startEtcd(ctx context.Context) (err error) {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	if p.data, err = os.MkdirTemp(p.dir, "etcd-"); err != nil {
		return err
	}
	if p.client, err = reservePort(ctx); err != nil {
		return err
	}
	if p.peer, err = reservePort(ctx); err != nil {
		return err
	}
	return p.runEtcd(ctx)
}

func (p *Plane) runEtcd(ctx context.Context) (err error) {
	peerURL := "http://" + p.peer.address()
	p.etcd, err = p.run(p.dir, "etcd", usualMemory,
		"--data-dir="+p.data,
		"--listen-client-urls="+p.etcdURL(),
		"--advertise-client-urls="+p.etcdURL(),
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync",
		"--log-level=error",
	)
	if err != nil {
		return err
	}
	return awaitReady(ctx, p.etcd, func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.etcdURL()+"/health", nil)
		if err != nil {
			return err
		}
		req.Close = true
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("/health: %s", resp.Status)
		}
		return nil
	})
}

// Close ends every cluster and etcd, waits for them and deletes their data.
func (p *Plane) Close() {
	p.closeOnce.Do(func() {
		p.mu.Lock()
		clusters := slices.Collect(maps.Values(p.clusters))
		p.clusters = nil
		p.mu.Unlock()
		for _, c := range clusters {
			c.Close()
		}
		if p.etcd != nil {
			p.etcd.Kill()
		}
		p.client.release()
		p.peer.release()
		_ = os.RemoveAll(p.data) // What remains goes with dir, which is the caller's.
	})
}

func (p *Plane) add(c *Cluster) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clusters == nil {
		return errors.New("the plane is closed")
	}
	if p.clusters[c.name] != nil {
		return errors.New("the name is in use")
	}
	p.clusters[c.name] = c
	return nil
}

func (p *Plane) remove(c *Cluster) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.clusters, c.name)
}

func (p *Plane) etcdURL() string { return "http://" + p.client.address() }

func (p *Plane) run(logDir, role string, memory memoryLimit, args ...string) (*Process, error) {
	// The servers share a few cores with what they test, and memory is the cheaper of the two.
	env := []string{"GOGC=400", "GOMEMLIMIT=" + string(memory)}
	return StartProcess(filepath.Join(p.binaries, role), args, env, filepath.Join(logDir, role+".log"))
}

// awaitReady calls probe until it passes, and gives up if the server exits.
func awaitReady(ctx context.Context, server *Process, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
		err := probe(probeCtx)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(probePeriod):
		case <-server.Done():
			return fmt.Errorf("%s ended before it was ready (%s)\n%s", server.name(), server.cmd.ProcessState, server.Tail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w; last probe: %w\n%s", server.name(), ctx.Err(), err, server.Tail())
		}
	}
}
