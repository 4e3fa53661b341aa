package signin

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

// maxSessions bounds those of one person. The oldest ends first.
const maxSessions = 20

// A Person is who the hub takes somebody for.
type Person struct {
	Name   string
	Groups []string
}

// Equal also compares their groups.
func (p Person) Equal(other Person) bool {
	return p.Name == other.Name && slices.Equal(p.Groups, other.Groups)
}

// A Session is one browser's sign-in. Its context ends with it.
type Session struct {
	Person
	context.Context
	end context.CancelFunc
}

// sessions live in memory, so that signing out ends one at once and no cookie outlasts it.
type sessions struct {
	mu sync.Mutex
	// byID is for requests, and byPerson has each person's, the oldest first.
	byID     map[string]*Session
	byPerson map[string][]*Session
}

func (all *sessions) begin(ctx context.Context, p Person, lifetime time.Duration) (id string, _ *Session) {
	id, s := rand.Text(), &Session{Person: p}
	s.Context, s.end = context.WithTimeout(ctx, lifetime)
	all.mu.Lock()
	defer all.mu.Unlock()
	all.byID[id], all.byPerson[p.Name] = s, append(all.byPerson[p.Name], s)
	for _, old := range all.byPerson[p.Name][:max(0, len(all.byPerson[p.Name])-maxSessions)] {
		old.end()
	}
	context.AfterFunc(s, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		delete(all.byID, id)
		if all.byPerson[p.Name] = slices.DeleteFunc(all.byPerson[p.Name], func(other *Session) bool { return other == s }); len(all.byPerson[p.Name]) == 0 {
			delete(all.byPerson, p.Name)
		}
	})
	return id, s
}

func (all *sessions) get(id string) *Session {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s := all.byID[id]; s != nil && s.Err() == nil {
		return s
	}
	return nil
}
