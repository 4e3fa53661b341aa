package git

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/nave-gitops/nave/source/git/internal/pack"
)

// Limits bound what a repository may cost. Exceeding one is ErrTooLarge.
type Limits struct {
	// FetchBytes bounds the download of a commit and its submodules; zero means
	// 1 GiB. It may expand to ten times as much, and hold an object per 512 bytes
	// (10,000 at least).
	FetchBytes int64
	// FileBytes bounds a file that is read; zero means 32 MiB.
	FileBytes int64
}

// maxMetadata bounds what is parsed in memory whatever the Limits: the list of
// refs, a commit, a tag, a folder's listing.
const maxMetadata = 64 << 20

func (l Limits) withDefaults() Limits {
	return Limits{FetchBytes: cmp.Or(l.FetchBytes, 1<<30), FileBytes: cmp.Or(l.FileBytes, 32<<20)}
}

func (l Limits) pack() pack.Limits {
	return pack.Limits{
		Bytes: l.FetchBytes, Objects: max(l.FetchBytes/512, 10_000), Expanded: 10 * min(l.FetchBytes, math.MaxInt64/10),
	}
}

// nameFlag tells the user which flag lifts a limit of the pack.
func (l Limits) nameFlag(err error) error {
	switch {
	case errors.Is(err, pack.ErrBytes):
		return l.errDownload()
	case errors.Is(err, pack.ErrObjects):
		return fmt.Errorf("%w: the fetch has more than the %d objects that --max-fetch-size allows",
			ErrTooLarge, l.pack().Objects)
	case errors.Is(err, pack.ErrExpanded):
		return fmt.Errorf("%w: the fetch expands to more than ten times --max-fetch-size (%s)",
			ErrTooLarge, formatSize(l.FetchBytes))
	}
	return err
}

func (l Limits) errDownload() error {
	return fmt.Errorf("%w: the fetch exceeds --max-fetch-size (%s)", ErrTooLarge, formatSize(l.FetchBytes))
}

func (l Limits) capRefs(r io.Reader) io.Reader {
	tooMany := fmt.Errorf("%w: the list of refs exceeds %s", ErrTooLarge, formatSize(maxMetadata))
	return &capped{&capped{r, l.FetchBytes, l.errDownload()}, maxMetadata, tooMany}
}

// A budget is what the repositories of one fetch have left of the Limits.
type budget struct {
	limits Limits
	pack   pack.Limits
}

func (l Limits) budget() budget { return budget{limits: l, pack: l.pack()} }

func (b *budget) capDownload(r io.Reader) io.Reader {
	return &capped{r, b.pack.Bytes, b.limits.errDownload()}
}

// spend is also called for a pack that an earlier fetch downloaded, or what
// passes today would fail after a restart.
func (b *budget) spend(cost pack.Cost) error {
	b.pack.Bytes -= cost.Bytes
	b.pack.Objects -= cost.Objects
	b.pack.Expanded -= cost.Expanded
	switch {
	case b.pack.Bytes < 0:
		return b.limits.errDownload()
	case b.pack.Objects < 0:
		return b.limits.nameFlag(pack.ErrObjects)
	case b.pack.Expanded < 0:
		return b.limits.nameFlag(pack.ErrExpanded)
	}
	return nil
}

// capped fails where io.LimitReader would pretend that the input had ended.
type capped struct {
	r        io.Reader
	left     int64
	exceeded error
}

func (c *capped) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if c.left -= int64(n); c.left < 0 {
		return 0, c.exceeded
	}
	return n, err
}

func formatSize(n int64) string {
	unit := "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if n == 0 || n%1024 != 0 {
			break
		}
		n, unit = n/1024, larger
	}
	return fmt.Sprintf("%d %s", n, unit)
}
