package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Selector picks rows of a table's files.
type Selector struct {
	// Condition is what stats can tell of the rows that it picks.
	Condition *scalar.Condition
	// Reads reports whether Pick needs a column.
	Reads func(*schema.Column) bool
	// Pick returns a query for the numbers of the rows that it picks. Rows is a table of the columns
	// that it reads, and of each row's number, under the name number.
	Pick func(s *engine.Session, rows, number string) (string, error)
	// Forget is set if the picked rows are not wanted as files.
	Forget bool
}

// Cut is a file divided by a Selector.
type Cut struct {
	// Picked counts the rows. If it is none or all of them, there are no new files.
	Picked        int64
	Kept, Removed []*File
}

// cutting is the work of dividing one file.
type cutting struct {
	*Job
	Selector
	file    *File
	parsed  *footer.Footer
	columns []*schema.Column
	// candidates are the row groups that stats cannot rule out, and picked how many rows of each go.
	candidates []int
	picked     map[int]int64
}

// Cut divides a file of a table. Row groups that lose no row, or all of them, keep their bytes;
// only the others are rewritten.
func (j *Job) Cut(ctx context.Context, f *File, columns []*schema.Column, selector Selector) (cut Cut, err error) {
	c, err := j.newCutting(ctx, f, columns, selector)
	if err != nil || len(c.candidates) == 0 {
		return cut, err
	}

	_, err = j.Step(ctx, func(step *Job) ([]*File, error) {
		c.Job = step
		err := j.Engine.With(ctx, func(s *engine.Session) (err error) {
			cut.Picked, err = c.pick(ctx, s)
			if err != nil || cut.Picked == 0 || cut.Picked == f.Rows {
				return err
			}
			return c.divide(ctx, s, &cut)
		})
		return slices.Concat(cut.Kept, cut.Removed), err
	})
	return cut, err
}

// Count returns how many of a file's rows a selector picks.
func (j *Job) Count(ctx context.Context, f *File, columns []*schema.Column, selector Selector) (count int64, err error) {
	c, err := j.newCutting(ctx, f, columns, selector)
	if err != nil || len(c.candidates) == 0 {
		return 0, err
	}

	c.Job = j.newStep()
	defer c.Job.Close()
	err = j.Engine.With(ctx, func(s *engine.Session) (err error) {
		count, err = c.pick(ctx, s)
		return err
	})
	return count, err
}

func (j *Job) newCutting(ctx context.Context, f *File, columns []*schema.Column, selector Selector) (*cutting, error) {
	parsed, err := j.labelled(ctx, f, columns)
	if err != nil {
		return nil, err
	}

	c := &cutting{Selector: selector, file: f, parsed: parsed, columns: columns}
	hasNaN := knownNaNs(f.Stats)
	for g, group := range parsed.Groups {
		stats := parsed.Stats(group)
		for _, column := range stats.Columns {
			if has, known := hasNaN[column.ColumnId]; known && !has {
				column.HasNan = &has
			}
		}
		if selector.Condition.MayHold(stats, group.Rows) {
			c.candidates = append(c.candidates, g)
		}
	}
	return c, nil
}

// groups returns row groups, and the number that the first row of each has in a file of just them.
func (c *cutting) groups(positions []int) (groups []footer.Group, firstRows []int64) {
	var rows int64
	for _, g := range positions {
		groups, firstRows = append(groups, c.parsed.Groups[g]), append(firstRows, rows)
		rows += c.parsed.Groups[g].Rows
	}
	return groups, firstRows
}

func groupTable(positions []int, firstRows []int64) string {
	values := make([]string, len(positions))
	for i, g := range positions {
		values[i] = fmt.Sprintf("(%d, %d::BIGINT)", g, firstRows[i])
	}
	return "(VALUES " + strings.Join(values, ", ") + ") AS row_groups(g, first_row)"
}

// pick runs the selector once, since it may not be deterministic, and leaves the temporary table
// picked: each row's group, and its place in that. It returns how many rows there are.
func (c *cutting) pick(ctx context.Context, s *engine.Session) (total int64, err error) {
	var read []*schema.Column
	var list []string
	for i, column := range c.columns {
		if c.Reads(column) || len(read) == 0 && i == len(c.columns)-1 { // a file needs a column
			list = append(list, footer.SubsetName(len(read))+" AS "+names.Identifier(column.Name))
			read = append(read, c.parsed.Columns[i])
		}
	}
	groups, firstRows := c.groups(c.candidates)
	path, err := c.Subset(ctx, c.file, c.parsed, groups, read)
	if err != nil {
		return 0, err
	}
	number := engine.UnusedName(c.columns, "rlfs_row")
	query, err := c.Pick(s, fmt.Sprintf("(SELECT %s, file_row_number AS %s FROM %s)", strings.Join(list, ", "), number, engine.ReadSQL([]string{path})), number)
	if err == nil {
		err = s.Exec("CREATE TEMP TABLE picked AS SELECT g, n - first_row AS place FROM (" + query + ") AS numbers(n) ASOF JOIN " + groupTable(c.candidates, firstRows) + " ON n >= first_row")
	}
	if err != nil {
		return 0, err
	}
	var g int
	var count int64
	c.picked = map[int]int64{}
	err = s.Each("SELECT g, count(*) FROM picked GROUP BY g", nil, []any{&g, &count}, func() error {
		c.picked[g], total = count, total+count
		return nil
	})
	return total, err
}

func (c *cutting) divide(ctx context.Context, s *engine.Session, cut *Cut) (err error) {
	var untouched, emptied, mixed []int
	for g, group := range c.parsed.Groups {
		switch c.picked[g] {
		case 0:
			untouched = append(untouched, g)
		case group.Rows:
			emptied = append(emptied, g)
		default:
			mixed = append(mixed, g)
		}
	}
	groups, firstRows := c.groups(mixed)
	var source string
	if len(mixed) > 0 {
		path, err := c.Subset(ctx, c.file, c.parsed, groups, c.parsed.Columns)
		if err != nil {
			return err
		}
		source = engine.ReadSQL([]string{path})
	}
	side := func(whole []int, membership string) (files []*File, err error) {
		if len(mixed) > 0 {
			shape := Shape{Columns: c.columns}
			for _, group := range groups {
				shape.Rows, shape.Bytes = shape.Rows+group.Rows, shape.Bytes+group.Bytes()
			}
			query := Query{
				From:     fmt.Sprintf("%s WHERE file_row_number %s (SELECT first_row + place FROM picked JOIN %s USING (g))", source, membership, groupTable(mixed, firstRows)),
				Identity: "file_row_number",
			}
			if files, err = c.write(ctx, s, query, shape); err != nil {
				return nil, err
			}
		}
		for _, f := range files {
			f.Partition = c.file.Partition
		}
		if len(whole) == 0 {
			return files, nil
		}
		kept, _ := c.groups(whole)
		edited, err := c.edit(c.file, footer.Edit{From: c.parsed, Groups: kept, Columns: c.columns}, nil)
		return append([]*File{edited}, files...), err
	}
	if cut.Kept, err = side(untouched, "NOT IN"); err == nil && !c.Forget {
		cut.Removed, err = side(emptied, "IN")
	}
	return err
}
