package apply

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

const maxMessage = 512

var (
	// immutable matches the API server's ways of refusing a change that a new object could have.
	immutable         = regexp.MustCompile(`(?i)immutable|may not (be )?change|failed rule: self == oldSelf|cannot change roleRef|updates to .* are forbidden`)
	deniedAsImmutable = regexp.MustCompile(`(?is)denied (the )?request.*immutable`)
	// valueFree matches the parts of a server's message that cannot quote the object.
	valueFree = regexp.MustCompile(`admission webhook "[^"]*" denied the request|failed calling webhook "[^"]*"|` +
		`ValidatingAdmissionPolicy '[^']*' with binding '[^']*' denied request|User "[^"]*" cannot \w+ resource "[^"]*"|` +
		`namespaces "[^"]*" not found|\.[\w.]+: field not declared in schema|exceeded quota|field is immutable|is being terminated`)
	// fieldPath matches a field of a Secret. A webhook may put anything in a cause.
	fieldPath = regexp.MustCompile(`^(data|type|immutable|metadata)([.\[][\w./\[\]-]*)?$`)
	// specPath matches a field of a built-in kind up to the first key of a map, which those put in brackets.
	specPath = regexp.MustCompile(`^spec(\.[a-z][A-Za-z]{0,39}|\[\d+\])+`)
	// misfit matches the refusal of a manifest that does not fit its schema or its Go type.
	misfit = regexp.MustCompile(`failed to create typed patch object|unable to convert unstructured object`)
	// staleVersion matches a failure to convert the object to the API version of one of its managers.
	staleVersion = regexp.MustCompile(`(?s)failed to (prune fields|convert).*(field not declared in schema|expected .*, got)|invalid group/version`)
	// echo matches a whole value that the server quotes in a cause.
	echo = regexp.MustCompile(`(?s)Invalid value: [\w.]*[{\[].*?[}\]]: `)
)

// isInvalid reports whether the server would refuse the same manifest again. A
// manifest that does not fit the schema gets a 500, so the code cannot decide.
func isInvalid(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) ||
		err != nil && misfit.MatchString(err.Error())
}

// isOutage reports whether a request failed through no fault of its content.
func isOutage(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err) ||
			apierrors.IsUnauthorized(err)
	}
	_, unanswered := errors.AsType[*url.Error](err)
	return unanswered || errors.Is(err, context.DeadlineExceeded)
}

// isRefusal reports whether a request is known to have changed nothing.
func isRefusal(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && !apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err)
}

func isStaleVersion(err error) bool { return err != nil && staleVersion.MatchString(err.Error()) }

// isImmutable reports whether the server has refused a change to an immutable field. Its other
// complaints may follow from that, as when a Job would lose the labels that it was given.
func isImmutable(err error) bool {
	causes := causesOf(err)
	// A webhook or a policy chooses its own status. Unless it says just this, it may be forbidding changes for now.
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && (len(causes) == 0 || apierrors.IsForbidden(err)) {
		return deniedAsImmutable.MatchString(status.Error())
	}
	return apierrors.IsInvalid(err) &&
		slices.ContainsFunc(causes, func(c metav1.StatusCause) bool { return immutable.MatchString(c.Message) })
}

// refusedNulls returns the fields that the server says may not be null.
func refusedNulls(err error) sets.Set[string] {
	refused := sets.New[string]()
	for _, cause := range causesOf(err) {
		if cause.Type == metav1.CauseTypeTypeInvalid && strings.Contains(cause.Message, `"null"`) {
			refused.Insert(cause.Field)
		}
	}
	return refused
}

// missesValue reports whether all that the server has found are fields that are null or absent.
func missesValue(err error) bool {
	nulls, causes := refusedNulls(err), causesOf(err)
	faults := slices.DeleteFunc(slices.Clone(causes), func(c metav1.StatusCause) bool {
		// A cause without a field says that rules were not checked, because of the others.
		return nulls.Has(c.Field) || c.Type == metav1.CauseTypeFieldValueRequired || c.Field == "<nil>"
	})
	return len(causes) > 0 && len(faults) == 0 && apierrors.IsInvalid(err)
}

func causesOf(err error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}

// explain words an error for a status: short, the same each time, and without
// anything that a server or a webhook said about confidential content.
func (o *threeWay) explain(err error) string {
	message := err.Error()
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && confidential(o) {
		message = strings.Replace(message, status.Error(), withheld(status), 1)
	} else if errors.Is(err, context.DeadlineExceeded) {
		message = "the cluster did not answer in time"
	} else if _, ok := errors.AsType[*url.Error](err); ok {
		message = "the connection to the cluster failed"
	}
	message = echo.ReplaceAllString(message, "")
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "…"
	}
	return message
}

// confidential reports whether an object is a Secret, or has decrypted values. A
// webhook also sees the live object, which may have some that the manifest lacks.
func confidential(o *threeWay) bool {
	if secret := manifest.KindOf(o.ref) == manifest.Secret || o.live.decrypted; secret || o.manifest == nil {
		return secret
	}
	obj, err := o.manifest.Object()
	return err != nil || obj.GetAnnotations()[v1alpha1.DecryptedAnnotation] != ""
}

// withheld returns the parts of a server's answer that hold no value.
func withheld(status *apierrors.StatusError) string {
	parts := valueFree.FindAllString(status.Error(), 3)
	for _, cause := range causesOf(status) {
		if fieldPath.MatchString(cause.Field) {
			parts = append(parts, fmt.Sprintf("%s: %s", cause.Field, cause.Type))
		} else if field := specPath.FindString(cause.Field); field != "" && isBuiltInValidation(status) {
			parts = append(parts, fmt.Sprintf("%s: %s", field, cause.Type))
		}
	}
	parts = append(parts, "the rest of the message is withheld, as it may quote a secret value")
	return fmt.Sprintf("refused with status %d: %s", status.ErrStatus.Code, strings.Join(parts, "; "))
}

// isBuiltInValidation reports whether the causes are Kubernetes' own, about one of its own kinds.
func isBuiltInValidation(status *apierrors.StatusError) bool {
	details := status.ErrStatus.Details
	return !strings.HasPrefix(status.Error(), "admission webhook ") &&
		!manifest.Custom(schema.GroupKind{Group: details.Group, Kind: details.Kind})
}
