package feed

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Table is what a query reads.
type Table struct {
	// Name is for messages.
	Name    string
	Columns []*schema.Column
	// Rows is exact, since it is the answer to count(*).
	Rows int64
	// Needs is nil if the query never scans the table.
	Needs *engine.Needs
	// EachFile visits the files in order, until a visit fails. They need stats only if withStats is set. It may be
	// called any number of times, also at once.
	EachFile func(ctx context.Context, withStats bool, visit func(File) error) error
}

// File is one Parquet file of a table.
type File struct {
	// Columns are the table's, with the ids by which Stats know them.
	Columns    []*schema.Column
	Size, Rows int64
	Stats      *records.Stats
	// Footer reads the file's footer afresh.
	Footer func(context.Context) (*footer.Footer, error)
	// Save writes the segments of an edit of that footer to a new local file.
	Save func(ctx context.Context, segments []footer.Segment, path string) error
}

// candidate is a file whose stats allow a row that the query wants.
type candidate struct {
	File
	// condition is in the file's ids.
	condition *scalar.Condition
}

// eachCandidate visits them in order. It asks for no stats unless they could rule out a file.
func (t Table) eachCandidate(ctx context.Context, visit func(candidate) error) error {
	if alwaysHolds(t.Needs.Condition) {
		return t.EachFile(ctx, false, func(file File) error { return visit(candidate{File: file}) })
	}

	// Files come in long runs that share their columns.
	var columns []*schema.Column
	var condition *scalar.Condition
	return t.EachFile(ctx, true, func(file File) error {
		if !slices.Equal(file.Columns, columns) {
			columns = file.Columns
			condition = t.Needs.Condition.For(t.Columns, columns)
		}
		if !condition.MayHold(file.Stats, file.Rows) {
			return ctx.Err()
		}
		return visit(candidate{File: file, condition: condition})
	})
}

func alwaysHolds(c *scalar.Condition) bool {
	if c == nil {
		return true
	}
	if c.Never || c.Column != nil {
		return false
	}
	if len(c.Any) > 0 && !slices.ContainsFunc(c.Any, alwaysHolds) {
		return false
	}
	return !slices.ContainsFunc(c.All, func(part *scalar.Condition) bool { return !alwaysHolds(part) })
}

func (t Table) blame(err error) error { return fmt.Errorf("table %s: %w", t.Name, err) }
