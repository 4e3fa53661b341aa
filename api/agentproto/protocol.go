// Package agentproto is the protocol between an agent and the hub's gateway: JSON over
// HTTPS, in which the agent begins every exchange.
//
// It carries state, not events. A poll returns all of the cluster's orders, and a report
// holds a whole status, so a message that is lost needs no recovery. Either side
// ignores fields that it does not know, but for those in an order's spec.
package agentproto

import (
	"net/url"
	"time"
)

// Version is the newest version of an order that this binary understands. It is
// raised when an order gains a meaning that an older agent must not overlook.
const Version = 1

// LeastVersion is that of an order which uses no later meaning. Most must keep it, or no Sync could
// upgrade an old agent. For the same reason, a new field of a SyncTarget's spec may have no default.
const LeastVersion = 1

// Paths. A change that an older peer cannot follow gets another prefix.
const (
	Prefix = "/agent/v1/"
	// JoinPath takes a POST of a Join.
	JoinPath = Prefix + "join"
	// OrdersPath takes a GET with a Heartbeat as its query. It answers with Orders, or waits while they match If-None-Match.
	OrdersPath = Prefix + "orders"
	// ReportsPath takes a POST of Reports.
	ReportsPath = Prefix + "reports"
	// BundlesPath is followed by NAMESPACE/NAME/PART, and gives a BundleSpec.
	BundlesPath = Prefix + "bundles/"
	// InquiriesPath is followed by an ID. A GET gives the question, and a POST takes the answer.
	InquiriesPath = Prefix + "inquiries/"
)

// TimeHeader is in each of the gateway's answers, and so tells them from a proxy's. It holds the hub's time, as in RFC 3339.
const TimeHeader = "Nave-Time"

// ServerName is the name in the certificate that the gateway makes for itself, which cannot know its public one.
const ServerName = "gateway.nave.invalid"

const (
	// PollHold is how long the gateway keeps a poll waiting. Proxies end a silent request after 30 seconds or more.
	PollHold = 25 * time.Second
	// SilentAfter is how long an agent may have no poll waiting before it counts as silent.
	SilentAfter = 15 * time.Second
)

// Limits.
const (
	MaxJoinBytes    = 4 << 10
	MaxReportsBytes = 2 << 20
	MaxInquiryBytes = 16 << 20
	// MaxReportsCost bounds the sum of Report.Cost in one request.
	MaxReportsCost = 250
	// MaxEvents bounds the Events of one Report, and MaxRepairs its repairs.
	MaxEvents  = 100
	MaxRepairs = 100
)

// Join trades a join token for the acceptance of some keys.
type Join struct {
	Cluster string     `json:"cluster"`
	Token   string     `json:"token"`
	Keys    PublicKeys `json:"keys"`
}

// A Heartbeat says how an agent and its cluster stand.
type Heartbeat struct {
	// Version is that of the agent's binary.
	Version string
	// ClusterID and KubernetesVersion are what the agent's last good probe found.
	ClusterID, KubernetesVersion string
	// Problem says why the agent cannot use its API server, if so.
	Problem string
	// Probed is the last Orders.Probe that a probe has followed.
	Probed string
}

func (h *Heartbeat) fields() map[string]*string {
	return map[string]*string{
		"version": &h.Version, "clusterID": &h.ClusterID, "kubernetesVersion": &h.KubernetesVersion,
		"problem": &h.Problem, "probed": &h.Probed,
	}
}

// Query encodes the Heartbeat.
func (h Heartbeat) Query() url.Values {
	query := url.Values{}
	for key, value := range h.fields() {
		if *value != "" {
			query.Set(key, *value)
		}
	}
	return query
}

// HeartbeatIn undoes Heartbeat.Query.
func HeartbeatIn(query url.Values) (h Heartbeat) {
	for key, value := range h.fields() {
		*value = query.Get(key)
	}
	return h
}

// An Error is the body of an answer that is no success.
type Error struct {
	Cause   Cause  `json:"cause,omitempty"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// A Cause marks the errors on which an agent acts.
type Cause string

// Causes.
const (
	// NotAccepted means that the hub does not accept the agent's keys, or its join token.
	NotAccepted Cause = "NotAccepted"
	// WrongTime means that the request's token does not hold at the hub's time.
	WrongTime Cause = "WrongTime"
)
