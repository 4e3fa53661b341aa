package mailbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
)

type inquiry struct {
	question []byte
	answer   chan []byte
}

// Ask leaves a question for a cluster's agent, and waits for the answer.
func (s *Set) Ask(ctx context.Context, cluster string, question []byte) ([]byte, error) {
	id, asked := rand.Text(), &inquiry{question, make(chan []byte, 1)}
	b := s.lock(cluster)
	b.inquiries[id] = asked
	b.wake()
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.inquiries, id)
	}()
	select {
	case answer := <-asked.answer:
		if len(answer) == 0 {
			return nil, errors.New("the agent could not send its answer, and its log says why; a proxy before the gateway may limit the size of requests")
		}
		return answer, nil
	case <-ctx.Done():
		return nil, errors.New("the agent has not answered in time")
	}
}

// Question returns one that waits for a cluster's agent, or nil.
func (s *Set) Question(cluster, id string) []byte {
	b := s.lock(cluster)
	defer b.mu.Unlock()
	return cmp.Or(b.inquiries[id], &inquiry{}).question
}

// Answer passes an answer on, if its question still waits. An empty one says that the agent has given up.
func (s *Set) Answer(cluster, id string, answer []byte) {
	b := s.lock(cluster)
	defer b.mu.Unlock()
	if asked := b.inquiries[id]; asked != nil {
		asked.answer <- answer
		delete(b.inquiries, id)
	}
}
