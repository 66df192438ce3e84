// Package excerpt writes a range of a table's rows as text, and reads only the row groups that hold them.
package excerpt

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
)

// The limits of one excerpt. They follow from no setting, so that a path which one reader can open, all can.
const (
	MaxRows  = 100_000
	MaxBytes = 64 << 20
	// maxStored is for a refusal before anything is fetched. Tiny files take more room than their text does.
	maxStored = 4 * MaxBytes
)

// Excerpt is some rows of a table, in the order of its data/.
type Excerpt struct {
	Table *snapshots.Table
	// Skip is how many rows come before them. Count may reach past the table's end.
	Skip, Count int64
	// Format is txt, csv or jsonl.
	Format string
}

// present is how many of the rows the table has.
func (e Excerpt) present() int64 {
	rows, _, _ := e.Table.Totals()
	return max(min(e.Count, rows-e.Skip), 0)
}

// Check refuses an excerpt of too many rows. It reads nothing.
func (e Excerpt) Check() error {
	if e.present() > MaxRows {
		return e.tooLarge(humanize.Comma(MaxRows) + " rows")
	}
	if err := engine.Available(); err != nil {
		return fmt.Errorf("rows cannot be shown as text: %w", err)
	}
	return nil
}

func (e Excerpt) tooLarge(limit string) error {
	version, _ := e.Table.Label()
	version = cmp.Or(version, e.Table.Point.Label())
	if _, err := strconv.ParseInt(version, 10, 64); err != nil {
		version = names.Literal(version)
	}

	statement := fmt.Sprintf("FROM %s AT (VERSION => %s) LIMIT %d OFFSET %d", e.Table.Name().SQL(), version, e.present(), e.Skip)
	return fault.Invalid.Errorf("that range is over the limit of %s; ask for fewer rows, or use: rlfs sql ROOT %s ‹format› csv", limit, shellescape.Quote(statement))
}

// Write gives the same bytes each time. It starts an engine with a budget of memory, and keeps its files in a folder.
func (e Excerpt) Write(ctx context.Context, out io.Writer, dir *scratch.Dir, memory int64) error {
	from, err := e.fetch(ctx, dir)
	if err != nil {
		return err
	}

	db := engine.New(engine.Options{Dirs: []string{dir.Path}, Memory: memory, MemorySetting: "‹memory›"})
	defer db.Close()
	buffered := bufio.NewWriter(io.MultiWriter(e.newAllowance(), out))
	err = db.With(ctx, func(s *engine.Session) error { return e.print(s, from, buffered) })
	if err != nil {
		return dir.Hide(err)
	}
	return buffered.Flush()
}

// allowance counts bytes, and fails once there are more than an excerpt may have.
type allowance struct {
	left   int
	excess error
}

func (e Excerpt) newAllowance() *allowance {
	return &allowance{left: MaxBytes, excess: e.tooLarge(display.Bytes(MaxBytes))}
}

func (a *allowance) spend(bytes int) error {
	a.left -= bytes
	if a.left < 0 {
		return a.excess
	}
	return nil
}

func (a *allowance) Write(data []byte) (int, error) { return len(data), a.spend(len(data)) }
