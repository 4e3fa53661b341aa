package deliver

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
)

func TestReportQuotesNothingOfADecryptedObject(t *testing.T) {
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion("example.com/v1")
	obj.SetKind("Database")
	obj.SetName("sealed")
	obj.SetAnnotations(map[string]string{v1alpha1.DecryptedAnnotation: "true"})

	var r apply.Report
	for name, value := range map[string]string{"sealed": "hunter2", "open": "public"} {
		ref := v1alpha1.ObjectRef{Group: "example.com", Kind: "Database", Namespace: "default", Name: name}
		message := v1alpha1.ObjectMessage{Object: ref, Message: "cannot log in with " + value}
		drift := v1alpha1.Drift{Object: ref, Fields: []v1alpha1.DriftedField{{Path: `.spec.users[name="` + value + `"].role`}}}
		r.Failed, r.Progressing = append(r.Failed, message), append(r.Progressing, message)
		r.Drift, r.Repaired = append(r.Drift, drift), append(r.Repaired, drift)
		r.Backups = append(r.Backups, apply.Backup{Object: ref, Fields: []string{drift.Fields[0].Path}})
	}
	confidentialOf([]*unstructured.Unstructured{obj}).conceal(&r)
	if text := fmt.Sprint(r); strings.Contains(text, "hunter2") || strings.Count(text, "public") != 5 || strings.Count(text, ".spec.users") != 6 {
		t.Errorf("the report is %s", text)
	}
}
