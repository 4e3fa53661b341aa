package parity

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fields holds the leaves of an object by path, such as .spec.ports[0].name.
type fields map[string]string

func flatten(obj *unstructured.Unstructured) fields {
	all := fields{}
	all.add("", obj.Object)
	return all
}

func (f fields) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		// An empty map can have a meaning, as in emptyDir.
		if len(value) == 0 {
			f[path] = "{}"
		}
		for key, child := range value {
			f.add(path+"."+key, child)
		}
	case []any:
		if len(value) == 0 {
			f[path] = "[]"
		}
		for i, child := range value {
			f.add(fmt.Sprintf("%s[%d]", path, i), child)
		}
	default:
		f[path] = fmt.Sprintf("%#v", value)
	}
}

var (
	ownershipMark = regexp.MustCompile(`^\.metadata\.(` +
		`labels\.(nave\.dev/hub|app\.kubernetes\.io/managed-by)|` +
		`annotations\.(nave\.dev/.*|meta\.helm\.sh/.*|kubectl\.kubernetes\.io/last-applied-configuration))$`)
	setByCluster = regexp.MustCompile(`^\.status\b|^\.metadata\.(` +
		`uid$|resourceVersion$|generation$|creationTimestamp$|managedFields\[|` +
		`annotations\.(deployment\.kubernetes\.io/revision|deprecated\.daemonset\.template\.generation)$)`)

	allocatedToService = regexp.MustCompile(`^\.spec\.(clusterIP|clusterIPs\[\d+\]|healthCheckNodePort|ports\[\d+\]\.nodePort)$`)
	issuedToToken      = regexp.MustCompile(`^\.data\.(token|ca\.crt|namespace)$|\.kubernetes\.io/service-account\.uid$`)
	tokenVolume        = regexp.MustCompile(`^"kube-api-access-\w+"$`)
)

// written returns the fields of a live object that must not depend on the tool or the cluster.
func written(obj *unstructured.Unstructured) fields {
	all := flatten(obj)
	_, aggregated := obj.Object["aggregationRule"]
	token := obj.Object["type"] == "kubernetes.io/service-account-token"
	maps.DeleteFunc(all, func(path, _ string) bool {
		return ownershipMark.MatchString(path) || setByCluster.MatchString(path) ||
			aggregated && strings.HasPrefix(path, ".rules") ||
			token && issuedToToken.MatchString(path)
	})
	if obj.GetKind() == "Job" {
		all.inheritLabels()
	}
	for path, value := range all {
		address := obj.GetKind() == "Service" && allocatedToService.MatchString(path) && value != `"None"`
		// A Job selects its Pods by its own UID.
		ownUID := value == fmt.Sprintf("%q", obj.GetUID())
		if address || ownUID || obj.GetKind() == "Pod" && tokenVolume.MatchString(value) {
			all[path] = "(allocated)"
		}
	}
	return all
}

// inheritLabels gives a Job without labels those of its pod template. The API
// server does that too, but not once the Job has an ownership label.
func (f fields) inheritLabels() {
	inherited := fields{}
	for path, value := range f {
		if strings.HasPrefix(path, ".metadata.labels.") {
			return
		}
		if key, found := strings.CutPrefix(path, ".spec.template.metadata.labels."); found {
			inherited[".metadata.labels."+key] = value
		}
	}
	maps.Copy(f, inherited)
	maps.DeleteFunc(f, func(path, _ string) bool { return ownershipMark.MatchString(path) })
}

// state holds the written fields of several objects.
type state map[objectID]fields

func stateOf(all objects) state {
	s := state{}
	for id, obj := range all {
		s[id] = written(obj)
	}
	return s
}
