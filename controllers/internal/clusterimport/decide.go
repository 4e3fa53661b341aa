package clusterimport

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A decision is what one complete list means for the SpokeClusters.
type decision struct {
	// apply are to be created or changed, and unchanged counts the others that are listed.
	apply     []*v1alpha1.SpokeCluster
	unchanged int
	// mark have just vanished, vanished are those and the others within their grace, and remove are past it.
	mark, vanished, remove []*v1alpha1.SpokeCluster
	// unmark are listed again, but cannot be applied.
	unmark   []*v1alpha1.SpokeCluster
	problems []v1alpha1.ObjectMessage
	// next is when a grace ends, or zero.
	next time.Time
}

// decide takes the matching Clusters or ClusterProfiles, and all SpokeClusters.
func decide(imp *v1alpha1.ClusterImport, members []unstructured.Unstructured, spokes []v1alpha1.SpokeCluster, now time.Time) (d decision) {
	byName, listed := map[string]*v1alpha1.SpokeCluster{}, map[string]bool{}
	for i := range spokes {
		byName[spokes[i].Name] = &spokes[i]
	}
	// Of two with one name, the older gets it.
	slices.SortFunc(members, func(a, b unstructured.Unstructured) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(originOf(&a), originOf(&b)))
	})
	for i := range members {
		member := &members[i]
		listed[originOf(member)] = true
		wanted, err := registrationOf(imp, member)
		if err = cmp.Or(checkName(imp, member, byName[member.GetName()]), err); err != nil {
			d.problems = append(d.problems, problem(member, err))
			if live := byName[member.GetName()]; live != nil && checkName(imp, member, live) == nil && live.Annotations[v1alpha1.VanishedAnnotation] != "" {
				d.unmark = append(d.unmark, live)
			}
			continue
		}
		wanted.Annotations[v1alpha1.ImportDigestAnnotation] = digest.Of(wanted)
		if live := byName[wanted.Name]; live != nil && isCurrent(live, wanted) {
			d.unchanged++
			continue
		} else if live != nil {
			wanted.UID = live.UID
		}
		d.apply, byName[wanted.Name] = append(d.apply, wanted), wanted
	}
	for i := range spokes {
		if spoke := &spokes[i]; spoke.Labels[v1alpha1.ImportLabel] == imp.Name && !listed[spoke.Annotations[v1alpha1.ImportedFromAnnotation]] {
			d.vanish(spoke, imp.Spec.Grace.Duration, now)
		}
	}
	return d
}

// checkName refuses to point a SpokeCluster, which may be nil, at another cluster than its own.
func checkName(imp *v1alpha1.ClusterImport, member *unstructured.Unstructured, live *v1alpha1.SpokeCluster) error {
	if live == nil {
		return nil
	}
	switch importer, origin := live.Labels[v1alpha1.ImportLabel], live.Annotations[v1alpha1.ImportedFromAnnotation]; {
	case importer == "":
		return fmt.Errorf("the SpokeCluster %s was registered in another way", live.Name)
	case importer != imp.Name:
		return fmt.Errorf("the SpokeCluster %s has the label %s=%s of another ClusterImport", live.Name, v1alpha1.ImportLabel, importer)
	case origin != originOf(member):
		return fmt.Errorf("the SpokeCluster %s stands for %s", live.Name, origin)
	}
	return nil
}

// isCurrent reports whether an apply would change nothing. The digest tells of labels that are no longer wanted.
func isCurrent(live, wanted *v1alpha1.SpokeCluster) bool {
	for key, value := range wanted.Labels {
		if got, has := live.Labels[key]; !has || got != value {
			return false
		}
	}
	_, marked := live.Annotations[v1alpha1.VanishedAnnotation]
	return !marked && live.Annotations[v1alpha1.ImportDigestAnnotation] == wanted.Annotations[v1alpha1.ImportDigestAnnotation] &&
		digest.Of(live.Spec.KubeconfigRef) == digest.Of(wanted.Spec.KubeconfigRef) && digest.Of(live.Spec.Endpoint) == digest.Of(wanted.Spec.Endpoint)
}

func (d *decision) vanish(spoke *v1alpha1.SpokeCluster, grace time.Duration, now time.Time) {
	since, err := time.Parse(time.RFC3339, spoke.Annotations[v1alpha1.VanishedAnnotation])
	if err != nil {
		since, d.mark = now, append(d.mark, spoke)
	} else if !now.Before(since.Add(grace)) {
		d.remove = append(d.remove, spoke)
		return
	}
	d.vanished, d.next = append(d.vanished, spoke), due.Earliest(d.next, since.Add(grace))
}

func problem(member *unstructured.Unstructured, err error) v1alpha1.ObjectMessage {
	kind := member.GroupVersionKind()
	return v1alpha1.ObjectMessage{
		Object:  v1alpha1.ObjectRef{Group: kind.Group, Kind: kind.Kind, Namespace: member.GetNamespace(), Name: member.GetName()},
		Message: err.Error(),
	}
}
