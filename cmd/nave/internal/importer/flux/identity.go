package flux

import (
	"cmp"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// identities say where a unit is applied, and as whom.
type identities struct {
	*importer.Job
	// remotes holds the reference to the credentials of each cluster, by its name.
	remotes map[string]importer.Ref
	tenants map[tenantKey]string
	// defaults holds the account that a controller is told to use, by the kind of its units.
	defaults map[string]string
}

type tenantKey struct {
	account v1alpha1.ServiceAccountRef
	cluster string
}

func newIdentities(job *importer.Job) *identities {
	all := &identities{job, map[string]importer.Ref{job.Cluster: {}}, map[tenantKey]string{}, map[string]string{}}
	for _, controller := range job.Catalog.All("Deployment") {
		kind := map[string]string{"kustomize-controller": "Kustomization", "helm-controller": "HelmRelease"}[controller.GetName()]
		for _, container := range importer.NewField(controller.Object).At("spec.template.spec.containers").Items() {
			args := strings.Join(importer.Read[[]string](container.At("args")), "=")
			if _, rest, found := strings.Cut(args, "--default-service-account="); found {
				all.defaults[kind], _, _ = strings.Cut(rest, "=")
			}
		}
	}
	return all
}

// cluster returns the name of the one that a unit is applied to.
func (all *identities) cluster(s *importer.Subject) string {
	f := s.Spec.At("kubeConfig")
	ref := importer.Ref{Namespace: s.Namespace, Name: cmp.Or(f.At("secretRef.name").Text(), f.At("configMapRef.name").Text())}
	if ref.Name == "" {
		return all.Cluster
	}
	ref.Kind = f.At("secretRef.key").Text() // Each key may hold another cluster's.
	f.Skip()
	stem := strings.TrimSuffix(ref.Name, "-kubeconfig")
	for _, name := range []string{importer.Slug(stem), importer.Slug(ref.Namespace + "-" + stem + "-" + ref.Kind)} {
		if other, taken := all.remotes[name]; !taken || other == ref {
			all.remotes[name] = ref
			s.Lose("kubeConfig", importer.Minor("its credentials are not copied; join that cluster as "+name))
			return name
		}
	}
	s.Drop("kubeConfig", "its cluster would have the name of another")
	return all.Cluster
}

// namespace returns the one on the hub whose Syncs act as a unit does on a cluster.
func (all *identities) namespace(s *importer.Subject, cluster string) string {
	account := cmp.Or(s.Spec.At("serviceAccountName").Text(), all.defaults[s.Kind])
	if account == "" {
		return all.Output.Namespace
	}
	key := tenantKey{v1alpha1.ServiceAccountRef{Namespace: s.Namespace, Name: account}, cluster}
	if all.tenants[key] == "" {
		spec := v1alpha1.TenantSpec{ClusterSelector: all.Output.Cluster(cluster, nil), ServiceAccount: key.account}
		all.tenants[key] = all.Output.Tenant(importer.Ref{Name: s.Namespace}, spec)
	}
	return all.tenants[key]
}
