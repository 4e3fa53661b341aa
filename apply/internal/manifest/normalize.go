package manifest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
)

// normalize removes what a manifest may hold but must not own. Empty maps and
// lists stay: `emptyDir: {}` has a meaning.
func (m *Manifest) normalize(obj *unstructured.Unstructured) error {
	if obj.GetName() == "" {
		return errors.New("it has no name")
	}
	delete(obj.Object, "status")
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "selfLink",
	} {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	for _, key := range []string{
		corev1.LastAppliedConfigAnnotation, v1alpha1.OwnerAnnotation,
		"deployment.kubernetes.io/revision", appsv1.DeprecatedTemplateGeneration,
	} {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", key)
	}
	unstructured.RemoveNestedField(obj.Object, "metadata", "labels", v1alpha1.HubLabel)
	// The accessors for these two drop the whole map over one bad value.
	for _, field := range []string{"labels", "annotations"} {
		raw, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", field)
		if _, err := stringMap(raw, "metadata."+field); err != nil {
			return err
		}
	}

	switch kind := obj.GroupVersionKind().GroupKind(); {
	case kind == Secret:
		return m.foldStringData(obj.Object)
	case kind == schema.GroupKind{Group: rbacGroup, Kind: "ClusterRole"} && obj.Object["aggregationRule"] != nil:
		delete(obj.Object, "rules") // They are the aggregator's.
	case kind.Group == "apps", kind.Group == "batch":
		mirrorAccount(obj.Object, "spec", "template", "spec")
		mirrorAccount(obj.Object, "spec", "jobTemplate", "spec", "template", "spec")
	case kind == CRD:
		m.dropPlaceholderCA(obj.Object, nil, "spec", "conversion", "webhook", "clientConfig")
	case kind == apiService:
		m.dropPlaceholderCA(obj.Object, nil, "spec")
	case kind.Group == admissionGroup:
		webhooks, _ := obj.Object["webhooks"].([]any)
		for i, webhook := range webhooks {
			if webhook, ok := webhook.(map[string]any); ok {
				m.dropPlaceholderCA(webhook, fields.Pointer{"webhooks", strconv.Itoa(i)}, "clientConfig")
			}
		}
	}
	return nil
}

// dropNulls removes the keys that a template has left without a value, and reports whether there were any.
// Applied, they would reset what others have set. In a custom resource a null may have a meaning.
func (m *Manifest) dropNulls(obj *unstructured.Unstructured) bool {
	custom := Custom(m.GVK.GroupKind())
	return fields.DropNulls(obj.Object, func(field string) bool {
		if custom {
			return field == "spec.replicas"
		}
		return !meaningfulNull.MatchString(field)
	})
}

// meaningfulNull matches the entries of maps of strings, where null is an empty value, and the content of a schema.
var meaningfulNull = regexp.MustCompile(`^(data|binaryData|spec\.selector)\.|` +
	`\.(annotations|labels|matchLabels|nodeSelector|openAPIV3Schema)\.`)

// stringMap checks a map of strings. Its errors name keys, never values.
func stringMap(raw any, path string) (map[string]string, error) {
	values, ok := raw.(map[string]any)
	if !ok && raw != nil {
		return nil, fmt.Errorf("%s is not a map", path)
	}
	checked := make(map[string]string, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if checked[key], ok = values[key].(string); !ok && values[key] != nil {
			return nil, fmt.Errorf("%s.%s is not a string; put it in quotes", path, key)
		}
	}
	return checked, nil
}

// foldStringData moves stringData into data. The server would, but would
// record only stringData as ours, so keys could neither drift nor go.
func (m *Manifest) foldStringData(secret map[string]any) error {
	data, err := stringMap(secret["data"], "data")
	if err != nil {
		return err
	}
	plain, err := stringMap(secret["stringData"], "stringData")
	if err != nil {
		return err
	}
	folded := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if _, err := base64.StdEncoding.DecodeString(data[key]); err != nil {
			return fmt.Errorf("data.%s is not base64; use stringData for plain text and variables", key)
		}
		folded[key] = data[key]
	}
	for key, value := range plain {
		folded[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	for _, key := range slices.Sorted(maps.Keys(folded)) {
		if folded[key] == "" {
			m.Blanks = append(m.Blanks, fields.Pointer{"data", key})
		}
	}
	delete(secret, "stringData")
	if delete(secret, "data"); len(folded) > 0 {
		secret["data"] = folded
	}
	return nil
}

// mirrorAccount sets the deprecated twin of serviceAccountName. The server
// would, and would restore the name from it once that has left Git.
func mirrorAccount(obj map[string]any, podSpec ...string) {
	raw, _, _ := unstructured.NestedFieldNoCopy(obj, podSpec...)
	if pod, ok := raw.(map[string]any); ok && text(pod, "serviceAccountName") != "" {
		pod["serviceAccount"] = pod["serviceAccountName"]
	}
}

// dropPlaceholderCA leaves a caBundle that holds no certificate to its injector,
// which may be a Job that runs kubectl. The object has node at parent.
func (m *Manifest) dropPlaceholderCA(node map[string]any, parent fields.Pointer, path ...string) {
	path = append(path, "caBundle")
	_, found, _ := unstructured.NestedFieldNoCopy(node, path...)
	if pem, _ := base64.StdEncoding.DecodeString(text(node, path...)); found && !bytes.Contains(pem, []byte("BEGIN CERTIFICATE")) {
		unstructured.RemoveNestedField(node, path...)
		m.Ignored = append(m.Ignored, append(parent, path...))
	}
}
