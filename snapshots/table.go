package snapshots

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Table is a table at a point.
type Table struct {
	Point Point
	Parts []Part
}

// Part is a table in one root.
type Part struct {
	Snapshot
	State      *catalog.Table
	Definition *catalog.DefinitionRecord
	// version is set for a source's table. The Snapshot is then a mirror's.
	version foreign.Table
}

// Data reads the part's files.
func (p Part) Data() *TableData {
	data := p.Root.tableData(p.State.ID)
	data.noteState(p.State)
	return data
}

// Table returns the table of a name, given in any case. It fails with ErrDisagree if its roots disagree on its columns.
func (p Point) Table(ctx context.Context, name TableName) (*Table, error) {
	found, err := p.lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	if found.first().View != nil {
		return nil, fault.NotFound.Errorf("%s is a view, not a table", name)
	}

	for i, bound := range found {
		if bound == nil {
			continue
		}
		root := p.Parts[i].Root
		if bound.View != nil {
			return nil, fmt.Errorf("%w: %s is a view in root %s, and a table in another", ErrDisagree, name, root.Name)
		}
	}

	return p.join(func(i int, s Snapshot) (Part, error) {
		if found[i] == nil {
			return Part{}, nil
		}
		source := s.Root.source()
		if source == nil {
			return s.part(ctx, found[i].TableId)
		}

		table, err := source.Table(ctx, s.Number, name)
		if err != nil {
			return Part{}, err
		}
		return s.Root.partOf(ctx, table)
	})
}

// At returns the same table at another point, whatever its name was there.
func (t *Table) At(ctx context.Context, p Point) (*Table, error) {
	parts := map[*Root]Part{}
	for _, part := range t.Parts {
		parts[part.Root.member()] = part
	}

	return p.join(func(_ int, s Snapshot) (Part, error) {
		known, isThere := parts[s.Root.member()]
		if !isThere {
			return Part{}, nil
		}
		if !known.IsMirrored() {
			return s.part(ctx, known.State.ID)
		}

		table, err := known.version.At(ctx, s.Number)
		if err != nil {
			return Part{}, err
		}
		return s.Root.partOf(ctx, table)
	})
}

// join makes a table out of a part for each root, which is the zero Part if the root lacks the table.
func (p Point) join(partIn func(i int, s Snapshot) (Part, error)) (*Table, error) {
	parts := make([]Part, len(p.Parts))
	err := each(p.Parts, func(i int, s Snapshot) (err error) {
		parts[i], err = partIn(i, s)
		return err
	})
	if err != nil {
		return nil, err
	}

	parts = slices.DeleteFunc(parts, func(part Part) bool { return part.State == nil })
	if len(parts) == 0 {
		return nil, fault.NotFound.Errorf("the table did not exist at snapshot %s", p.Label())
	}
	t := &Table{Point: p, Parts: parts}
	if err := t.checkColumnsAgree(); err != nil {
		return nil, err
	}
	return t, nil
}

// part returns the table of an id, or the zero Part if the snapshot does not have it.
func (s Snapshot) part(ctx context.Context, id uint64) (Part, error) {
	state, err := s.tableState(ctx, id)
	if err != nil {
		return Part{}, err
	}
	if state == nil || state.Dropped {
		return Part{}, nil
	}

	definition, err := s.Root.Definition(ctx, id, state.Definition)
	if err != nil {
		return Part{}, err
	}
	return Part{Snapshot: s, State: state, Definition: definition}, nil
}

// tableState returns a table's state, which may say that it was dropped, or nil if it did not exist yet.
func (s Snapshot) tableState(ctx context.Context, id uint64) (*catalog.Table, error) {
	var state *catalog.Table
	err := s.Read(ctx, func(c *catalog.Catalog) (err error) {
		state, err = c.Table(ctx, id, s.Number)
		if err != nil || state == nil || state.Dropped {
			return err
		}
		return c.CheckTableKept(ctx, id, s.Number)
	})
	if err != nil {
		return nil, err
	}
	return state, nil
}

type definitionKey struct {
	root     *Root
	table    uint64
	snapshot int64
}

// definitionCost guesses a definition's size in memory from its size when encoded.
func definitionCost(definition *catalog.DefinitionRecord) int64 {
	return int64(16 * proto.Size(definition))
}

// Definition returns the columns that a table was given at a snapshot. The caller must not change them.
func (r *Root) Definition(ctx context.Context, table uint64, snapshot int64) (*catalog.DefinitionRecord, error) {
	key := definitionKey{root: r, table: table, snapshot: snapshot}
	return remember(ctx, r.roots, key, definitionCost, func() (*catalog.DefinitionRecord, error) {
		return catalog.Ask(ctx, r.Read, func(c *catalog.Catalog) (*catalog.DefinitionRecord, error) {
			return c.Definition(ctx, table, snapshot)
		})
	})
}

func (t *Table) checkColumnsAgree() error {
	first := t.Parts[0]
	for _, other := range t.Parts[1:] {
		ours := first.Definition.Columns
		theirs := other.Definition.Columns
		if !schema.SameShape(ours, theirs) {
			return fmt.Errorf("%w on the columns of table %s: %s has %s where %s has %s; until an alter makes them agree, read each root on its own, which in a mount is under @root/",
				ErrDisagree, t.Name(), first.Root.Name, firstDifference(ours, theirs), other.Root.Name, firstDifference(theirs, ours))
		}
	}
	return nil
}

// firstDifference describes the first of some columns that the others do not have in its place.
func firstDifference(columns, others []*Column) string {
	for i, c := range columns {
		if i >= len(others) || !schema.SameShape(columns[i:i+1], others[i:i+1]) {
			return names.Join(c.Name) + " " + schema.TypeSQL(c)
		}
	}
	return "no more columns"
}

// Check fails if the table's own history has been expired past its point since it was found.
func (t *Table) Check(ctx context.Context) error {
	for _, part := range t.Parts {
		if part.Number >= part.Root.Head().GetLatestTableExpiry() {
			continue
		}
		if _, err := part.tableState(ctx, part.State.ID); err != nil {
			return err
		}
	}
	return nil
}

// Name is the table's, at its point.
func (t *Table) Name() TableName { return t.Parts[0].State.FullName() }

// Columns are the table's. Their ids are those of its first part.
func (t *Table) Columns() []*Column { return t.Parts[0].Definition.Columns }

// Version is equal for two tables that are the same tables in the same states.
func (t *Table) Version() string {
	var version strings.Builder
	for _, part := range t.Parts {
		fmt.Fprintf(&version, "%d:%d@%d,", part.Root.ID(), part.State.ID, part.State.Since)
	}
	return version.String()
}

// Footprint is roughly the memory that is kept by whoever keeps the table. It is plumbing.
func (t *Table) Footprint() (bytes int) {
	for _, part := range t.Parts {
		bytes += int(definitionCost(part.Definition))
	}
	return bytes
}

// Totals adds up the table's parts.
func (t *Table) Totals() (rows, files, bytes int64) {
	for _, part := range t.Parts {
		rows += part.State.Rows
		files += part.State.Files
		bytes += part.State.Bytes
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
