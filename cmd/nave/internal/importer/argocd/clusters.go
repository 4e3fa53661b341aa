package argocd

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// The cluster that Argo CD runs in has these, unless a Secret gives it another name.
const (
	ownServer = "https://kubernetes.default.svc"
	ownName   = "in-cluster"
)

type cluster struct {
	// name and server are as Argo CD knows them.
	name, server string
	spoke        string
	labels       map[string]string
}

type clusters []cluster

// readClusters gives each cluster's Secret a SpokeCluster with its labels.
func readClusters(job *importer.Job) (all clusters) {
	for _, secret := range job.Catalog.All("Secret") {
		if secret.GetLabels()[secretTypeLabel] != "cluster" {
			continue
		}
		s := job.Report.Subject(secret)
		data := job.Catalog.Data(s.Ref)
		if data == nil {
			s.Drop("", "it is encrypted; import from the cluster")
			continue
		}
		c := cluster{name: string(data["name"]), server: strings.TrimSuffix(string(data["server"]), "/"), labels: secret.GetLabels()}
		if c.spoke = importer.Slug(cmp.Or(c.name, importer.Host(c.server))); c.server == ownServer {
			c.spoke = job.Cluster
		} else {
			s.Lose("config", importer.Minor("credentials are not copied, since Argo CD may revoke them; nave join makes an account for Nave"))
		}
		if slices.ContainsFunc(all, func(other cluster) bool { return other.spoke == c.spoke }) || c.server != ownServer && c.spoke == job.Cluster {
			s.Drop("name", "another cluster would have the same name, "+c.spoke)
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if key != "name" && key != "server" && key != "config" {
				s.Lose(key, importer.Minor("a SpokeCluster has no such limit; use a Tenant, or the role of nave join"))
			}
		}
		if value, set := c.labels["cluster"]; set && value != c.spoke {
			s.Lose("labels", importer.Minor("the label cluster now holds the SpokeCluster's name"))
		}
		job.Output.Cluster(c.spoke, c.labels)
		all = append(all, c)
	}
	if _, found := all.find(ownServer, ""); !found {
		all = append(all, cluster{name: ownName, server: ownServer, spoke: job.Cluster})
	}
	return all
}

func (all clusters) find(server, name string) (cluster, bool) {
	for _, c := range all {
		if server != "" && c.server == strings.TrimSuffix(server, "/") || server == "" && c.name == name {
			return c, true
		}
	}
	return cluster{}, false
}
