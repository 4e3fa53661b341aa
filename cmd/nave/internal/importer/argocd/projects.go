package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

var (
	byRBAC        = importer.Minor("on a cluster, the RBAC of the Tenant's ServiceAccount decides what it may do")
	projectLosses = importer.Losses{
		"destinations": byRBAC, "clusterResourceWhitelist": byRBAC, "clusterResourceBlacklist": byRBAC,
		"namespaceResourceWhitelist": byRBAC, "namespaceResourceBlacklist": byRBAC,

		"sourceRepos":                     importer.Minor("a Tenant is limited by host, and is allowed those that its Syncs use now"),
		"sourceNamespaces":                importer.Minor("a Tenant has one namespace on the hub"),
		"roles":                           importer.Minor("the hub's RBAC decides who may change and approve Syncs"),
		"orphanedResources":               importer.Minor("Nave does not look for objects that nobody delivers"),
		"permitOnlyProjectScopedClusters": importer.Minor("the Tenant's clusterSelector decides"),
		"destinationServiceAccounts":      importer.Blocking("a Tenant has one ServiceAccount for all clusters and namespaces"),
		"syncWindows":                     importer.Blocking("commits would be delivered at any time; give the Syncs a wave with windows"),
		"signatureKeys":                   importer.Blocking("commits would not be verified; give the GitSources verify, with the keys"),
	}
)

type project struct {
	*importer.Subject
	// namespace is the one on the hub.
	namespace string
}

type projects struct {
	job      *importer.Job
	clusters clusters
	byName   map[string]project
}

func newProjects(job *importer.Job, all clusters) *projects {
	p := &projects{job, all, map[string]project{}}
	for _, obj := range job.Catalog.All("AppProject") {
		s := job.Report.Subject(obj)
		s.Spec.At("description").Skip()
		p.byName[s.Name] = project{s, p.tenant(s)}
		s.LoseUnread(projectLosses)
	}
	return p
}

// namespaceOf returns the hub namespace for the Syncs of an Application.
func (p *projects) namespaceOf(s *importer.Subject) string {
	name := cmp.Or(s.Spec.At("project").Text(), "default")
	project, found := p.byName[name]
	if found {
		s.Needs(project.Subject)
		return project.namespace
	}
	if name != "default" {
		s.Lose("project", importer.Blocking("AppProject "+name+" was not found, so the Sync has none of its limits"))
	}
	return p.job.Output.Namespace
}

// tenant returns Nave's own namespace for a project that may do anything, and else that of a new Tenant.
func (p *projects) tenant(s *importer.Subject) string {
	if open(s.Spec) {
		for _, field := range []string{"destinations", "sourceRepos", "clusterResourceWhitelist", "namespaceResourceWhitelist"} {
			s.Spec.At(field).Skip()
		}
		return p.job.Output.Namespace
	}
	spec := v1alpha1.TenantSpec{ClusterSelector: p.selector(s), ServiceAccount: account(s)}
	s.Lose("", importer.Blocking(fmt.Sprintf("on each of its clusters, give the ServiceAccount %s/%s roles for what the project may do, and no more",
		spec.ServiceAccount.Namespace, spec.ServiceAccount.Name)))
	return p.job.Output.Tenant(importer.Ref{Name: s.Name}, spec)
}

// account returns the one that a project uses on all its clusters, or else a new one.
func account(s *importer.Subject) v1alpha1.ServiceAccountRef {
	if accounts := s.Spec.At("destinationServiceAccounts").Items(); len(accounts) == 1 && accounts[0].At("server").Peek() == "*" {
		ref := v1alpha1.ServiceAccountRef{Namespace: accounts[0].At("namespace").Text(), Name: accounts[0].At("defaultServiceAccount").Text()}
		if namespace, name, qualified := strings.Cut(ref.Name, ":"); qualified {
			ref = v1alpha1.ServiceAccountRef{Namespace: namespace, Name: name}
		}
		if ref.Namespace != "" && !strings.ContainsAny(ref.Namespace, "*?[") {
			accounts[0].Skip()
			return ref
		}
	}
	return v1alpha1.ServiceAccountRef{Namespace: "nave-system", Name: s.Name}
}

func open(spec importer.Field) bool {
	all := func(field string, keys ...string) bool {
		return slices.ContainsFunc(spec.At(field).Items(), func(item importer.Field) bool {
			return !slices.ContainsFunc(keys, func(key string) bool { return item.At(key).Peek() != "*" })
		})
	}
	none := func(field string) bool { return len(spec.At(field).Items()) == 0 }
	return len(spec.At("destinations").Items()) == 1 && (all("destinations", "server", "namespace") || all("destinations", "name", "namespace")) &&
		all("clusterResourceWhitelist", "group", "kind") && (none("namespaceResourceWhitelist") || all("namespaceResourceWhitelist", "group", "kind")) &&
		none("clusterResourceBlacklist") && none("namespaceResourceBlacklist") && none("destinationServiceAccounts") &&
		len(spec.At("sourceRepos").Items()) == 1 && spec.At("sourceRepos").Items()[0].Peek() == "*"
}

// selector selects the clusters that a project's destinations allow.
func (p *projects) selector(s *importer.Subject) metav1.LabelSelector {
	var allowed []string
	for _, c := range p.clusters {
		if permits(s.Spec.At("destinations").Items(), c) {
			p.job.Output.Cluster(c.spoke, c.labels)
			allowed = append(allowed, c.spoke)
		}
	}
	if len(allowed) == 0 {
		s.Lose("destinations", importer.Blocking("none of its clusters was found, so the Tenant selects none"))
		allowed = []string{""}
	}
	return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "cluster", Operator: metav1.LabelSelectorOpIn, Values: allowed}}}
}

func permits(destinations []importer.Field, c cluster) (allowed bool) {
	for _, destination := range destinations {
		for key, value := range map[string]string{"server": c.server, "name": c.name} {
			pattern, denies := strings.CutPrefix(destination.At(key).Text(), "!")
			if pattern == "" || !matches(pattern, value) {
				continue
			} else if denies {
				return false
			}
			allowed = true
		}
	}
	return allowed
}
