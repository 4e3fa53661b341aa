package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/controllers/internal/renders"
)

const (
	// Timeout is how long another process may take over a question.
	Timeout = 2 * time.Minute
	// maxBytes bounds a question or an answer before compression.
	maxBytes = 256 << 20
)

// An envelope says whom to seal the answer for. That may hold the values of Secrets, and passes through the hub's storage.
type envelope struct {
	Asker    agentproto.PublicKeys `json:"asker"`
	Question Question              `json:"question"`
}

// A Relay takes an encoded question to a process that calls Serve, and returns what that does.
type Relay func(ctx context.Context, question []byte) (answer []byte, _ error)

// Ask implements Cluster.
func (relay Relay) Ask(ctx context.Context, q Question) (answer Answer, _ error) {
	keys, err := agentproto.NewKeys()
	if err != nil {
		return answer, err
	}
	question, err := pack(envelope{keys.Public(), q})
	if err != nil {
		return answer, fmt.Errorf("the question cannot be sent: %w", err)
	}
	sealed, err := relay(ctx, question)
	if err != nil {
		return answer, err
	}
	packed, err := keys.Open(sealed)
	if err == nil {
		err = unpack(packed, &answer)
	}
	switch {
	case err != nil:
		return Answer{}, fmt.Errorf("the answer cannot be read: %w", err)
	case answer.Failure != nil:
		return Answer{}, answer.Failure
	}
	return answer, nil
}

// Close implements Cluster.
func (Relay) Close() {}

// Serve answers an encoded question about the cluster of config. It fails only if it cannot even say why not.
func Serve(ctx context.Context, question []byte, name string, config *rest.Config, runner *renders.Runner) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var asked envelope
	if err := unpack(question, &asked); err != nil {
		return nil, fmt.Errorf("the question cannot be read: %w", err)
	}
	var answer Answer
	cluster, err := Dial(ctx, name, config, runner)
	if err == nil {
		defer cluster.Close()
		answer, err = cluster.Ask(ctx, asked.Question)
	}
	if err != nil {
		failure, _ := errors.AsType[*FailureError](err)
		answer = Answer{Failure: cmp.Or(failure, &FailureError{Message: err.Error()})}
	}
	packed, err := pack(answer)
	if err != nil {
		return nil, fmt.Errorf("the answer cannot be sent: %w", err)
	}
	return asked.Asker.Seal(packed)
}

func pack[T envelope | Answer](message T) ([]byte, error) {
	plain, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	packed, err := secretstore.Pack(plain, maxBytes)
	// Sealing adds a little.
	if err == nil && len(packed) > agentproto.MaxInquiryBytes*99/100 {
		return nil, fmt.Errorf("it takes more than %d MiB compressed", agentproto.MaxInquiryBytes>>20)
	}
	return packed, err
}

func unpack[T envelope | Answer](packed []byte, message *T) error {
	plain, err := secretstore.Unpack(packed, maxBytes)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, message)
}
