package query

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
)

// copiesAtOnce is how many files are fetched side by side.
const copiesAtOnce = 32

// fetch copies what is needed of a table, and returns a query for it in which the other columns are NULL.
func fetch(ctx context.Context, dir *scratch.Dir, table Table, needs *engine.Needs) (string, error) {
	columns := table.Columns()
	if needs == nil {
		return engine.EmptySQL(columns), nil
	}
	if len(needs.Columns) == 0 { // rows are counted, and a file needs a column
		needs.Columns[narrowColumn(columns)] = true
	}

	paths, err := copyNeeded(ctx, dir, table, needs)
	if err != nil {
		return "", err
	}
	if len(paths) == 0 {
		return engine.EmptySQL(columns), nil
	}

	list := make([]string, len(columns))
	for position, c := range columns {
		list[position] = names.Identifier(c.Name)
		if !needs.Columns[position] {
			list[position] = "CAST(NULL AS " + engine.ReadType(c) + ") AS " + names.Identifier(c.Name)
		}
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + engine.ReadSQL(paths), nil
}

// narrowColumn returns the position of the first number or time, or else 0.
func narrowColumn(columns []*schema.Column) int {
	for position, c := range columns {
		if schema.FamilyOf(c) != schema.Other && !schema.IsNested(c) {
			return position
		}
	}
	return 0
}

// localCopy is what is needed of one file. If that is no rows, there is no file at the path.
type localCopy struct {
	path string
	rows int64
}

// copier copies files in the background.
type copier struct {
	dir   *scratch.Dir
	table Table
	needs *engine.Needs
	group *errgroup.Group
	// copies are in the order of the table's files. Their rows may be read only once the group is done.
	copies []*localCopy
}

// copyNeeded returns the paths of the copies, in the order of the table's files.
func copyNeeded(ctx context.Context, dir *scratch.Dir, table Table, needs *engine.Needs) ([]string, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copiesAtOnce)
	c := &copier{dir: dir, table: table, needs: needs, group: group}

	// A copy that fails cancels the listing, so its error comes first.
	listingErr := c.startAll(ctx)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if listingErr != nil {
		return nil, listingErr
	}

	var paths []string
	for _, made := range c.copies {
		if made.rows > 0 {
			paths = append(paths, made.path)
		}
	}
	return paths, nil
}

func (c *copier) startAll(ctx context.Context) error {
	for _, part := range c.table.Parts {
		if err := c.startPart(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// startPart starts a copy of each of a part's files whose stats allow a row that the query wants.
func (c *copier) startPart(ctx context.Context, part snapshots.Part) error {
	entries, err := part.Files(ctx)
	if err != nil {
		return err
	}

	condition := c.needs.Condition.For(c.table.Columns(), part.Definition.Columns)
	return part.EachDetail(ctx, entries, func(file snapshots.Detail) error {
		if !condition.MayHold(file.Stats, file.Rows) {
			return ctx.Err()
		}

		made := &localCopy{path: c.dir.Name()}
		c.copies = append(c.copies, made)
		c.group.Go(func() error {
			var err error
			made.rows, err = part.SaveSome(ctx, file.Entry, c.needs.Columns, condition, made.path)
			return err
		})
		return ctx.Err()
	})
}
