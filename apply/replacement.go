package apply

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// checkReplacement returns the new object, if that could be created once live, which may be nil, has gone.
func (a *actor) checkReplacement(
	ctx context.Context, it *item, live *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	obj, err := it.object(a.mark)
	if err != nil {
		return nil, err
	}
	// The server finds that the name is taken only once the object has passed all checks, of which quotas are the last.
	err = a.client.create(ctx, it.address(), withoutAllocations(obj, live), dryRun)
	if err != nil && !apierrors.IsAlreadyExists(err) && (live == nil || !exceedsCountByOne(err, it.mapping.Resource)) {
		return nil, fmt.Errorf("not replaced, since the new object would be refused: %w", err)
	}
	return obj, nil
}

// fullQuota matches a quota's refusal. Its figures are in no other part of the answer.
var fullQuota = regexp.MustCompile(`exceeded quota: [^,]+, requested: ([^,=]+)=1, used: [^,=]+=(\w+), limited: [^,=]+=(\w+)$`)

// exceedsCountByOne reports whether a quota would take the object if there were one fewer of its kind.
func exceedsCountByOne(err error, resource schema.GroupVersionResource) bool {
	m := fullQuota.FindStringSubmatch(err.Error())
	return m != nil && m[2] == m[3] && strings.TrimPrefix(m[1], "count/") == resource.GroupResource().String()
}

// withoutAllocations returns obj, or a copy of a Service that does not ask for the addresses and ports which live holds.
func withoutAllocations(obj, live *unstructured.Unstructured) *unstructured.Unstructured {
	if live == nil || obj.GroupVersionKind().GroupKind() != (schema.GroupKind{Kind: "Service"}) {
		return obj
	}
	var held []string
	for _, a := range allocationsOf(live) {
		held = append(held, a.value())
	}
	obj = obj.DeepCopy()
	for _, a := range allocationsOf(obj) {
		if slices.Contains(held, a.value()) && !strings.Contains(a.value(), "None") {
			delete(a.holder, a.key)
		}
	}
	return obj
}

// An allocation is a field of a Service whose value no other Service may have.
type allocation struct {
	holder map[string]any
	key    string
}

func (a allocation) value() string { return fmt.Sprint(a.holder[a.key]) }

func allocationsOf(service *unstructured.Unstructured) []allocation {
	spec, _ := service.Object["spec"].(map[string]any)
	all := []allocation{{spec, "clusterIP"}, {spec, "clusterIPs"}, {spec, "healthCheckNodePort"}}
	ports, _ := spec["ports"].([]any)
	for _, port := range ports {
		holder, _ := port.(map[string]any)
		all = append(all, allocation{holder, "nodePort"})
	}
	return all
}
