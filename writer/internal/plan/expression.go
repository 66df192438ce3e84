package plan

import (
	"context"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// expression checks a user's expression against a table's columns.
func (p *Plan) expression(ctx context.Context, t *table, text string) (query *engine.Query, err error) {
	err = p.job.Engine.With(ctx, func(s *engine.Session) (err error) {
		query, err = s.ParseExpression(text)
		if err != nil {
			return err
		}

		// A WHERE clause allows no aggregate or window, which would see only one file's rows.
		empty := tableAlias(t, "("+engine.EmptySQL(t.definition.Columns)+")")
		if err := s.Exec("SELECT 1 FROM " + empty + " WHERE " + query.SQL + " IS NULL"); err != nil {
			return expressionError(t, text, err)
		}
		return nil
	})
	return query, err
}

func expressionError(t *table, text string, err error) error {
	return fmt.Errorf("table %s, in %q: %w", t.name, names.Abbreviate(text), err)
}

// selector picks the rows that match a user's condition.
func (p *Plan) selector(ctx context.Context, t *table, where string) (stage.Selector, error) {
	if strings.TrimSpace(where) == "" {
		return stage.Selector{}, fault.Usage.Errorf("a condition is needed; for every row, write ‹where› true")
	}
	predicate, err := p.expression(ctx, t, where)
	if err != nil {
		return stage.Selector{}, err
	}
	condition, err := p.job.Planner.Condition(ctx, t.name.Name, t.definition.Columns, predicate.SQL)
	if err != nil {
		return stage.Selector{}, expressionError(t, where, err)
	}

	// The table's own name can stand for the whole row, as a star does.
	readsWholeRow := predicate.Everything || predicate.Words[names.Fold(t.name.Name)]
	reads := func(c *schema.Column) bool { return readsWholeRow || predicate.Words[names.Fold(c.Name)] }
	pick := func(_ *engine.Session, rows, number string) (string, error) {
		if readsWholeRow { // the condition must not see the row's number as one more column
			ownColumns := tableAlias(t, "(SELECT "+engine.QualifiedNamesSQL("numbered", t.definition.Columns)+")")
			return fmt.Sprintf("SELECT %s FROM %s AS numbered WHERE (SELECT %s FROM %s)", number, rows, predicate.SQL, ownColumns), nil
		}
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s", number, tableAlias(t, rows), predicate.SQL), nil
	}
	return stage.Selector{Condition: condition, Reads: reads, Pick: pick}, nil
}

func tableAlias(t *table, rows string) string { return rows + " AS " + names.Identifier(t.name.Name) }
