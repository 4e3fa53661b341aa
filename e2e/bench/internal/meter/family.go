package meter

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// tick is the unit of times in /proc.
const tick = 10 * time.Millisecond

// A Family is some children of this process, with their own. It is safe for concurrent use.
type Family struct {
	fs      procfs.FS
	belongs func(argv []string) bool

	mu sync.Mutex
	// parents saves reading every process of the machine each time.
	parents map[int]int
}

// NewFamily has the children, present and future, for whose command line belongs is true.
func NewFamily(belongs func(argv []string) bool) (*Family, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, fmt.Errorf("measuring processes needs Linux: %w", err)
	}
	return &Family{fs: fs, belongs: belongs}, nil
}

// OwnCPU returns the time used by this process, and by the children that it has had.
func OwnCPU() (time.Duration, error) {
	self, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	return cpuOf([]procfs.Proc{self})
}

// CPU returns the time used by the processes that run, and by all children that they have had.
func (f *Family) CPU() (time.Duration, error) {
	for {
		own, children, err := f.processes()
		if err != nil {
			return 0, err
		}
		// The children come last. If one has just ended, its time may be in neither place.
		used, err := cpuOf(slices.Concat(own, children))
		if !errors.Is(err, os.ErrNotExist) {
			return used, err
		}
	}
}

func cpuOf(processes []procfs.Proc) (used time.Duration, _ error) {
	for _, p := range processes {
		s, err := p.Stat()
		if err != nil {
			return 0, err
		}
		used += time.Duration(int(s.UTime+s.STime)+s.CUTime+s.CSTime) * tick
	}
	return used, nil
}

func (f *Family) processes() (own, children []procfs.Proc, _ error) {
	byParent, err := f.byParent()
	if err != nil {
		return nil, nil, err
	}
	for _, p := range byParent[os.Getpid()] {
		argv, _ := p.CmdLine() // One that has ended has none.
		if len(argv) == 0 || !f.belongs(argv) {
			continue
		}
		own = append(own, p)
		for _, child := range byParent[p.PID] {
			// Until it has a command line of its own, it shows its parent's memory too.
			if its, _ := child.CmdLine(); !slices.Equal(its, argv) {
				children = append(children, child)
			}
		}
	}
	return own, children, nil
}

func (f *Family) byParent() (byParent map[int][]procfs.Proc, _ error) {
	all, err := f.fs.AllProcs()
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	parents, byParent := map[int]int{}, map[int][]procfs.Proc{}
	for _, p := range all {
		parent, known := f.parents[p.PID]
		if !known {
			s, err := p.Stat()
			if err != nil {
				continue // It has ended.
			}
			parent = s.PPID
		}
		parents[p.PID], byParent[parent] = parent, append(byParent[parent], p)
	}
	f.parents = parents
	return byParent, nil
}
