package argocd

import (
	"fmt"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

func (t *translator) readKustomize(p *part, f importer.Field) {
	p.spec.Patches, p.spec.Components = t.Output.Patches(p.Subject, f.At("patches")), importer.Read[[]string](f.At("components"))
	if mentions(f.Peek(), "ARGOCD_") {
		p.Lose(f.Path(), importer.Blocking("it uses Argo CD's build environment, which Nave lacks"))
	}
	if namespace := f.At("namespace").Text(); namespace != "" {
		p.spec.TargetNamespace, p.spec.DefaultNamespace = namespace, ""
	}
	for _, text := range importer.Read[[]string](f.At("images")) {
		p.spec.Images = append(p.spec.Images, parseImage(text))
	}
	for _, replicas := range f.At("replicas").Items() {
		count := replicas.At("count")
		count.Skip()
		p.spec.Patches = append(p.spec.Patches, v1alpha1.Patch{
			Patch:  fmt.Sprintf("- {op: add, path: /spec/replicas, value: %v}\n", count.Peek()),
			Target: &v1alpha1.Selector{Kind: "Deployment|StatefulSet|ReplicaSet|ReplicationController", Name: replicas.At("name").Text()},
		})
	}
}

// parseImage reads [NAME=]IMAGE[:TAG][@DIGEST].
func parseImage(text string) (image v1alpha1.Image) {
	name, target, renamed := strings.Cut(text, "=")
	if !renamed {
		target = text
	}
	target, image.Digest, _ = strings.Cut(target, "@")
	if i := strings.LastIndex(target, ":"); i > strings.LastIndex(target, "/") {
		target, image.NewTag = target[:i], target[i+1:]
	}
	if image.Name = target; renamed {
		image.Name, image.NewName = name, target
	}
	return image
}
