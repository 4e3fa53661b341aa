package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DefaultCheckInterval is that of a Check which sets none.
const DefaultCheckInterval = 15 * time.Second

// Check is a measurement that must hold while a wave soaks. The hub makes it.
// +kubebuilder:validation:XValidation:rule="has(self.prometheus) != has(self.http)",message="needs exactly one of prometheus and http"
type Check struct {
	// Name is unique among the wave's checks.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Prometheus holds while every value of a query is within its limits.
	// +optional
	Prometheus *PrometheusCheck `json:"prometheus,omitempty"`
	// HTTP holds while an address answers a GET with success.
	// +optional
	HTTP *HTTPCheck `json:"http,omitempty"`
	// Interval is the time between two measurements. Without it, that is 15s.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`
	// InitialDelay is how long a cluster must have been healthy before the check's soak begins. Make it as long as
	// the range of a query, or the errors of the release before count against this one.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration, and not negative"
	// +optional
	InitialDelay metav1.Duration `json:"initialDelay,omitzero"`
	// FailureThreshold is how many measurements must miss the limit before the check fails. Without it, one does.
	// Each miss below the threshold begins the check's soak again.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	FailureThreshold int32 `json:"failureThreshold,omitempty"`
}

// CheckServer says whom a check asks, and as whom.
type CheckServer struct {
	// URL may hold variables, such as ${cluster.name}.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(https?://|\$\{)\S+$`
	URL string `json:"url"`
	// SecretRef names a Secret with `bearerToken`, or `username` and `password`. It may also have `ca.crt`, and
	// `tls.crt` with `tls.key`.
	// +optional
	SecretRef *LocalRef `json:"secretRef,omitempty"`
	// Headers are sent with each request, such as X-Scope-OrgID. They are no place for a credential.
	// +kubebuilder:validation:MaxProperties=10
	// +optional
	Headers map[string]string `json:"headers,omitempty"`
}

// PrometheusCheck is an instant query.
// +kubebuilder:validation:XValidation:rule="has(self.min) || has(self.max)",message="needs min or max"
type PrometheusCheck struct {
	CheckServer `json:",inline"`

	// Query is PromQL that gives a scalar or an instant vector. It may hold variables.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`
	// Min is the least value that holds: a number in quotes.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$`
	// +optional
	Min string `json:"min,omitempty"`
	// Max is the greatest value that holds: a number in quotes.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$`
	// +optional
	Max string `json:"max,omitempty"`
}

// HTTPCheck is a GET, which follows no redirect.
type HTTPCheck struct {
	CheckServer `json:",inline"`

	// Status is the one that holds. Without it, any from 200 to 299 does.
	// +kubebuilder:validation:Minimum=200
	// +kubebuilder:validation:Maximum=599
	// +optional
	Status int32 `json:"status,omitempty"`
}

// Server returns that of the check's one kind.
func (c *Check) Server() *CheckServer {
	if c.Prometheus != nil {
		return &c.Prometheus.CheckServer
	}
	return &c.HTTP.CheckServer
}

// CheckVerdict is what one measurement says.
type CheckVerdict string

// Verdicts of a measurement.
const (
	CheckHolds  CheckVerdict = "Holds"
	CheckMisses CheckVerdict = "Misses"
	// CheckUnknown is for no data, NaN and errors.
	CheckUnknown CheckVerdict = "Unknown"
)

// CheckResult is a measurement beside its limit.
type CheckResult struct {
	// Name is the check's.
	Name string `json:"name"`
	// Verdict is Holds, Misses, or Unknown if there is no value.
	Verdict CheckVerdict `json:"verdict"`
	// Value is what was measured, such as 0.004 or HTTP 200.
	// +optional
	Value string `json:"value,omitempty"`
	// Limit says what holds, such as "at most 0.01".
	Limit string `json:"limit"`
	// Cluster is the one that it was made for. It is empty for a check of the whole wave.
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// Message says why there is no value, or names the series that has it.
	// +optional
	Message string `json:"message,omitempty"`
}

// String returns the form that messages use, such as "the check errors measured 0.2, and must be at most 0.01".
func (r CheckResult) String() string {
	if r.Verdict == CheckUnknown {
		return "the check " + r.Name + " has no value, and must be " + r.Limit + ": " + r.Message
	}
	text := "the check " + r.Name + " measured " + r.Value + ", and must be " + r.Limit
	if r.Verdict == CheckHolds {
		text = "the check " + r.Name + " holds with " + r.Value + "; it must be " + r.Limit
	}
	if r.Message != "" {
		text += " " + r.Message
	}
	return text
}

// CheckOutcome is how a cluster stands with all the checks of its wave.
type CheckOutcome string

// Outcomes of a cluster's checks.
const (
	ChecksPending CheckOutcome = "Pending"
	ChecksPassed  CheckOutcome = "Passed"
	ChecksFailed  CheckOutcome = "Failed"
)

// CheckRecord says how the objects that a cluster has been given have fared with its wave's checks.
type CheckRecord struct {
	// Outcome is Pending, Passed or Failed.
	Outcome CheckOutcome `json:"outcome"`
	// Checks is a digest of those checks. Others are made anew, unless these have passed.
	Checks string `json:"checks"`
	// Request is the Sync's reconcile annotation at the last change of the outcome. Another lifts a failure.
	// +optional
	Request string `json:"request,omitempty"`
	// FailedAt is when they failed.
	// ---
	// The date-time format admits more than Go parses, and one such object would stop the cache.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	// +optional
	FailedAt *metav1.Time `json:"failedAt,omitempty"`
	// Results are the last measurements of those that have passed, or the one that has failed.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Results []CheckResult `json:"results,omitempty"`
}

// Cleared reports whether the checks keep nothing waiting. A nil record is that of a cluster without checks.
func (r *CheckRecord) Cleared() bool { return r == nil || r.Outcome == ChecksPassed }

// Failure returns the measurement that has failed, or nil.
func (r *CheckRecord) Failure() *CheckResult {
	if r == nil || r.Outcome != ChecksFailed || len(r.Results) == 0 || r.FailedAt == nil {
		return nil
	}
	return &r.Results[0]
}
