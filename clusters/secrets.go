package clusters

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// secretList is the last list of some Secrets, which all users of a session share.
type secretList struct {
	mu       sync.Mutex
	selector string
	versions map[string]string
	listed   time.Time
}

// SecretVersions returns, by name, the resourceVersions of the Secrets that a field selector matches,
// and when they were listed. It lists their metadata, unless that was done within maxAge. Do not change the map.
func (s *Session[T]) SecretVersions(
	ctx context.Context, namespace, fieldSelector string, maxAge time.Duration,
) (map[string]string, time.Time, error) {
	last, selector := &s.secrets, namespace+" "+fieldSelector
	last.mu.Lock()
	defer last.mu.Unlock()
	if last.selector == selector && time.Since(last.listed) < maxAge {
		return last.versions, last.listed, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	began, secrets := time.Now(), s.metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
	list, err := secrets.Namespace(namespace).List(ctx, metav1.ListOptions{FieldSelector: fieldSelector})
	if err != nil {
		return nil, time.Time{}, err
	}
	last.selector, last.listed, last.versions = selector, began, make(map[string]string, len(list.Items))
	for i := range list.Items {
		last.versions[list.Items[i].Name] = list.Items[i].ResourceVersion
	}
	return last.versions, last.listed, nil
}
