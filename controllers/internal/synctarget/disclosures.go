package synctarget

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/singleflight"
	"k8s.io/utils/lru"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/sops"
	"github.com/nave-gitops/nave/source/vars"
)

const recentDisclosures = 1024

// disclosures works out the secret values that an agent needs for some content. It decrypts each content once for all clusters.
type disclosures struct {
	contents *contents
	loading  singleflight.Group
	// recent maps a string to a disclosure.
	recent *lru.Cache
}

type disclosure struct {
	transcript sops.Transcript
	valuesFrom []v1alpha1.ValuesReference
}

// get returns an error if a later call may give more. The agent reports that, from what is returned with it.
func (d *disclosures) get(ctx context.Context, namespace string, content v1alpha1.Content) (agentproto.Secrets, error) {
	failed := func(reason string, err error) (agentproto.Secrets, error) {
		return agentproto.Secrets{Reason: reason, Message: err.Error()}, err
	}
	from, err := d.contents.keys.sourceOf(ctx, namespace, content.Settings)
	if err != nil {
		return failed(v1alpha1.ReasonSecretUnavailable, err)
	}
	keys, err := d.contents.keys.get(ctx, from)
	if err != nil {
		return failed(v1alpha1.ReasonSecretUnavailable, err)
	}
	key := fmt.Sprint(namespace, "/", content.Bundle, from)
	if keys != nil {
		key += digest.Of(content.Vars) // A variable can decide whether an object is decrypted.
	}
	found, outage, _ := d.loading.Do(key, func() (any, error) {
		if known, ok := d.recent.Get(key); ok {
			return known, nil
		}
		made, err := d.make(ctx, namespace, content, keys, from)
		if err == nil {
			d.recent.Add(key, made)
		}
		return made, err
	})
	if outage != nil && !errors.Is(outage, sops.ErrService) {
		return failed(v1alpha1.ReasonBundleUnavailable, outage)
	}
	values, err := d.contents.values.Get(ctx, namespace, found.(disclosure).valuesFrom)
	if err != nil {
		return failed(v1alpha1.ReasonSecretUnavailable, err)
	}
	return agentproto.Secrets{Transcript: found.(disclosure).transcript, ValuesFrom: values.ByIndex, Digest: values.Digest}, outage
}

func (d *disclosures) make(ctx context.Context, namespace string, content v1alpha1.Content, keys *sops.Keys, from keySource) (made disclosure, _ error) {
	head, err := d.contents.bundles.Part(ctx, namespace, content.Bundle, 0)
	if err != nil || keys == nil && !bundle.HasRecipe(head) {
		return made, err
	}
	stored, err := d.contents.bundles.Read(ctx, namespace, content.Bundle)
	if err != nil {
		return made, err
	}
	// A recipe also holds the files that lie beside those in use, which may be other clusters'.
	var files [][]byte
	if recipe := stored.Recipe; recipe != nil {
		made.valuesFrom, files = valuesFrom(recipe), recipe.Encrypted
	}
	if keys != nil {
		_ = vars.Values(content.Vars).Substitute(stored.Objects) // The agent comes to the same error.
		made.transcript, err = sops.Transcribe(ctx, stored.Objects, files, keys, from.explain)
	}
	return made, err
}
