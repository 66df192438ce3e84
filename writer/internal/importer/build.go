package importer

import (
	"context"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// builder makes one piece's files. What else it writes on the way ends with its scope.
type builder struct {
	scope *stage.Job
	files *sourceFiles
}

// build returns files that have a piece's rows and a table's columns. The piece's file must have been fetched.
func (b builder) build(ctx context.Context, p *lakes.Piece, definition *schema.Definition) ([]*stage.File, error) {
	if p.Inlined != nil {
		return b.buildInlined(ctx, p.Inlined, definition)
	}

	whole, err := b.conform(ctx, p.File, b.files.fetched[p.File], definition)
	if err != nil || whole == nil {
		return nil, err
	}
	deleted, err := b.deletedQuery(ctx, p, whole.Rows)
	if err != nil {
		return nil, err
	}
	if deleted == "" {
		return []*stage.File{whole}, nil
	}

	selector := byQuery(deleted)
	selector.Forget = true
	cut, err := b.scope.Cut(ctx, whole, definition.Columns, selector)
	if err != nil {
		return nil, err
	}
	if cut.Picked == 0 {
		return []*stage.File{whole}, nil
	}
	return cut.Kept, nil
}

func (b builder) buildInlined(ctx context.Context, inlined *lakes.Inlined, definition *schema.Definition) ([]*stage.File, error) {
	values, from, err := inlined.Query(ctx, definition)
	if err != nil {
		return nil, err
	}
	return b.scope.Write(ctx, stage.Query{Values: values, From: from}, stage.ShapeOf(definition))
}

// bind reads the footer of a source's file, whose bytes are those of stored, and gives its columns a definition's ids.
func (b builder) bind(ctx context.Context, file *lakes.File, stored *stage.File, definition *schema.Definition) (*footer.Footer, lakes.Reading, error) {
	parsed, err := b.scope.Footer(ctx, stored)
	if err != nil {
		return nil, lakes.Reading{}, err
	}
	if parsed.Rows != file.Rows && file.Rows != lakes.UnknownRows {
		return nil, lakes.Reading{}, fault.Invalid.Errorf("it has %d rows, not the %d in the catalog", parsed.Rows, file.Rows)
	}

	var reading lakes.Reading
	if file.Interpret != nil {
		reading, err = file.Interpret(parsed, definition)
		if err != nil {
			return nil, lakes.Reading{}, err
		}
	}
	if reading.AsAppended { // it is bound as it is reshaped
		return parsed, reading, nil
	}
	return parsed, reading, reading.Bind(parsed, definition.Columns)
}

// conform gives a source's file, whose bytes are those of stored, a definition's columns, with every row
// still in its place. It returns nil for a file of no rows.
func (b builder) conform(ctx context.Context, file *lakes.File, stored *stage.File, definition *schema.Definition) (*stage.File, error) {
	parsed, reading, err := b.bind(ctx, file, stored, definition)
	if err != nil {
		return nil, err
	}

	described := *stored
	described.Partition = reading.Buckets
	described.Stats = &records.Stats{}
	for id, has := range reading.HasNaN {
		described.Stats.Columns = append(described.Stats.Columns, &records.ColumnStats{ColumnId: id, HasNan: &has})
	}
	if reading.AsAppended {
		input := stage.Input{Name: file.Location.String(), File: &described}
		return b.scope.ReshapeAsAppended(ctx, input, parsed, definition.Columns, reading.Fill)
	}
	if reading.AsMeant {
		return b.scope.ReshapeAsMeant(ctx, &described, parsed, definition.Columns, reading.Fill)
	}
	return b.scope.ReshapeInOrder(ctx, &described, parsed, definition.Columns, reading.Fill)
}
