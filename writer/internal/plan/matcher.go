package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Matcher tests files against a condition on a table's rows, though they may have other columns than it has now. It only reads.
type Matcher struct {
	where *rowQuery
}

// NewMatcher checks a user's condition against a table's columns.
func NewMatcher(ctx context.Context, job *stage.Job, current *catalog.Catalog, state *catalog.Table, where string) (*Matcher, error) {
	p, err := New(job, &Memory{}, current, Options{})
	if err != nil {
		return nil, err
	}
	t, err := p.load(ctx, state.ID)
	if err != nil {
		return nil, err
	}
	query, err := p.parseRowQuery(ctx, t, where)
	if err != nil {
		return nil, err
	}

	if query.readsLake() {
		return nil, fault.Usage.Errorf("the condition cannot read a table here, since that may have lost the rows too; give the values themselves")
	}
	return &Matcher{where: query}, nil
}

// Matches reports whether any row of a file meets the condition.
//
// A file with other columns is tested twice. Ids follow a column through a rename. Names find it in a clone or on a
// branch, which give out ids of their own, and after it has been dropped and added again.
func (m *Matcher) Matches(ctx context.Context, file *stage.File, columns []*schema.Column) (bool, error) {
	selectors := []stage.Selector{m.where.selector()}
	if !schema.SameColumns(columns, m.where.t.definition.Columns) {
		selectors = []stage.Selector{m.selectorFor(columns, idFirst), m.selectorFor(columns, nameFirst)}
	}

	for _, selector := range selectors {
		if !selector.Condition.MayHold(file.Stats, file.Rows) {
			continue
		}
		count, err := m.where.plan.job.Count(ctx, file, columns, selector)
		if err != nil || count > 0 {
			return count > 0, err
		}
	}
	return false, nil
}

// columnFinder returns the one among a file's columns that stands for a column of the table, or nil.
type columnFinder func(columns []*schema.Column, c *schema.Column) *schema.Column

func idFirst(columns []*schema.Column, c *schema.Column) *schema.Column {
	return cmp.Or(footer.Counterpart(columns, c), namesake(columns, c))
}

func nameFirst(columns []*schema.Column, c *schema.Column) *schema.Column {
	return cmp.Or(namesake(columns, c), footer.Counterpart(columns, c))
}

func namesake(columns []*schema.Column, c *schema.Column) *schema.Column {
	at := schema.Index(columns, c.Name)
	if at < 0 {
		return nil
	}
	return columns[at]
}

// selectorFor gives a file's columns their present names and types. Those that it lacks have the value of rows that are
// older than they are.
func (m *Matcher) selectorFor(columns []*schema.Column, find columnFinder) stage.Selector {
	var read []*schema.Column
	var list []string
	for _, c := range m.where.t.definition.Columns {
		if !m.where.reads(c) {
			continue
		}

		value := schema.DefaultSQL(c, c.InitialDefault)
		if inFile := find(columns, c); inFile != nil {
			read = append(read, inFile)
			value = "TRY_CAST(" + names.Identifier(inFile.Name) + " AS " + schema.EngineSQL(c) + ")"
			if schema.IsNested(c) { // a cast would go by the fields' names, and hide one that was renamed
				value = names.Identifier(inFile.Name)
			}
		}
		list = append(list, value+" AS "+names.Identifier(c.Name))
	}

	pick := func(_ *engine.Session, rows, number string) (string, error) {
		return m.where.sql(fmt.Sprintf("(SELECT %s FROM %s)", strings.Join(append(slices.Clip(list), number), ", "), rows), number), nil
	}
	return stage.Selector{Reads: func(c *schema.Column) bool { return slices.Contains(read, c) }, Pick: pick}
}
