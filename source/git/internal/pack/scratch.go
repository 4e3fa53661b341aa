package pack

import "math/bits"

const (
	baseRoom    = 8 << 20      // the size of the largest base that stays in memory
	scratchRoom = 2 * baseRoom // the memory that all bases together may take
)

// A scratch lends spools for the bases of deltas. It reuses their memory and
// their files, so that a thousand deltas in a row take no more than two.
type scratch struct {
	all, free []*spool
	memory    int64 // the capacity of all spools
}

// take returns an empty spool for size bytes, which is in memory if they fit.
func (s *scratch) take(size int64) *spool {
	if len(s.free) == 0 {
		s.free = append(s.free, &spool{})
		s.all = append(s.all, s.free[0])
	}
	taken := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]

	have := int64(cap(taken.memory))
	if have < size && size <= baseRoom {
		// Rounding up to a power of two spares a growing file an allocation for each version.
		want := int64(1) << bits.Len64(uint64(size-1))
		if s.memory+want-have <= scratchRoom {
			s.memory += want - have
			taken.memory, have = make([]byte, 0, want), want
		}
	}
	taken.memory, taken.size, taken.room = taken.memory[:0], 0, 0
	if size <= have {
		taken.room = size
	}
	return taken
}

// release lets a later take have the spool, which may be nil.
func (s *scratch) release(taken *spool) {
	if taken != nil {
		s.free = append(s.free, taken)
	}
}

// close ends all spools, released or not.
func (s *scratch) close() {
	for _, taken := range s.all {
		taken.close()
	}
}
