package v1alpha1

const (
	// ControllerLease names the Lease, in Nave's own namespace, of the replica that plans.
	// While such a replica runs, it renews the Lease at least every five seconds.
	ControllerLease = "nave"
	// StuckAnnotation is on that Lease while one of the holder's reconcilers has work and
	// finishes none. Its value is the time since when, as in RFC 3339.
	StuckAnnotation = "nave.dev/stuck-since"
)
