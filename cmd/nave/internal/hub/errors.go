package hub

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Explain puts the error of a request to the hub in plain words.
func Explain(err error) error {
	switch explained := ExplainFrom("the hub", err); {
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w; log in again, or choose the hub with --context", explained)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; ask an administrator for a role that allows it, such as nave-view, nave-tenant or nave-edit", explained)
	default:
		return explained
	}
}

// ExplainFrom is Explain for any cluster.
func ExplainFrom(cluster string, err error) error {
	if missing, ok := errors.AsType[*meta.NoKindMatchError](err); ok {
		return fmt.Errorf("%s lacks Nave's CRD for %s: run `nave install` to bring them up to date", cluster, missing.GroupKind.Kind)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if address, err := url.Parse(failed.URL); err == nil {
			cluster += " at " + address.Host
		}
		return &unreachableError{cluster: cluster, err: failed.Err}
	}
	switch {
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s does not accept your credentials: %w", cluster, err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("permission denied on %s: %w", cluster, err)
	}
	return err
}

// NotFound returns the error for a missing object.
func (c *Client) NotFound(kind Kind, name string) error {
	message := fmt.Sprintf("%s %q not found", kind, name)
	switch kind {
	case SpokeCluster:
		message += "; list the clusters with: nave status"
	case Notifier:
		message += " in namespace " + c.Namespace + "; pass another with -n, or list all with: kubectl get notifiers -A"
	default:
		message += " in namespace " + c.Namespace + "; pass another with -n, or list all with: nave status -A"
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Message: message,
	}}
}
