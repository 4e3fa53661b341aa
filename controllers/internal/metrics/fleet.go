package metrics

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const cacheTimeout = 5 * time.Second

var (
	reachable      = gauge("nave_cluster_reachable", "Whether a cluster answers its probe. It is absent while its shard is not running.", "cluster", "shard")
	shardRunning   = gauge("nave_shard_running", "Whether a shard that has clusters renews its Lease.", "shard")
	renewalFailing = gauge("nave_token_renewal_failing", "Whether a cluster's token is due and cannot be renewed.", "cluster")
	tokenLife      = gauge("nave_token_life_seconds", "How long a cluster's token was granted for. It is absent for one that does not expire.", "cluster")
	expiry         = gauge("nave_credential_expiry_timestamp_seconds", "When a token, client_certificate or certificate_authority runs out.", "kind", "namespace", "name", "credential")
	sourceReady    = gauge("nave_source_ready", "Whether a source's last fetch succeeded. It is absent while that is suspended. An OCISource is named OCISource/NAME.", "namespace", "source")
	setReady       = gauge("nave_set_ready", "Whether a SyncSet has listed its items, and each has its Sync.", "namespace", "set")
	notifierReady  = gauge("nave_notifier_ready", "Whether a Notifier can send, and its receiver has taken the last message.", "namespace", "notifier")
	syncReady      = gauge("nave_sync_ready", "Whether a Sync is applied and healthy on all its clusters.", "namespace", "sync")
	syncStalled    = gauge("nave_sync_stalled", "Whether a Sync waits for somebody to change something.", "namespace", "sync")
	syncClusters   = gauge("nave_sync_clusters",
		"A Sync's clusters, by state: total, ready, synced, healthy, failed, drifted, unreachable, suspended, waiting, rolled_back or leaving.",
		"namespace", "sync", "state")
	heldDeletions = gauge("nave_held_deletions", "Clusters on which a deletion waits for approval.", "namespace", "sync")
	syncDeleting  = gauge("nave_sync_deleting_seconds", "How long a deleted Sync has had to keep its finalizer.", "namespace", "sync")
	terminating   = gauge("nave_terminating_objects", "Objects on clusters whose deletion waits for a finalizer.", "namespace", "sync")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// Fleet exports how things stand, once this replica leads. Each scrape reads
// the statuses in the cache, so no series outlives its object.
func Fleet(cache client.Reader) manager.RunnableFunc {
	return func(context.Context) error { return metrics.Registry.Register(fleet{cache}) }
}

type fleet struct {
	cache client.Reader
}

// Describe leaves the collector unchecked, since its series come and go.
func (fleet) Describe(chan<- *prometheus.Desc) {}

func (f fleet) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), cacheTimeout)
	defer cancel()
	var (
		spokes     v1alpha1.SpokeClusterList
		sources    v1alpha1.GitSourceList
		registries v1alpha1.OCISourceList
		syncSets   v1alpha1.SyncSetList
		notifiers  v1alpha1.NotifierList
		syncs      v1alpha1.SyncList
		targets    v1alpha1.SyncTargetList
	)
	list := func(into client.ObjectList) error { return f.cache.List(ctx, into, client.UnsafeDisableDeepCopy) }
	if err := errors.Join(list(&spokes), list(&sources), list(&registries), list(&syncSets), list(&notifiers), list(&syncs), list(&targets)); err != nil {
		out <- prometheus.NewInvalidMetric(syncReady, err)
		return
	}
	scrape(out).clusters(spokes.Items)
	for i := range sources.Items {
		scrape(out).source(sources.Items[i].View())
	}
	for i := range registries.Items {
		scrape(out).source(registries.Items[i].View())
	}
	for _, set := range syncSets.Items {
		scrape(out).add(setReady, bit(meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionReady)), set.Namespace, set.Name)
	}
	for _, n := range notifiers.Items {
		scrape(out).add(notifierReady, bit(meta.IsStatusConditionTrue(n.Status.Conditions, v1alpha1.ConditionReady)), n.Namespace, n.Name)
	}
	scrape(out).syncs(syncs.Items, targets.Items)
}

type scrape chan<- prometheus.Metric

func (s scrape) add(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s scrape) clusters(all []v1alpha1.SpokeCluster) {
	absent := map[string]bool{}
	for _, c := range all {
		shard, ready := c.Labels[v1alpha1.ShardLabel], status.Get(c.Status.CommonStatus, v1alpha1.ConditionReady)
		if shard != "" {
			absent[shard] = absent[shard] || ready.Reason == v1alpha1.ReasonShardNotRunning
		}
		if ready.IsTrue() || ready.IsFalse() {
			s.add(reachable, bit(ready.IsTrue()), c.Name, shard)
		}
		if c.Spec.TokenRotation != nil {
			s.add(renewalFailing, bit(meta.IsStatusConditionFalse(c.Status.Conditions, v1alpha1.ConditionTokenRenewed)), c.Name)
		}
		s.expiry("SpokeCluster", c.ObjectMeta, c.Status.Expiry)
		if e := c.Status.Expiry; e != nil && e.TokenLife != nil {
			s.add(tokenLife, e.TokenLife.Seconds(), c.Name)
		}
	}
	for shard, is := range absent {
		s.add(shardRunning, bit(!is), shard)
	}
}

func (s scrape) source(source v1alpha1.SourceView) {
	if ready := status.Get(source.Status.CommonStatus, v1alpha1.ConditionReady); ready.IsTrue() || ready.IsFalse() {
		s.add(sourceReady, bit(ready.IsTrue()), source.Namespace, source.Ref.Key())
	}
	s.expiry(string(source.Ref.Kind), *source.ObjectMeta, source.Status.Expiry)
}

func (s scrape) expiry(kind string, obj metav1.ObjectMeta, e *v1alpha1.Expiry) {
	if e == nil {
		return
	}
	for credential, end := range map[string]*metav1.Time{
		"token": e.Token, "client_certificate": e.ClientCertificate, "certificate_authority": e.CertificateAuthority,
	} {
		if end != nil {
			s.add(expiry, float64(end.Unix()), kind, obj.Namespace, obj.Name, credential)
		}
	}
}

func (s scrape) syncs(all []v1alpha1.Sync, targets []v1alpha1.SyncTarget) {
	lingering := map[types.NamespacedName]int32{}
	for i := range targets {
		t := &targets[i]
		lingering[types.NamespacedName{Namespace: t.Namespace, Name: t.Spec.SyncName}] += t.Status.Terminating
	}
	for _, sync := range all {
		c := sync.Status.Clusters
		s.add(syncReady, bit(meta.IsStatusConditionTrue(sync.Status.Conditions, v1alpha1.ConditionReady)), sync.Namespace, sync.Name)
		s.add(syncStalled, bit(meta.IsStatusConditionTrue(sync.Status.Conditions, v1alpha1.ConditionStalled)), sync.Namespace, sync.Name)
		s.add(heldDeletions, float64(c.Held), sync.Namespace, sync.Name)
		s.add(terminating, float64(lingering[client.ObjectKeyFromObject(&sync)]), sync.Namespace, sync.Name)
		for state, n := range map[string]int32{
			"total": c.Total, "ready": c.Ready, "synced": c.Synced, "healthy": c.Healthy, "failed": c.Failed,
			"drifted": c.Drifted, "unreachable": c.Unreachable, "suspended": c.Suspended, "leaving": c.Leaving,
			"waiting": c.Waiting, "rolled_back": c.RolledBack,
		} {
			s.add(syncClusters, float64(n), sync.Namespace, sync.Name, state)
		}
		if sync.DeletionTimestamp != nil {
			s.add(syncDeleting, time.Since(sync.DeletionTimestamp.Time).Seconds(), sync.Namespace, sync.Name)
		}
	}
}
