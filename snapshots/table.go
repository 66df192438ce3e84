package snapshots

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// ErrDisagree marks a table of a union that has other columns in one root than in another.
var ErrDisagree = errors.New("the roots disagree")

// Table is a table at a point.
type Table struct {
	Point Point
	Parts []Part
}

// Part is a table in one root.
type Part struct {
	Snapshot
	State      *catalog.Table
	Definition *records.Definition
}

// Data reads the part's files.
func (p Part) Data() *TableData { return p.Root.tableData(p.State.ID) }

type definitionKey struct {
	root     *Root
	table    uint64
	snapshot int64
}

// Definition returns the columns that a table was given at a snapshot. The caller must not change them.
func (r *Root) Definition(ctx context.Context, table uint64, snapshot int64) (*records.Definition, error) {
	return remember(ctx, r.roots, definitionKey{r, table, snapshot}, func() (definition *records.Definition, _ int64, err error) {
		err = r.Read(ctx, func(c *catalog.Catalog) error {
			definition, err = c.Definition(ctx, table, snapshot)
			return err
		})
		return definition, int64(16 * proto.Size(definition)), err
	})
}

func (p Point) tableByID(ctx context.Context, ids map[*Root]uint64) (*Table, error) {
	t := &Table{Point: p, Parts: make([]Part, len(p.Parts))}
	err := each(p.Parts, func(i int, s Snapshot) error {
		part, id := &t.Parts[i], ids[s.Root]
		if part.Snapshot = s; id == 0 {
			return nil
		}
		err := s.Read(ctx, func(c *catalog.Catalog) (err error) {
			part.State, err = c.Table(ctx, id, s.Number)
			return err
		})
		if err == nil && part.State != nil && !part.State.Dropped {
			part.Definition, err = s.Root.Definition(ctx, id, part.State.Definition)
		}
		return err
	})
	if t.Parts = slices.DeleteFunc(t.Parts, func(part Part) bool { return part.Definition == nil }); err != nil || len(t.Parts) == 0 {
		return nil, cmp.Or(err, fault.NotFound.Errorf("the table did not exist at snapshot %s", p.Label()))
	}
	for _, part := range t.Parts[1:] {
		if first := t.Parts[0]; !schema.SameShape(first.Definition.Columns, part.Definition.Columns) {
			return nil, fmt.Errorf("%w on the columns of table %s: %s has %s where %s has %s; until an alter makes them agree, read each root on its own, which in a mount is under @root/",
				ErrDisagree, t.Name(), first.Root.Name, firstDifference(first.Definition.Columns, part.Definition.Columns), part.Root.Name, firstDifference(part.Definition.Columns, first.Definition.Columns))
		}
	}
	return t, nil
}

func firstDifference(columns, others []*schema.Column) string {
	for i, c := range columns {
		if i >= len(others) || !schema.SameShape(columns[i:i+1], others[i:i+1]) {
			return names.Join(c.Name) + " " + schema.TypeSQL(c)
		}
	}
	return "no more columns"
}

func (t *Table) ids() map[*Root]uint64 {
	ids := map[*Root]uint64{}
	for _, part := range t.Parts {
		ids[part.Root] = part.State.ID
	}
	return ids
}

// At returns the same table at another point, whatever its name was there.
func (t *Table) At(ctx context.Context, p Point) (*Table, error) {
	return p.tableByID(ctx, t.ids())
}

// Name is the table's, at its point.
func (t *Table) Name() names.Table { return t.Parts[0].State.FullName() }

// Columns are the table's. Their ids are those of its first part.
func (t *Table) Columns() []*schema.Column { return t.Parts[0].Definition.Columns }

// Version is equal for two tables that are the same tables in the same states.
func (t *Table) Version() string {
	var version strings.Builder
	for _, part := range t.Parts {
		fmt.Fprintf(&version, "%d:%d@%d,", part.Root.ID(), part.State.ID, part.State.Since)
	}
	return version.String()
}

// Totals adds up the table's parts.
func (t *Table) Totals() (rows, files, bytes int64) {
	for _, part := range t.Parts {
		rows, files, bytes = rows+part.State.Rows, files+part.State.Files, bytes+part.State.Bytes
	}
	return rows, files, bytes
}

// Time is when the table last changed.
func (t *Table) Time() time.Time {
	var micros int64
	for _, part := range t.Parts {
		micros = max(micros, part.State.Micros)
	}
	return time.UnixMicro(micros)
}

// partitions returns the table's partition keys, or an error if its roots disagree on them.
func (t *Table) partitions() ([]partitioning.Key, error) {
	first := partitioning.KeysOf(t.Parts[0].Definition)
	for _, part := range t.Parts[1:] {
		if other := partitioning.KeysOf(part.Definition); fmt.Sprint(other) != fmt.Sprint(first) {
			return nil, fmt.Errorf("table %s is partitioned by %s in root %s, but by %s in root %s", t.Name(), first, t.Parts[0].Root.Name, other, part.Root.Name)
		}
	}
	return first, nil
}

// Boundary returns the first partition key, and the earliest value of it that any root still has
// open. That is nil if a root has sealed nothing, or has another first key.
func (t *Table) Boundary() (key partitioning.Key, openFrom scalar.Key) {
	for i, part := range t.Parts {
		partitions := partitioning.KeysOf(part.Definition)
		if part.State.OpenFrom == nil || len(partitions) == 0 || i > 0 && partitions[0].String() != key.String() {
			return key, nil
		}
		if i == 0 || bytes.Compare(part.State.OpenFrom, openFrom) < 0 {
			key, openFrom = partitions[0], part.State.OpenFrom
		}
	}
	return key, openFrom
}

// History returns the numbers of the snapshots that changed a part. It begins where the root's kept
// snapshots did when the part's own was made, so that it never changes.
func (p Part) History(ctx context.Context) ([]int64, error) {
	return remember(ctx, p.Root.roots, historyKey{p.Snapshot, p.State.ID}, func() (numbers []int64, _ int64, err error) {
		err = p.Read(ctx, func(c *catalog.Catalog) error {
			snapshot, err := c.Snapshot(ctx, p.Number)
			if err == nil {
				numbers, err = c.History(ctx, p.State.ID, snapshot.Oldest, p.Number)
			}
			return err
		})
		return numbers, 8 * int64(cap(numbers)), err
	})
}

type historyKey struct {
	snapshot Snapshot
	table    uint64
}
