package agentproto

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	kjson "sigs.k8s.io/json"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Orders are all that the hub has for one cluster.
type Orders struct {
	// Entries name every SyncTarget that the agent is to work on. It leaves the objects of any other as they are.
	Entries []Entry `json:"entries"`
	// Probe asks for a probe of the cluster whenever it changes.
	Probe string `json:"probe,omitempty"`
	// Inquiries are the IDs of the questions that wait for an answer.
	Inquiries []string `json:"inquiries,omitempty"`
}

// A Key names a SyncTarget.
type Key struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// An Entry concerns one SyncTarget.
type Entry struct {
	Key
	// Order is the JSON of an Order. Without one, the agent goes on as if it were offline.
	Order json.RawMessage `json:"order,omitempty"`
	// Suspension forbids writes. Only an entry with an Order lifts an earlier one.
	Suspension *Suspension `json:"suspension,omitempty"`
}

// A Suspension is a pause.
type Suspension struct {
	Message string `json:"message"`
	// Until, unless it is zero, is when the pause ends if the hub is away.
	Until time.Time `json:"until,omitzero"`
}

// Equal takes nil for no suspension.
func (s *Suspension) Equal(other *Suspension) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.Message == other.Message && s.Until.Equal(other.Until)
}

// An Order is one Sync's for the cluster.
type Order struct {
	// Version is the least that an agent must have to carry it out.
	Version int `json:"version"`
	// Epoch changes whenever the hub may have a status that the agent did not give it. The agent then goes on from the Target's.
	Epoch string `json:"epoch,omitempty"`
	Hub   Hub    `json:"hub"`
	// ClusterID is that of the one cluster on which it may be carried out.
	ClusterID string `json:"clusterID"`
	// User is whom to impersonate, if anybody.
	User   string              `json:"user,omitempty"`
	Target v1alpha1.SyncTarget `json:"target"`
	// Sealed is the JSON of Secrets, encrypted to the agent's key. It is absent if there are none.
	Sealed []byte `json:"sealed,omitempty"`
}

// Hub is the hub that gives an order.
type Hub struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// ID is its identity, and Takeovers are those whose place it may take, with when that was approved.
	ID        string               `json:"id"`
	Takeovers map[string]time.Time `json:"takeovers,omitempty"`
}

// Secrets are the values that an order needs and its Bundle lacks. They hold no key.
type Secrets struct {
	// Transcript has the plaintexts of SOPS values, by their ciphertexts.
	Transcript map[string]json.RawMessage `json:"transcript,omitempty"`
	// ValuesFrom holds the entries of helm.valuesFrom by their index, and Digest is their keyed digest.
	ValuesFrom map[int][]byte `json:"valuesFrom,omitempty"`
	Digest     string         `json:"digest,omitempty"`
	// Reason and Message say why the hub could not read them, if so.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// A TooNewError means that an order has a meaning which this binary does not know.
type TooNewError string

func (e TooNewError) Error() string { return string(e) }

// DecodeOrder reads an Entry's Order. With a TooNewError it also returns what it has understood, which is enough to report that.
func DecodeOrder(data []byte) (order Order, _ error) {
	unknown, err := kjson.UnmarshalStrict(data, &order, kjson.DisallowUnknownFields)
	if order.Version > Version {
		return order, TooNewError(fmt.Sprintf("the order has version %d, and the agent knows only %d", order.Version, Version))
	} else if err != nil {
		return order, fmt.Errorf("reading an order: %w", err)
	}
	for _, err := range unknown {
		// A field of the spec may be what protects an object. The decision only describes the order.
		if field, ok := errors.AsType[kjson.FieldError](err); ok {
			if path, _ := strings.CutPrefix(field.FieldPath(), "target."); strings.HasPrefix(path, "spec.") && !strings.HasPrefix(path, "spec.decision.") {
				return order, TooNewError("the order sets " + path + ", which the agent does not know")
			}
		}
	}
	return order, nil
}
