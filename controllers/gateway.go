package controllers

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/gateway"
	"github.com/nave-gitops/nave/controllers/internal/mailbox"
	"github.com/nave-gitops/nave/controllers/internal/shard"
)

// GatewayOptions configure the gateway for agents.
type GatewayOptions struct {
	// Address is "0" or empty for none. Advertise is the host at which other replicas reach it.
	Address, Advertise string
	CertDir            string
}

// Enabled reports whether there is a gateway.
func (o GatewayOptions) Enabled() bool { return o.Address != "" && o.Address != "0" }

func setupGateway(ctx context.Context, r *replica, opts Options, agents *mailbox.Set, store *bundles.Store) error {
	if !opts.Gateway.Enabled() {
		return nil
	}
	hub, err := r.unguardedClient()
	if err != nil {
		return err
	}
	serving := gateway.Options{
		Cache: r.GetCache(), Hub: hub, Namespace: opts.Namespace, Agents: agents, Part: store.Part, Now: time.Now,
		Leads: func(name shard.Name) bool { return name == shard.Name(opts.Shard) && r.election.Held() },
	}
	if serving.Own, err = gateway.OwnCertificate(ctx, hub, opts.Namespace); err != nil {
		return err
	}
	if dir := opts.Gateway.CertDir; dir != "" {
		watcher, err := certwatcher.New(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey))
		if err != nil {
			return fmt.Errorf("--gateway-cert-dir: %w", err)
		}
		if err := r.Add(watcher); err != nil {
			return err
		}
		serving.Public = watcher.GetCertificate
	}
	// A standby needs both before it serves, or it would take every agent for a stranger.
	for _, kind := range []client.Object{&v1alpha1.SpokeCluster{}, &coordinationv1.Lease{}} {
		if _, err := r.GetCache().GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	// Now, so that a replica never seems ready while it would refuse a connection.
	if serving.Listener, err = new(net.ListenConfig).Listen(ctx, "tcp", opts.Gateway.Address); err != nil {
		return fmt.Errorf("--gateway-bind-address: %w", err)
	}
	context.AfterFunc(ctx, func() { serving.Listener.Close() }) // In case the manager never starts the server.
	r.lease.SetGateway(advertised(opts.Gateway.Advertise, serving.Listener.Addr().(*net.TCPAddr)))
	return r.Add(gateway.New(serving))
}

// advertised returns the address at which other replicas reach a listener, or "" if that is not known.
func advertised(host string, bound *net.TCPAddr) string {
	if !bound.IP.IsUnspecified() {
		host = cmp.Or(host, bound.IP.String())
	}
	if host = cmp.Or(host, os.Getenv("POD_IP")); host == "" {
		return ""
	}
	return net.JoinHostPort(host, strconv.Itoa(bound.Port))
}
