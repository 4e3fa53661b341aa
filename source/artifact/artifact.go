// Package artifact is what a source gives: a tree of files, and the revision that they are of.
package artifact

import "io/fs"

// An Artifact is immutable, and safe for concurrent use. It follows no symbolic link.
type Artifact interface {
	fs.FS
	// ID differs whenever the files do. Up to a plus sign, it is the Revision.
	ID() string
	// Revision is a commit's hash, or a manifest's digest.
	Revision() string
	// Parent is the revision that it was made from, or empty if there is no such history.
	Parent() string
	// Subject describes it in one line.
	Subject() string
	// Author is the name that it gives for its author, or empty.
	Author() string
}

// None is the Artifact of a Sync without a source: an empty folder with no revision.
var None Artifact = none{NewTree(0)}

type none struct{ *Tree }

func (none) ID() string       { return "+none" }
func (none) Revision() string { return "" }
func (none) Parent() string   { return "" }
func (none) Subject() string  { return "" }
func (none) Author() string   { return "" }
