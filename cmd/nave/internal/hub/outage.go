package hub

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// OutageError says that the hub cannot be followed for now.
type OutageError struct {
	// Since is when the hub last sent anything.
	Since time.Time
	// Cause is not unwrapped, lest a caller take a timeout or a refusal in it for its own.
	Cause error
}

func (e *OutageError) Error() string {
	since := e.Since.UTC().Format(time.RFC3339)
	if errors.Is(e.Cause, errSilent) {
		return fmt.Sprintf("%v, and has not since %s", e.Cause, since)
	}
	return fmt.Sprintf("%v (since %s)", e.Cause, since)
}

// DescribeOutage words what Follow tells of the hub.
func DescribeOutage(outage error) string {
	if outage == nil {
		return "The hub answers again"
	}
	return "Lost the hub, and trying again: " + outage.Error()
}

// unreachableError is for a request that got no answer.
type unreachableError struct {
	cluster string
	err     error
}

func (e *unreachableError) Error() string {
	return fmt.Sprintf("cannot reach %s: %v", e.cluster, e.err)
}
func (e *unreachableError) Unwrap() error { return e.err }

// IsUnreachable reports whether a request got no answer.
func IsUnreachable(err error) bool {
	_, unreachable := errors.AsType[*unreachableError](err)
	return unreachable
}

// isUnavailable reports whether a request has failed through no fault of its own.
func isUnavailable(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return IsUnreachable(err) || answered && status.Status().Code >= http.StatusInternalServerError
}
