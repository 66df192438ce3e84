package snapshots

import (
	"context"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Span is the snapshots after one point, up to another.
type Span struct {
	From, To Point
}

// Span resolves "A..B", or "N" for that one commit. It fails unless their changes are on record.
func (l *Lake) Span(ctx context.Context, label string) (Span, error) {
	span, err := l.spanEnds(ctx, label)
	if err != nil {
		return span, err
	}

	inOrder := func(a, b Snapshot) bool { return a.Root == b.Root && a.Number <= b.Number }
	if !slices.EqualFunc(span.From.Parts, span.To.Parts, inOrder) {
		return span, fault.NotFound.Errorf("%s is not a range from a snapshot to a later one of the same roots", label)
	}
	return span, span.Check(ctx)
}

func (l *Lake) spanEnds(ctx context.Context, label string) (span Span, err error) {
	from, to, isRange := strings.Cut(label, "..")
	if isRange {
		span.From, err = l.At(ctx, from)
		if err != nil {
			return span, err
		}
		span.To, err = l.At(ctx, to)
		return span, err
	}

	span.To, err = l.At(ctx, label)
	if err != nil {
		return span, err
	}
	if len(span.To.Parts) > 1 {
		return span, fault.NotFound.Errorf("%s is not one commit; name one root's, or a range such as a-12,b-40..a-15,b-41", label)
	}
	commit := span.To.Parts[0]
	span.From = Point{l, []Snapshot{{commit.Root, max(commit.Number-1, 0)}}}
	return span, nil
}

// Check fails if any of the span's history has expired.
func (s Span) Check(ctx context.Context) error {
	return each(s.To.Parts, func(i int, to Snapshot) error {
		return to.Root.Read(ctx, func(c *catalog.Catalog) error { return c.CheckChanges(ctx, s.From.Parts[i].Number, to.Number) })
	})
}

// Tables lists the names that are tables' at the span's end, and then those that were only at its start.
func (s Span) Tables(ctx context.Context) ([]names.Table, error) {
	var tables []names.Table
	seen := map[names.Table]bool{}
	for _, point := range []Point{s.To, s.From} {
		members, err := point.members(ctx)
		if err != nil {
			return nil, err
		}
		for _, member := range members {
			if member.View == nil && !seen[member.Name.Fold()] {
				seen[member.Name.Fold()] = true
				tables = append(tables, member.Name)
			}
		}
	}
	return tables, nil
}

type spanSchemasKey struct{ from, to, roots string }

// Schemas returns the sorted names of Tables, by schema. They must not be changed.
func (s Span) Schemas(ctx context.Context) (map[string][]string, error) {
	if err := s.Check(ctx); err != nil {
		return nil, err
	}

	key := spanSchemasKey{s.From.Label(), s.To.Label(), s.To.RootsID()}
	return remember(ctx, s.To.Lake.roots, key, func() (schemas map[string][]string, cost int64, err error) {
		tables, err := s.Tables(ctx)
		if err != nil {
			return nil, 0, err
		}

		schemas = map[string][]string{}
		for _, table := range tables {
			schemas[table.Schema] = append(schemas[table.Schema], table.Name)
			cost += int64(len(table.Name)) + 32
		}
		for _, inSchema := range schemas {
			slices.Sort(inSchema)
		}
		return schemas, cost, nil
	})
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

// Changes is Feed for a caller that reads files as they are stored. It fails, with kind fault.Invalid,
// if one of them has other columns than the table at the span's end.
func (s Span) Changes(ctx context.Context, name names.Table) (*Changes, error) {
	feed, err := s.Feed(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, file := range slices.Concat(feed.Inserted, feed.Deleted) {
		if file.Reshaping != nil {
			return nil, fault.Invalid.Errorf("the columns of table %s changed between snapshots %s and %s; a mount's @changes gives the rows in the last of them",
				name, s.From.Label(), s.To.Label())
		}
	}
	return &Changes{feed.Columns, feed.Inserted.stored(), feed.Deleted.stored()}, nil
}

func (files FeedFiles) stored() []ChangedFile {
	var stored []ChangedFile
	for _, file := range files {
		stored = append(stored, file.ChangedFile)
	}
	return stored
}
