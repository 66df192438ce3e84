package snapshots

import (
	"context"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/schema"
)

// Span is the snapshots after one point, up to another.
type Span struct {
	From, To Point
	// single is set for one commit, named as such.
	single bool
}

// Span resolves "A..B", or "N" for that one commit. It fails unless their changes are on record.
func (l *Lake) Span(ctx context.Context, label string) (span Span, err error) {
	from, to, isRange := strings.Cut(label, "..")
	if isRange {
		if span.From, err = l.At(ctx, from); err == nil {
			span.To, err = l.At(ctx, to)
		}
	} else if span.To, err = l.At(ctx, label); err == nil {
		span.From, span.single = Point{l, slices.Clone(span.To.Parts)}, true
		for i := range span.From.Parts {
			span.From.Parts[i].Number = max(span.From.Parts[i].Number-1, 0)
		}
	}
	if err != nil {
		return span, err
	}
	if !slices.EqualFunc(span.From.Parts, span.To.Parts, func(a, b Snapshot) bool { return a.Root == b.Root && a.Number <= b.Number }) || span.single && len(span.To.Parts) > 1 {
		return span, fault.NotFound.Errorf("%s is not a range from a snapshot to a later one of the same roots", label)
	}
	return span, span.Check(ctx)
}

// Check fails if any of the span's history has expired.
func (s Span) Check(ctx context.Context) error {
	return each(s.To.Parts, func(i int, to Snapshot) error {
		return to.Root.Read(ctx, func(c *catalog.Catalog) error { return c.CheckChanges(ctx, s.From.Parts[i].Number, to.Number) })
	})
}

// Tables lists the tables at the span's end, and those that it dropped.
func (s Span) Tables(ctx context.Context) (tables []names.Table, err error) {
	seen := map[names.Table]bool{}
	for _, point := range []Point{s.To, s.From} {
		members, err := point.members(ctx)
		if err != nil {
			return nil, err
		}
		for _, member := range members {
			if member.View != nil || seen[member.Name.Fold()] {
				continue
			}
			if seen[member.Name.Fold()] = true; point.Label() != s.To.Label() {
				if dropped, err := s.dropped(ctx, member.Name); err != nil {
					return nil, err
				} else if len(dropped) == 0 {
					continue
				}
			}
			tables = append(tables, member.Name)
		}
	}
	return tables, nil
}

// dropped returns the parts of the table that had a name at the span's start, and were gone by its end.
func (s Span) dropped(ctx context.Context, name names.Table) ([]Part, error) {
	then, err := s.From.Table(ctx, name)
	if fault.NotFound.Is(err) {
		return nil, s.Check(ctx)
	} else if err != nil {
		return nil, err
	}
	now, err := s.To.tableByID(ctx, then.ids(), true)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(now.Parts, func(part Part) bool { return !part.State.Dropped }), nil
}

// ChangedFile is a file of rows that a snapshot inserted or deleted.
type ChangedFile struct {
	catalog.ChangedFile
	Data *TableData
}

// Changes are a table's over a span.
type Changes struct {
	Columns           []*schema.Column
	Inserted, Deleted []ChangedFile
}

type changesKey struct {
	from, to string
	single   bool
	root     *Root
	name     names.Table
}

// Changes returns the rows that the span inserted into a table and deleted from it. It fails, with
// kind fault.Invalid, if the columns changed; one commit that changed only them has no rows to show.
func (s Span) Changes(ctx context.Context, name names.Table) (*Changes, error) {
	if err := s.Check(ctx); err != nil {
		return nil, err
	}
	key := changesKey{s.From.Label(), s.To.Label(), s.single, s.To.Parts[0].Root, name}
	return remember(ctx, s.To.Lake.roots, key, func() (*Changes, int64, error) {
		parts, err := s.dropped(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		if now, err := s.To.Table(ctx, name); err == nil {
			parts = append(now.Parts, parts...)
		} else if !fault.NotFound.Is(err) || len(parts) == 0 {
			return nil, 0, err
		}
		changes := &Changes{Columns: parts[0].Definition.Columns}
		for _, part := range parts {
			if err := s.add(ctx, changes, part); err != nil {
				return nil, 0, err
			}
		}
		return changes, int64(len(changes.Inserted)+len(changes.Deleted)) * 4 * entrySize, nil
	})
}

func (s Span) add(ctx context.Context, changes *Changes, part Part) error {
	after := s.From.Parts[slices.IndexFunc(s.From.Parts, func(from Snapshot) bool { return from.Root == part.Root })].Number
	var inserted, deleted []catalog.ChangedFile
	var beforeColumns *catalog.Table
	err := part.Root.Read(ctx, func(c *catalog.Catalog) (err error) {
		if part.State.ColumnsChanged > after && !s.single {
			beforeColumns, err = c.Table(ctx, part.State.ID, part.State.ColumnsChanged-1)
		}
		if err == nil {
			inserted, deleted, err = c.Changes(ctx, part.State.ID, after, part.Number)
		}
		return err
	})
	if err != nil {
		return err
	}
	otherShape := func(f catalog.ChangedFile) bool { return f.Definition != part.State.ColumnsChanged }
	if beforeColumns != nil || !schema.SameShape(changes.Columns, part.Definition.Columns) || slices.ContainsFunc(slices.Concat(inserted, deleted), otherShape) {
		return fault.Invalid.Errorf("the columns of table %s changed between snapshots %s and %s, at %d; read the changes on either side of that, or the whole table",
			part.State.FullName(), s.From.Label(), s.To.Label(), part.State.ColumnsChanged)
	}
	for _, f := range inserted {
		changes.Inserted = append(changes.Inserted, ChangedFile{f, part.Data()})
	}
	for _, f := range deleted {
		changes.Deleted = append(changes.Deleted, ChangedFile{f, part.Data()})
	}
	return nil
}
