package v1alpha1

// ControllerLease names the Lease, in Nave's own namespace, of the replica that plans.
// While such a replica runs, it renews the Lease at least every five seconds.
const ControllerLease = "nave"
