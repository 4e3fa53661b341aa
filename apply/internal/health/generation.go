package health

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/digest"
)

const observedGeneration = "observedGeneration"

// generationOf reads an observedGeneration, which some controllers write as a string.
func generationOf(value any) (_ int64, ok bool) {
	if s, isString := value.(string); isString {
		n, err := strconv.ParseInt(s, 10, 64)
		return n, err == nil
	}
	n, ok := value.(int64)
	return n, ok
}

// withNumericGeneration returns obj, or a shallow copy whose
// status.observedGeneration kstatus can read.
func withNumericGeneration(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	status, _ := obj.Object["status"].(map[string]any)
	value, has := status[observedGeneration]
	if _, numeric := value.(int64); numeric || !has {
		return obj, nil
	}
	status = maps.Clone(status)
	delete(status, observedGeneration)
	if n, ok := generationOf(value); ok {
		status[observedGeneration] = n
	} else if value != nil {
		return nil, fmt.Errorf("observedGeneration is %q, which is not an integer", fmt.Sprint(value))
	}
	copied := maps.Clone(obj.Object)
	copied["status"] = status
	return &unstructured.Unstructured{Object: copied}, nil
}

// outdated says why the status speaks of another spec than the present one, if so.
func outdated(obj *unstructured.Unstructured) string {
	generation := obj.GetGeneration()
	if generation == 0 {
		return ""
	}
	if seen, ok := generationOf(field(obj.Object, "status", observedGeneration)); ok && seen != generation {
		return fmt.Sprintf("its generation is %d, but its controller has observed %d", generation, seen)
	}
	for _, c := range conditionsOf(obj) {
		// Controllers leave other conditions behind for good, once they are past them.
		decisive := c.kind == "Ready" || c.kind == "Stalled" && c.status == "True"
		if decisive && c.generation > 0 && c.generation < generation {
			return fmt.Sprintf("its generation is %d, but its %s condition is about %d",
				generation, c.kind, c.generation)
		}
	}
	return ""
}

// Undated describes a status that does not say of which spec it speaks. The zero Undated is any other, or none.
type Undated struct {
	// Digest stands for the status, and Generation is the object's.
	Digest     string
	Generation int64
}

// UndatedOf describes an object's status.
func UndatedOf(obj *unstructured.Unstructured) Undated {
	status, _ := obj.Object["status"].(map[string]any)
	_, dated := generationOf(status[observedGeneration])
	if len(status) == 0 || dated ||
		slices.ContainsFunc(conditionsOf(obj), func(c condition) bool { return c.generation > 0 }) {
		return Undated{}
	}
	return Undated{digest.Of(status), obj.GetGeneration()}
}
