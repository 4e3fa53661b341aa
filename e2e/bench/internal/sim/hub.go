package sim

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A Hub lists a made-up fleet in which every Sync is on every cluster. An API server
// with that many SyncTargets would not fit beside the program that is measured.
type Hub struct {
	Clusters, Syncs int
	// Failures takes the number of a cluster, and tells the watch of SyncTargets that the first Sync fails there.
	Failures chan int
	// Watches counts those that have been opened.
	Watches atomic.Int64
}

var hubKinds = []string{"GitSource", "Intervention", "OCISource", "SpokeCluster", "Sync", "SyncRelease", "SyncSet", "SyncTarget"}

func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	resource, isNave := strings.CutPrefix(r.URL.Path, "/apis/"+v1alpha1.GroupVersion.String())
	served := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}}
	for _, kind := range hubKinds {
		plural := strings.ToLower(kind) + "s"
		served.APIResources = append(served.APIResources, metav1.APIResource{Name: plural, Kind: kind, Namespaced: kind != "SpokeCluster"})
		switch {
		case resource != "/"+plural:
		case r.URL.Query().Has("watch"):
			h.watch(w, r, kind)
			return
		default:
			h.list(w, kind)
			return
		}
	}
	if !isNave || resource != "" {
		http.NotFound(w, r)
		return
	}
	_ = json.NewEncoder(w).Encode(served) // The client reports a broken connection.
}

func (h *Hub) watch(w http.ResponseWriter, r *http.Request, kind string) {
	h.Watches.Add(1)
	var failures chan int
	if kind == "SyncTarget" {
		failures = h.Failures
	}
	for http.NewResponseController(w).Flush() == nil {
		select {
		case <-r.Context().Done():
			return
		case cluster := <-failures:
			target := newTarget(0, cluster)
			target.ResourceVersion, target.Status.Conditions[0].Status, target.Status.Conditions[0].Reason = "2", metav1.ConditionFalse, v1alpha1.ReasonApplyFailed
			body, _ := json.Marshal(target) // It is plain data.
			fmt.Fprintf(w, `{"type": "MODIFIED", "object": %s}`+"\n", body)
		}
	}
}

func (h *Hub) list(w http.ResponseWriter, kind string) {
	out := bufio.NewWriter(w)
	defer out.Flush()
	fmt.Fprintf(out, `{"apiVersion": %q, "kind": "%sList", "metadata": {"resourceVersion": "1"}, "items": [`, v1alpha1.GroupVersion, kind)
	for i := range map[string]int{"SpokeCluster": h.Clusters, "Sync": h.Syncs, "SyncRelease": h.Syncs, "SyncTarget": h.Clusters * h.Syncs}[kind] {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		_ = json.NewEncoder(out).Encode(h.object(kind, i)) // The client reports a broken connection.
	}
	fmt.Fprint(out, "]}")
}

func (h *Hub) object(kind string, i int) metav1.Object {
	switch all := int32(h.Clusters); kind {
	case "SpokeCluster":
		cluster := &v1alpha1.SpokeCluster{ObjectMeta: metaOf(ClusterName(i))}
		cluster.Namespace, cluster.Labels, cluster.Status.CommonStatus = "", map[string]string{"env": "prod"}, readyStatus()
		return cluster
	case "Sync":
		counts := v1alpha1.ClusterCounts{Total: all, Ready: all, Synced: all, Healthy: all}
		return &v1alpha1.Sync{ObjectMeta: metaOf(syncName(i)), Status: v1alpha1.SyncStatus{CommonStatus: readyStatus(), Release: syncName(i) + "-1", Clusters: counts}}
	case "SyncRelease":
		return &v1alpha1.SyncRelease{ObjectMeta: metaOf(syncName(i) + "-1"), Spec: v1alpha1.SyncReleaseSpec{SyncName: syncName(i), Number: 1}}
	}
	return newTarget(i/h.Clusters, i%h.Clusters)
}

// ClusterName names one of a Hub's clusters.
func ClusterName(i int) string { return fmt.Sprintf("cluster-%04d", i) }

func syncName(i int) string { return fmt.Sprintf("app-%03d", i) }

func metaOf(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "nave-system", Name: name, UID: types.UID(name), ResourceVersion: "1", Generation: 1}
}

func readyStatus() v1alpha1.CommonStatus {
	s, since := v1alpha1.CommonStatus{ObservedGeneration: 1}, metav1.NewTime(time.Unix(1e9, 0))
	for i, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionSynced, v1alpha1.ConditionHealthy, v1alpha1.ConditionDrifted, v1alpha1.ConditionHeld} {
		c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonSucceeded, Message: "10 objects", LastTransitionTime: since}
		if i < 3 {
			c.Status = metav1.ConditionTrue
		}
		s.Conditions = append(s.Conditions, c)
	}
	return s
}

func newTarget(sync, cluster int) *v1alpha1.SyncTarget {
	release, objects := syncName(sync)+"-1", v1alpha1.Objects{Bundle: syncName(sync) + "-0123456789abcdef"}
	return &v1alpha1.SyncTarget{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "SyncTarget"},
		ObjectMeta: metaOf(syncName(sync) + "-" + ClusterName(cluster)),
		Spec: v1alpha1.SyncTargetSpec{
			SyncName: syncName(sync), ClusterName: ClusterName(cluster), Release: release, Content: v1alpha1.Content{Objects: objects},
			Decision: v1alpha1.Decision{Release: release, History: []v1alpha1.ReleasedObjects{{Release: 1, Objects: &objects}}},
		},
		Status: v1alpha1.SyncTargetStatus{CommonStatus: readyStatus(), Objects: 10},
	}
}
