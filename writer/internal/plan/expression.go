package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/engine/tableset"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// rowQuery is a user's condition on a table's rows, with any values that are worked out from them. Both may have subqueries
// over the lake.
type rowQuery struct {
	*lakeQuery
	t      *table
	where  *engine.Query
	values []*engine.Query
	// condition is what stats can tell of the rows that match.
	condition *scalar.Condition
}

// parseRowQuery checks a condition and some values against a table's columns.
func (p *Plan) parseRowQuery(ctx context.Context, t *table, where string, values ...string) (q *rowQuery, err error) {
	if strings.TrimSpace(where) == "" {
		return nil, fault.Usage.Errorf("a condition is needed; for every row, write ‹where› true")
	}

	q = &rowQuery{lakeQuery: p.newLakeQuery(), t: t}
	for _, text := range values {
		value, err := q.expression(ctx, text)
		if err != nil {
			return nil, err
		}
		q.values = append(q.values, value)
	}
	q.where, err = q.expression(ctx, where)
	if err != nil {
		return nil, err
	}

	if q.readsLake() {
		return q, q.planOverLake(ctx)
	}
	q.condition, err = p.job.Planner.Condition(ctx, t.name.Name, t.definition.Columns, q.where.SQL)
	if err != nil {
		return nil, q.blame(where, err)
	}
	return q, nil
}

func (q *rowQuery) expression(ctx context.Context, text string) (*engine.Query, error) {
	parsed, err := q.parse(ctx, text, (*engine.Session).ParseExpression)
	if err != nil || len(parsed.Tables) > 0 { // planOverLake binds the latter
		return parsed, err
	}

	// A WHERE clause allows no aggregate or window, which would see only some files' rows.
	empty := q.aliased("(" + engine.EmptySQL(q.t.definition.Columns) + ")")
	err = q.plan.job.Engine.With(ctx, func(s *engine.Session) error {
		return s.Exec("SELECT 1 FROM " + empty + " WHERE " + parsed.SQL + " IS NULL")
	})
	if err != nil {
		return nil, q.blame(text, err)
	}
	return parsed, nil
}

func (q *rowQuery) blame(text string, err error) error {
	return fmt.Errorf("table %s, in %q: %w", q.t.name, names.Abbreviate(text), err)
}

func (q *rowQuery) aliased(rows string) string {
	return rows + " AS " + names.Identifier(q.t.name.Name)
}

// planOverLake plans the expressions over a stand-in for the table, whose needs then say which of its rows can match.
func (q *rowQuery) planOverLake(ctx context.Context) error {
	standIn := tableset.Name{Database: engine.DefaultDatabase, Table: names.Table{Schema: "rlfs\x01", Name: "rows"}}
	q.set.Tables = append(q.set.Tables, tableset.Table{Name: standIn, Columns: q.t.definition.Columns})

	// The values stand in the WHERE clause too, so that windows are refused. Beside a test that is always true, and that
	// the planner cannot see through, they narrow nothing.
	selected := []string{"1"}
	tests := []string{"random() < 2"}
	for _, value := range q.values {
		selected = append(selected, value.SQL)
		tests = append(tests, value.SQL+" IS NULL")
	}
	statement := fmt.Sprintf("SELECT %s FROM %s WHERE %s AND (%s)", strings.Join(selected, ", "), q.aliased(standIn.SQL()), q.where.SQL, strings.Join(tests, " OR "))
	if err := q.plan.job.PlanOver(ctx, &q.set, statement); err != nil {
		return fmt.Errorf("table %s: %w", q.t.name, err)
	}

	q.condition = &scalar.Condition{Never: true}
	if needs := q.set.Needs(standIn); needs != nil {
		q.condition = needs.Condition
	}
	q.feeds(q.t)
	q.restOnAll() // a row must not be changed for a reason that no longer holds
	return nil
}

func (q *rowQuery) anyExpression(holds func(*engine.Query) bool) bool {
	return holds(q.where) || slices.ContainsFunc(q.values, holds)
}

// readsWholeRow is also true of the table's own name, which can stand for the whole row as a star does.
func (q *rowQuery) readsWholeRow() bool {
	return q.anyExpression(func(e *engine.Query) bool { return e.Everything || e.Bare[names.Fold(q.t.name.Name)] })
}

func (q *rowQuery) reads(c *schema.Column) bool {
	return q.readsWholeRow() || q.anyExpression(func(e *engine.Query) bool { return e.Words[names.Fold(c.Name)] })
}

// sql selects some further columns of the rows that match, and then the values.
func (q *rowQuery) sql(rows, further string) string {
	from := q.aliased(rows)
	spell := func(e *engine.Query) string { return e.SQL }
	if q.readsWholeRow() { // which must not seem to have the further columns
		from = rows + " AS numbered"
		ownColumns := q.aliased("(SELECT " + engine.QualifiedNamesSQL("numbered", q.t.definition.Columns) + ")")
		spell = func(e *engine.Query) string { return "(SELECT " + e.SQL + " FROM " + ownColumns + ")" }
	}

	selected := []string{further}
	for _, value := range q.values {
		selected = append(selected, spell(value))
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(selected, ", "), from, spell(q.where))
}

// selector picks the rows that match, one file at a time. It is for a condition that does not read the lake.
func (q *rowQuery) selector() stage.Selector {
	pick := func(_ *engine.Session, rows, number string) (string, error) { return q.sql(rows, number), nil }
	return stage.Selector{Condition: q.condition, Reads: q.reads, Pick: pick}
}

// search finds the rows that match, and gives some columns the values.
func (q *rowQuery) search(assigned []*schema.Column) stage.Search {
	query := stage.SearchQuery{
		Columns: assigned,
		SQL:     func(_ *engine.Session, rows stage.Rows) (string, error) { return q.sql(rows.SQL, rows.Place()), nil },
	}

	search := stage.Search{Condition: q.condition, Reads: q.reads, Values: []stage.SearchQuery{query}}
	if q.readsLake() {
		search.Tables = &q.set
	}
	return search
}
