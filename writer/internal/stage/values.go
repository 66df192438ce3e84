package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// checkValues reads every value of an upload, so that a corrupt page is refused now rather than found
// by a reader. It notes in the file's stats which floats have a NaN.
func (r *reading) checkValues(ctx context.Context, f *File) error {
	if r.parsed.Rows == 0 || r.TrustPages {
		return nil
	}
	if err := engine.Available(); err != nil {
		return err
	}

	const columnsAtOnce = 256
	count := len(r.parsed.Columns)
	err := r.Engine.With(ctx, func(s *engine.Session) error {
		for start := 0; start < count; start += columnsAtOnce {
			if err := r.checkColumns(s, f, start, min(start+columnsAtOnce, count)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return unreadable(ctx, err, r.in.uploadPath())
	}
	return nil
}

// checkColumns is checkValues for the columns from one position up to another.
func (r *reading) checkColumns(s *engine.Session, f *File, start, end int) error {
	var values []string
	var into []any
	ask := func(value string, answer any) {
		values = append(values, value)
		into = append(into, answer)
	}

	var rows int64
	ask("count(*)", &rows)
	for i := start; i < end; i++ {
		name := footer.SubsetName(i)
		ask("max(hash("+name+"))", new(any)) // only so that each value is decoded

		for _, leaf := range schema.Leaves(r.parsed.Columns[i]) {
			if schema.FamilyOf(leaf.Column()) != schema.Floats {
				continue
			}
			if stats := scalar.StatsOf(f.Stats, leaf.Column().Id); stats != nil {
				ask("coalesce(bool_or(isnan("+leafSQL(name, leaf)+")), false)", &stats.HasNan)
			}
		}
	}

	source := readSQL(r.in.uploadPath()) + engine.ByPosition(len(r.parsed.Columns))
	if err := s.Row("SELECT "+strings.Join(values, ", ")+" FROM "+source, into...); err != nil {
		return err
	}
	if rows != r.parsed.Rows {
		return fmt.Errorf("it has %d rows, and its footer says %d", rows, r.parsed.Rows)
	}
	return nil
}

// unreadable blames a failed read on the file at a temporary path, unless the request has ended.
func unreadable(ctx context.Context, err error, path string) error {
	if ctx.Err() != nil {
		return err
	}
	return fault.Invalid.Errorf("DuckDB cannot read its values: %s", strings.ReplaceAll(err.Error(), path, "the file"))
}

// leafSQL is the expression for a leaf inside structs, given the one for the outermost.
func leafSQL(value string, leaf schema.Path) string {
	for i, field := range leaf[1:] {
		parent := leaf[i]
		value = engine.FieldSQL(value, slices.Index(parent.Children, field))
	}
	return value
}
