package main

import (
	"context"
	"encoding/base64"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const bulkObjects, bulkBytes = 20, 1_000_000

// bulk measures pushes to a Sync of large ConfigMaps that hardly compress.
func (b *bench) bulk(ctx context.Context) (*table, error) {
	result := newTable(fmt.Sprintf("One line changes among %d ConfigMaps of 1 MB", bulkObjects), "Nave")
	l := layout{apps: []app{{name: "app", objects: 1 + bulkObjects, bulk: bulkBytes}}, spokes: 1}
	err := b.try(ctx, &nave{bench: b}, l, func(t *trial, _ cost) error {
		known, most := sets.New[string](), 0
		if _, err := t.newBundleBytes(ctx, known); err != nil {
			return err
		}
		push, err := median(b.pushes, func() (cost, error) {
			c, err := t.pushes(ctx, 1, 0)
			if err != nil {
				return c, err
			}
			added, err := t.newBundleBytes(ctx, known)
			most = max(most, added)
			return c, err
		})
		result.show("One-line push; its CPU", span(push.took)+"; "+span(push.cpu))
		result.show("The most data in the new Bundles of a push", fmt.Sprintf("%d KiB", most>>10))
		result.wantRatio(ratio(most, bulkBytes), 2, "the object")
		result.show("Peak memory", mebibytes(t.meter.Peak()))
		result.want(t.meter.Peak() <= 250<<20, "at most 250 MiB")
		return err
	})
	return result, err
}

// newBundleBytes sums up the Bundles that are not known, as etcd has their data, and adds them to those.
func (r *rig) newBundleBytes(ctx context.Context, known sets.Set[string]) (size int, _ error) {
	var list v1alpha1.BundleList
	err := r.admin.List(ctx, &list)
	for _, part := range list.Items {
		if !known.Has(part.Name) {
			size += base64.StdEncoding.EncodedLen(len(part.Spec.Data))
		}
		known.Insert(part.Name)
	}
	return size, err
}
