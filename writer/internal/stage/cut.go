package stage

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Selector picks rows of a table's files.
type Selector struct {
	// Condition is what stats can tell of the rows that it picks.
	Condition *scalar.Condition
	// Reads reports whether Pick needs a column. If it is nil, Pick knows the numbers already, and is given no rows.
	Reads func(*schema.Column) bool
	// Pick returns a query for the numbers of the rows that it picks. Rows is a table of the columns
	// that it reads, and of each row's number, under the name number.
	Pick func(s *engine.Session, rows, number string) (string, error)
	// Forget is set if the picked rows are not wanted as files, and OnlyPicked if the others are not.
	Forget, OnlyPicked bool
	// StaysLocal is set if the files are only a step on the way, and so must not be stored yet.
	StaysLocal bool

	// inOrder keeps the rows that are written again in their order, and in one file a side.
	inOrder bool
}

// Cut is a file divided by a Selector.
type Cut struct {
	// Picked counts the rows. If it is none or all of them, there are no new files.
	Picked        int64
	Kept, Removed []*File

	// emptied has the positions of the row groups that lost every row. Theirs are the first rows of Removed.
	emptied []int
}

// cutting is the work of dividing one file.
type cutting struct {
	// Job is the scope in which the work is done.
	*Job
	Selector
	file    *File
	parsed  *footer.Footer
	columns []*schema.Column
	// candidates are the row groups that stats cannot rule out.
	candidates groupList
	// picked is how many rows the selector has picked in each row group, by its position.
	picked map[int]int64
}

// Cut divides a file of a table. Row groups that lose no row, or all of them, keep their bytes;
// only the others are rewritten.
func (j *Job) Cut(ctx context.Context, f *File, columns []*schema.Column, selector Selector) (Cut, error) {
	c, err := j.newCutting(ctx, f, columns, selector)
	if err != nil {
		return Cut{}, err
	}
	if c.candidates.isEmpty() {
		return Cut{}, nil
	}

	var cut Cut
	_, err = j.scopeThat(ctx, selector.StaysLocal, func(scope *Job) ([]*File, error) {
		c.Job = scope
		err := j.Engine.With(ctx, func(s *engine.Session) (err error) {
			cut, err = c.cut(ctx, s)
			return err
		})
		return slices.Concat(cut.Kept, cut.Removed), err
	})
	if err != nil {
		return Cut{}, err
	}
	return cut, nil
}

// Count returns how many of a file's rows a selector picks.
func (j *Job) Count(ctx context.Context, f *File, columns []*schema.Column, selector Selector) (count int64, err error) {
	c, err := j.newCutting(ctx, f, columns, selector)
	if err != nil {
		return 0, err
	}
	if c.candidates.isEmpty() {
		return 0, nil
	}

	c.Job = j.newScope()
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
			// If the file has no NaN, no row group has. If it has one, any may or may not.
			if has, known := hasNaN[column.ColumnId]; known && !has {
				column.HasNan = new(false)
			}
		}
		if selector.Condition.MayHold(stats, group.Rows) {
			c.candidates.add(g, group)
		}
	}
	return c, nil
}

// pick runs the selector once, since it may not be deterministic, and leaves the temporary table
// picked: each row's number, its group, and its place in that. It returns how many rows there are.
func (c *cutting) pick(ctx context.Context, s *engine.Session) (total int64, err error) {
	number := engine.UnusedName(c.columns, "rlfs_row")
	rows, err := c.candidateRows(ctx, number)
	if err != nil {
		return 0, err
	}
	numbers, err := c.Pick(s, rows, number)
	if err != nil {
		return 0, err
	}

	const create = "CREATE TEMP TABLE picked AS SELECT n, g, n - first_row AS place FROM (%s) AS numbers(n) ASOF JOIN %s ON n >= first_row"
	if err := s.Exec(fmt.Sprintf(create, numbers, c.candidates.tableSQL())); err != nil {
		return 0, err
	}

	var g int
	var count int64
	c.picked = map[int]int64{}
	err = s.Each("SELECT g, count(*) FROM picked GROUP BY g", nil, []any{&g, &count}, func() error {
		c.picked[g] = count
		total += count
		return nil
	})
	return total, err
}

// candidateRows returns the table that Selector.Pick is given. It fetches only the columns that it reads.
func (c *cutting) candidateRows(ctx context.Context, number string) (string, error) {
	if c.Reads == nil {
		return "", nil
	}
	path, values, err := c.copyCandidates(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("(SELECT %s, file_row_number AS %s FROM %s)", values, number, readSQL(path)), nil
}

// copyCandidates returns a local file of the columns that are read, and a list that gives those their names.
func (c *cutting) copyCandidates(ctx context.Context) (path, list string, err error) {
	var positions []int
	for i, column := range c.columns {
		if c.Reads(column) {
			positions = append(positions, i)
		}
	}
	if len(positions) == 0 { // a file needs a column
		positions = []int{len(c.columns) - 1}
	}

	var inFile []*schema.Column
	var values []string
	for i, at := range positions {
		inFile = append(inFile, c.parsed.Columns[at])
		values = append(values, footer.SubsetName(i)+" AS "+names.Identifier(c.columns[at].Name))
	}
	path, err = c.Subset(ctx, c.file, c.parsed, c.candidates.groups, inFile)
	return path, strings.Join(values, ", "), err
}

func (c *cutting) cut(ctx context.Context, s *engine.Session) (cut Cut, err error) {
	cut.Picked, err = c.pick(ctx, s)
	if err != nil {
		return Cut{}, err
	}
	if cut.Picked == 0 || cut.Picked == c.file.Rows {
		return cut, nil
	}

	untouched, emptied, mixed := c.classifyGroups()
	cut.emptied = emptied.positions
	if c.inOrder && mixed.rows >= mostBits {
		return Cut{}, fault.Invalid.Errorf("a file has over a billion rows, and is too large to update; split it with rlfs compact ‹sort_by›")
	}
	if !mixed.isEmpty() {
		mixed.path, err = c.Subset(ctx, c.file, c.parsed, mixed.groups, c.parsed.Columns)
		if err != nil {
			return Cut{}, err
		}
		mixed.isPicked, err = markPicked(s, mixed)
		if err != nil {
			return Cut{}, err
		}
	}

	if !c.OnlyPicked {
		cut.Kept, err = c.side(ctx, s, untouched, mixed, "NOT ("+mixed.isPicked+")")
		if err != nil {
			return Cut{}, err
		}
	}
	if c.Forget {
		return cut, nil
	}
	cut.Removed, err = c.side(ctx, s, emptied.groups, mixed, mixed.isPicked)
	return cut, err
}

// mixedGroups are the row groups that have both picked rows and others, with a local file of just them.
type mixedGroups struct {
	groupList
	path string
	// isPicked is a condition on the rows of that file.
	isPicked string
}

// mostBits is the length of the longest bitmap that DuckDB builds.
const mostBits = 1_000_000_000

// markPicked returns a condition that holds for the picked rows of the mixed groups. It looks them up in a bitmap,
// since a join would give the rows in another order each time.
func markPicked(s *engine.Session, mixed mixedGroups) (condition string, err error) {
	picked := "SELECT first_row + place AS n FROM picked JOIN " + mixed.tableSQL() + " USING (g)"
	if mixed.rows >= mostBits {
		return "file_row_number IN (" + picked + ")", nil
	}

	err = s.Exec(fmt.Sprintf("SET VARIABLE picked = (SELECT bitstring_agg(n, 0, %d) FROM (%s))", mixed.rows-1, picked))
	if err != nil {
		return "", err
	}
	return "get_bit(getvariable('picked'), file_row_number::INTEGER) = 1", nil
}

// classifyGroups parts the row groups by whether none of their rows were picked, all, or some.
func (c *cutting) classifyGroups() (untouched []footer.Group, emptied groupList, mixed mixedGroups) {
	for g, group := range c.parsed.Groups {
		switch c.picked[g] {
		case 0:
			untouched = append(untouched, group)
		case group.Rows:
			emptied.add(g, group)
		default:
			mixed.add(g, group)
		}
	}
	return untouched, emptied, mixed
}

// side returns the files for one side of a cut. They have some row groups whole, and then those rows of the
// mixed ones that meet a condition.
func (c *cutting) side(ctx context.Context, s *engine.Session, whole []footer.Group, mixed mixedGroups, condition string) ([]*File, error) {
	rewritten, err := c.rewrite(ctx, s, mixed, condition)
	if err != nil {
		return nil, err
	}
	if len(whole) == 0 {
		return rewritten, nil
	}

	edited, err := c.edit(c.file, footer.Edit{From: c.parsed, Groups: whole, Columns: c.columns}, nil)
	if err != nil {
		return nil, err
	}
	return append([]*File{edited}, rewritten...), nil
}

func (c *cutting) rewrite(ctx context.Context, s *engine.Session, mixed mixedGroups, condition string) ([]*File, error) {
	if mixed.isEmpty() {
		return nil, nil
	}

	shape := Shape{Columns: c.columns, Rows: mixed.rows}
	for _, group := range mixed.groups {
		shape.Bytes += group.Bytes()
	}
	if c.inOrder {
		shape.Target = math.MaxInt64
	}
	query := Query{From: readSQL(mixed.path) + " WHERE " + condition, Identity: "file_row_number"}

	files, err := c.write(ctx, s, query, shape)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		f.Partition = c.file.Partition
	}
	return files, nil
}
