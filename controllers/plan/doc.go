// Package plan decides what each cluster should have, and sums up how the fleet
// stands. Its functions are pure: they make no request and read no clock.
//
// The controller and the preview take a Sync through the same steps:
//
//  1. [Graph.Validate] checks the spec, and [Parentage.Check] that it is the commit's.
//  2. [Snapshot.Resolve] gives the jobs, which the caller renders.
//  3. [Snapshot.Propose] makes a release of their results.
//  4. [Decide] gives each cluster its order: rollbacks first, then waves, then removals.
//  5. [Index] says which objects other Syncs want, so that no prune takes them.
package plan
