package snapshots

import (
	"context"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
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
		return Span{}, err
	}

	inOrder := func(a, b Snapshot) bool { return a.Root == b.Root && a.Number <= b.Number }
	if !slices.EqualFunc(span.From.Parts, span.To.Parts, inOrder) {
		return Span{}, fault.NotFound.Errorf("%s is not a range from a snapshot to a later one of the same roots", label)
	}
	if err := span.Check(ctx); err != nil {
		return Span{}, err
	}
	return span, nil
}

func (l *Lake) spanEnds(ctx context.Context, label string) (Span, error) {
	fromLabel, toLabel, isRange := strings.Cut(label, "..")
	if !isRange {
		return l.oneCommit(ctx, label)
	}

	from, err := l.At(ctx, fromLabel)
	if err != nil {
		return Span{}, err
	}
	to, err := l.At(ctx, toLabel)
	if err != nil {
		return Span{}, err
	}
	return Span{From: from, To: to}, nil
}

func (l *Lake) oneCommit(ctx context.Context, label string) (Span, error) {
	to, err := l.At(ctx, label)
	if err != nil {
		return Span{}, err
	}
	if len(to.Parts) > 1 {
		return Span{}, fault.NotFound.Errorf("%s is not one commit; name one root's, or a range such as a-12,b-40..a-15,b-41", label)
	}

	commit := to.Parts[0]
	before := Snapshot{Root: commit.Root, Number: max(commit.Number-1, 0)}
	if source := commit.Root.source(); source != nil {
		before.Number, err = source.Before(ctx, commit.Number)
		if err != nil {
			return Span{}, err
		}
	}
	return Span{From: Point{Lake: l, Parts: []Snapshot{before}}, To: to}, nil
}

// Check fails if any of the span's history has expired.
func (s Span) Check(ctx context.Context) error {
	return each(s.To.Parts, func(i int, to Snapshot) error {
		if to.Root.IsSource() { // whether it still has the files shows when a table's changes are asked for
			return to.checkKept(ctx)
		}
		return to.Root.Read(ctx, func(c *catalog.Catalog) error { return c.CheckChanges(ctx, s.From.Parts[i].Number, to.Number) })
	})
}

// spanKey stands for a span in the keys of what is remembered.
type spanKey struct {
	from, to, roots string
	tableExpiries   int64
}

func (s Span) key() spanKey {
	return spanKey{from: s.From.Label(), to: s.To.Label(), roots: s.To.RootsID(), tableExpiries: s.From.TableExpiries()}
}

// Tables lists the names that are tables' at the span's end, and then those that were only at its start.
func (s Span) Tables(ctx context.Context) ([]TableName, error) {
	var tables []TableName
	seen := map[TableName]bool{}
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

type spanSchemasKey struct{ span spanKey }

func schemasCost(schemas map[string][]string) (cost int64) {
	for _, tables := range schemas {
		for _, name := range tables {
			cost += int64(len(name)) + 32
		}
	}
	return cost
}

// Schemas returns the sorted names of Tables, by schema. They must not be changed.
func (s Span) Schemas(ctx context.Context) (map[string][]string, error) {
	if err := s.Check(ctx); err != nil {
		return nil, err
	}

	return remember(ctx, s.To.Lake.roots, spanSchemasKey{span: s.key()}, schemasCost, func() (map[string][]string, error) {
		tables, err := s.Tables(ctx)
		if err != nil {
			return nil, err
		}

		schemas := map[string][]string{}
		for _, table := range tables {
			schemas[table.Schema] = append(schemas[table.Schema], table.Name)
		}
		for _, inSchema := range schemas {
			slices.Sort(inSchema)
		}
		return schemas, nil
	})
}
