//go:build !unix

package render

import "time"

// cpuTime is unknown here, so only an overdue job brings another child.
func cpuTime() time.Duration { return 0 }
