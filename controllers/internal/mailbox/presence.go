package mailbox

import (
	"errors"
	"time"

	"github.com/nave-gitops/nave/api/agentproto"
)

// firstContact is how long a new leader waits for an agent. Its last poll may have stalled with the leader before.
const firstContact = agentproto.PollHold + agentproto.SilentAfter

// Presence is what is known of a cluster's agent. It is the zero Presence while that may yet call for the first time.
type Presence struct {
	agentproto.Heartbeat
	// Connected or Silent is set. Heard is when the agent last called, or else when the wait for it began.
	Connected, Silent bool
	Heard             time.Time
}

type presence struct {
	Presence
	keys agentproto.PublicKeys
	// polls counts them, so that the end of one that was replaced changes nothing.
	polls int
	// timer tells of silence, at silentAt.
	timer    *time.Timer
	silentAt time.Time
}

func (p *presence) stop() {
	if p.timer != nil {
		p.timer.Stop()
	}
}

// Expect returns how the agent with some keys stands. It asks that for a probe, whenever the token changes.
func (s *Set) Expect(cluster string, keys agentproto.PublicKeys, probe string) Presence {
	b := s.lock(cluster)
	defer b.mu.Unlock()
	s.admit(cluster, b, keys)
	if b.probe != probe {
		b.probe = probe
		b.wake()
	}
	if p := b.presence; p.Connected || p.Silent {
		return p.Presence
	}
	return Presence{}
}

// admit forgets an agent that had other keys, and has its poll look at them again.
func (s *Set) admit(cluster string, b *box, keys agentproto.PublicKeys) {
	if p := &b.presence; p.timer == nil || p.keys != keys {
		p.keys, p.Presence = keys, Presence{Heard: time.Now()}
		p.polls++
		s.expectWithin(cluster, b, firstContact)
		b.wake()
	}
}

func (s *Set) expectWithin(cluster string, b *box, d time.Duration) {
	p := &b.presence
	p.stop()
	p.silentAt = time.Now().Add(d)
	p.timer = time.AfterFunc(d, func() {
		b.mu.Lock()
		due := !time.Now().Before(p.silentAt)
		if due {
			p.Connected, p.Silent = false, true
		}
		b.mu.Unlock()
		if due {
			s.PresenceChanged(cluster)
		}
	})
}

// ErrOtherCluster means that the same keys are in use on two clusters, as after a disk has been cloned.
var ErrOtherCluster = errors.New("an agent with the same keys is connected from the cluster that the hub knows; join this one under a name of its own")

// Heartbeat notes that a poll has begun, until end is called. Accepted is the ID of the cluster that the hub knows, if any.
func (s *Set) Heartbeat(cluster string, keys agentproto.PublicKeys, accepted string, beat agentproto.Heartbeat) (end func(), _ error) {
	b := s.lock(cluster)
	defer b.mu.Unlock()
	s.admit(cluster, b, keys)
	p := &b.presence
	if p.Connected && p.ClusterID == accepted && accepted != "" && beat.ClusterID != accepted && beat.ClusterID != "" {
		return nil, ErrOtherCluster
	}
	if !p.Connected || p.Heartbeat != beat {
		defer s.PresenceChanged(cluster)
	}
	p.Presence = Presence{Heartbeat: beat, Connected: true, Heard: time.Now()}
	p.polls++
	own := p.polls
	s.expectWithin(cluster, b, agentproto.PollHold+agentproto.SilentAfter)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if p.polls == own {
			s.expectWithin(cluster, b, agentproto.SilentAfter)
		}
	}, nil
}
