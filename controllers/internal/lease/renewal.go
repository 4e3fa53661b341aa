package lease

import (
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// renewal is the last renewal by another holder that this replica has seen.
//
// client-go's elector times a Lease from when it first sees a renewal. If the hub went down just
// after one, the standby sees it only when the hub is back, and would then wait a whole duration
// for a leader that has long exited.
type renewal struct {
	holder string
	// renewTime is by the holder's clock, and the other times are by ours.
	renewTime time.Time
	firstSeen time.Time
	// sentBy is the latest time at which the holder can have sent it.
	sentBy time.Time
}

// next returns the renewal in a record that has just been read. It uses only the
// difference between two of the holder's times, so the clocks need not agree.
func (r renewal) next(record resourcelock.LeaderElectionRecord) renewal {
	now := time.Now()
	next := renewal{holder: record.HolderIdentity, renewTime: record.RenewTime.Time, firstSeen: now, sentBy: now}
	elapsed := next.renewTime.Sub(r.renewTime)
	switch sentBy := r.firstSeen.Add(elapsed); {
	case next.holder != r.holder || r.firstSeen.IsZero():
	case elapsed == 0:
		return r
	case elapsed > 0 && sentBy.Before(now):
		next.sentBy = sentBy
	}
	return next
}

// expired reports whether a whole duration has passed that the elector has not been able to count.
func (r renewal) expired(duration time.Duration) bool {
	return r.sentBy.Before(r.firstSeen) && time.Since(r.sentBy) > duration
}
