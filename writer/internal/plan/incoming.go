package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func (u *upserting) findKeys(keyNames []string) error {
	if len(keyNames) == 0 {
		return fault.Usage.Errorf("an upsert needs ‹key›, the columns that identify a row")
	}

	for _, name := range keyNames {
		path, err := schema.Descend(u.t.definition.Columns, []string{name})
		if err != nil {
			return fmt.Errorf("the key of table %s: %w", u.t.name, err)
		}
		if !slices.Contains(u.keys, path.Column()) {
			u.keys = append(u.keys, path.Column())
		}
	}
	return nil
}

// checkKeys refuses incoming keys that are NULL or repeated.
func (u *upserting) checkKeys(ctx context.Context) error {
	for _, c := range u.keys {
		err := u.job.CheckNotNull(ctx, u.incoming, requiringOnly(u.t.definition.Columns, c))
		if fault.Invalid.Is(err) {
			return fault.Invalid.Errorf("some rows have no value in the key column %s, and NULL matches no row; give them one, or append them", c.Name)
		}
		if err != nil {
			return err
		}
	}

	keys := engine.NamesSQL(u.keys)
	repeated, err := u.query(ctx, fmt.Sprintf("SELECT concat_ws(', ', %[1]s) FROM %[2]s GROUP BY %[1]s HAVING count(*) > 1 LIMIT 1", keys, u.source))
	if err != nil {
		return err
	}
	if len(repeated) > 0 {
		return fault.Invalid.Errorf("several rows have the key (%s) = (%s), so which to keep is not clear; leave one", keys, names.Abbreviate(repeated[0]))
	}
	return nil
}

// requiringOnly returns stand-ins for columns, of which just one is NOT NULL.
func requiringOnly(columns []*schema.Column, required *schema.Column) []*schema.Column {
	standIns := make([]*schema.Column, len(columns))
	for i, c := range columns {
		standIns[i] = &schema.Column{Id: c.Id, Name: c.Name, NotNull: c == required}
	}
	return standIns
}

// keyCondition is what a file's stats must allow for it to have an incoming key. Where the keys are few it
// lists the values of their first column, so that two keys far apart do not bring in every file between them.
func (u *upserting) keyCondition(ctx context.Context) (*scalar.Condition, error) {
	condition := &scalar.Condition{}
	for _, c := range u.keys {
		condition.All = append(condition.All, within(c, u.incoming))
	}

	const fewKeys = 1024
	first := u.keys[0]
	if !schema.IsOrdered(first) || stage.ShapeOf(u.t.definition, u.incoming...).Rows > fewKeys {
		return condition, nil
	}

	texts, err := u.query(ctx, "SELECT "+names.Identifier(first.Name)+"::VARCHAR FROM "+u.source)
	if err != nil {
		return nil, err
	}
	for _, text := range texts {
		low, _ := scalar.ParseBound(first, text, false) // an end that cannot be read bounds nothing
		high, _ := scalar.ParseBound(first, text, true)
		condition.Any = append(condition.Any, &scalar.Condition{Column: first, Range: scalar.Range{Low: low, High: high}})
	}
	return condition, nil
}

func (u *upserting) query(ctx context.Context, sql string) (texts []string, err error) {
	err = u.job.Engine.With(ctx, func(s *engine.Session) (err error) {
		texts, err = s.Strings(sql)
		return err
	})
	return texts, err
}

// within is the condition that a column has a value that one of the files may have. It is nil, which
// allows everything, if a file has no stats for the column.
func within(c *schema.Column, files []*stage.File) *scalar.Condition {
	condition := &scalar.Condition{}
	for _, f := range files {
		stats := scalar.StatsOf(f.Stats, c.Id)
		if stats == nil {
			return nil
		}

		values := scalar.Range{Low: stats.Min, High: stats.Max}
		if scalar.MayHoldNaN(c, stats) { // NaN sorts above every number
			values.High = nil
		}
		condition.Any = append(condition.Any, &scalar.Condition{Column: c, Range: values})

		mayHoldNull := stats.Nulls == nil || *stats.Nulls > 0
		if mayHoldNull {
			condition.Any = append(condition.Any, &scalar.Condition{Column: c, IsNull: true})
		}
	}
	return condition
}
