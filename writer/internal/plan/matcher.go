package plan

import (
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

// Matches reports whether any row of a table's file meets the condition.
func (m *Matcher) Matches(ctx context.Context, table uint64, file *stage.File, columns []*schema.Column) (bool, error) {
	selector := m.where.selector()
	if !schema.SameColumns(columns, m.where.t.definition.Columns) {
		selector = m.selectorFor(table, columns)
	}
	if !selector.Condition.MayHold(file.Stats, file.Rows) {
		return false, nil
	}

	count, err := m.where.plan.job.Count(ctx, file, columns, selector)
	return count > 0, err
}

// selectorFor gives a file's columns their present names. Those that it lacks have the value of rows that are older than they are.
func (m *Matcher) selectorFor(table uint64, columns []*schema.Column) stage.Selector {
	var read []*schema.Column
	var list []string
	for _, c := range slices.DeleteFunc(slices.Clone(m.where.t.definition.Columns), func(c *schema.Column) bool { return !m.where.reads(c) }) {
		value := schema.DefaultSQL(c, c.InitialDefault)
		if inFile := m.counterpart(table, columns, c); inFile != nil {
			read = append(read, inFile)
			value = names.Identifier(inFile.Name)
		}
		list = append(list, value+" AS "+names.Identifier(c.Name))
	}

	pick := func(_ *engine.Session, rows, number string) (string, error) {
		return m.where.sql(fmt.Sprintf("(SELECT %s FROM %s)", strings.Join(append(slices.Clip(list), number), ", "), rows), number), nil
	}
	return stage.Selector{Reads: func(c *schema.Column) bool { return slices.Contains(read, c) }, Pick: pick}
}

// counterpart goes by id within a table. A clone has the same ids, but only for the columns that it was made with.
func (m *Matcher) counterpart(table uint64, columns []*schema.Column, c *schema.Column) *schema.Column {
	if at := schema.Index(columns, c.Name); at >= 0 && table != m.where.t.base.ID {
		return columns[at]
	}
	return footer.Counterpart(columns, c)
}
