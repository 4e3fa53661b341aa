package main

import (
	"context"
	"log"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// floorParallelism is as many requests as Nave may have in flight to one spoke.
const floorParallelism = 128

// floor makes bare applies of a layout's objects, which no controller can beat.
func (b *bench) floor(ctx context.Context, l layout) (s cost, _ error) {
	r, err := b.newRig(ctx, "floor", l)
	if err != nil {
		return s, err
	}
	defer r.close()
	var namespaces, others []object
	for _, a := range l.apps {
		namespaces = append(namespaces, a.object(0))
		for i := 1; i < a.objects; i++ {
			others = append(others, a.object(i))
		}
	}
	clients := make([]rest.Interface, len(r.spokes))
	for i, spoke := range r.spokes {
		if clients[i], err = connect(ctx, spoke); err != nil {
			return s, err
		}
	}
	if err := pause(ctx, calm); err != nil {
		return s, err
	}
	s.took, s.load, err = r.deliver(ctx, r.spokes, pathsOf(r.apps), func() error {
		var spokes errgroup.Group
		for _, client := range clients {
			spokes.Go(func() error { return applyBare(ctx, client, namespaces, others) })
		}
		return spokes.Wait()
	})
	s.toSpokes = len(r.spokes) * len(pathsOf(r.apps))
	log.Printf("  bare applies: %s", span(s.took))
	return s, err
}

// connect comes before the clock starts, as Nave's first probe does.
func connect(ctx context.Context, s spoke) (rest.Interface, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(s.Kubeconfig())
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	_, err = server.ServerVersionWithContext(ctx)
	return server.RESTClient(), err
}

func applyBare(ctx context.Context, client rest.Interface, stages ...[]object) error {
	for _, stage := range stages {
		var applies errgroup.Group
		applies.SetLimit(floorParallelism)
		for _, o := range stage {
			applies.Go(func() error {
				return client.Patch(types.ApplyPatchType).AbsPath(o.path).Param("fieldManager", "floor").Param("force", "true").Body([]byte(o.yaml)).Do(ctx).Error()
			})
		}
		if err := applies.Wait(); err != nil {
			return err
		}
	}
	return nil
}
