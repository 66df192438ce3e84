package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/schema"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// upsert updates the rows whose keys the files have, and adds the files' other rows.
func (p *Plan) upsert(ctx context.Context, m *api.Upsert, inputs Inputs) error {
	files, err := p.open(ctx, m.Files, m.Read, inputs)
	if err != nil {
		return err
	}
	t, err := p.table(ctx, m.Table)
	if err != nil {
		return err
	}
	err = p.fitColumns(ctx, t, files, m.AddColumns)
	if err != nil {
		return err
	}
	t.did("upsert")
	u := upserting{Plan: p, t: t}
	if err := u.take(ctx, m.Key, files, inputs.Since); err != nil || len(u.incoming) == 0 {
		return err
	}
	condition, err := remember(p.memory, p.key(t, "keys", nil), func() (*schema.Condition, error) { return u.checkKeys(ctx) })
	if err != nil {
		return err
	}
	members, err := p.members(ctx, t, condition)
	if err != nil {
		return err
	}
	removals, err := p.cut(ctx, t, members, stage.Selector{
		Condition: condition,
		Reads:     func(c *schema.Column) bool { return slices.Contains(u.keys, c) },
		Pick: func(_ *engine.Session, rows, number string) (string, error) {
			return fmt.Sprintf("SELECT %s FROM %s AS old SEMI JOIN %s AS new USING (%s)", number, rows, u.source, columnList(u.keys, "")), nil
		},
	})
	if err == nil {
		err = u.mergeMatches(ctx, removals)
	}
	t.add(records.Origin_ORIGIN_INSERTED, u.incoming...)
	return err
}

type upserting struct {
	*Plan
	t        *table
	keys     []*schema.Column
	incoming []*stage.File
	// source reads the incoming rows, and given holds the ids of the columns that they came with.
	source string
	given  map[int64]bool
}

func (u *upserting) take(ctx context.Context, keys []string, files []input, since int64) error {
	if len(keys) == 0 {
		return fault.Usage.Errorf("an upsert needs --key, the columns that identify a row")
	}
	intakes, err := u.Plan.take(ctx, u.t, files, since)
	if err != nil {
		return err
	}
	for i, intake := range intakes {
		if len(intake.Files) > 0 && u.given != nil && !maps.Equal(u.given, intake.Given) {
			return fault.Invalid.Errorf("%s has other columns than the files before it; upsert them one after the other", files[i].Name)
		} else if len(intake.Files) > 0 {
			u.given, u.incoming = intake.Given, append(u.incoming, intake.Files...)
		}
	}
	for _, name := range keys {
		path, err := schema.Descend(u.t.definition.Columns, []string{name})
		if err != nil {
			return fmt.Errorf("the key of table %s: %w", u.t.name, err)
		}
		if u.given != nil && !u.given[path.Column().Id] {
			return fault.Invalid.Errorf("%s lacks the key column %s", files[0].Name, name)
		}
		if !slices.Contains(u.keys, path.Column()) {
			u.keys = append(u.keys, path.Column())
		}
	}
	// A copy, since the files' own bytes may move to the store before the next attempt.
	paths, err := remember(u.memory, u.key(u.t, "paths", nil), func() ([]string, error) { return u.job.Paths(ctx, u.incoming) })
	u.source = engine.ReadSQL(paths)
	return err
}

// checkKeys refuses incoming keys that are NULL or repeated, and returns what stats can tell of the rest.
func (u *upserting) checkKeys(ctx context.Context) (*schema.Condition, error) {
	const fewKeys = 1024
	keys, first := columnList(u.keys, ""), u.keys[0]
	condition := &schema.Condition{}
	for _, c := range u.keys {
		required := proto.CloneOf(c)
		required.NotNull = true
		columns := slices.Clone(u.t.definition.Columns)
		columns[slices.Index(columns, c)] = required
		if err := u.job.CheckNotNull(ctx, u.incoming, columns); fault.Invalid.Is(err) {
			return nil, fault.Invalid.Errorf("some rows have no value in the key column %s, and NULL matches no row; give them one, or append them", c.Name)
		} else if err != nil {
			return nil, err
		}
		condition.All = append(condition.All, within(c, u.incoming))
	}
	return condition, u.job.Engine.With(ctx, func(s *engine.Session) error {
		repeated, err := s.Strings(fmt.Sprintf("SELECT concat_ws(', ', %[1]s) FROM %[2]s GROUP BY %[1]s HAVING count(*) > 1 LIMIT 1", keys, u.source))
		if err != nil || len(repeated) > 0 {
			return cmp.Or(err, fault.Invalid.Errorf("several rows have the key (%s) = (%s), so which to keep is not clear; leave one", keys, names.Abbreviate(strings.Join(repeated, ""))))
		}
		if !schema.IsOrdered(first) || stage.ShapeOf(u.t.definition, u.incoming...).Rows > fewKeys {
			return nil
		}
		texts, err := s.Strings("SELECT " + names.Identifier(first.Name) + "::VARCHAR FROM " + u.source)
		for _, text := range texts {
			low, _ := schema.ParseBound(first, text, false) // an end that cannot be read bounds nothing
			high, _ := schema.ParseBound(first, text, true)
			condition.Any = append(condition.Any, &schema.Condition{Column: first, Range: schema.Range{Low: low, High: high}})
		}
		return err
	})
}

// within is the condition that a column has a value that one of the files may have.
func within(c *schema.Column, files []*stage.File) *schema.Condition {
	condition := &schema.Condition{}
	for _, f := range files {
		stats := schema.StatsOf(f.Stats, c.Id)
		if stats == nil {
			return nil
		}
		values := schema.Range{Low: stats.Min, High: stats.Max}
		if schema.MayHoldNaN(c, stats) {
			values.High = nil
		}
		if condition.Any = append(condition.Any, &schema.Condition{Column: c, Range: values}); stats.Nulls == nil || *stats.Nulls > 0 {
			condition.Any = append(condition.Any, &schema.Condition{Column: c, IsNull: true})
		}
	}
	return condition
}

// mergeMatches makes a new row for each that matched, as SQL's MERGE does, with its old values in the
// columns that the files lack.
func (u *upserting) mergeMatches(ctx context.Context, removals []removal) (err error) {
	columns := u.t.definition.Columns
	if len(removals) == 0 {
		return nil
	}
	var old []*stage.File
	for _, r := range removals {
		old = append(old, r.files...)
	}
	list, matches := make([]string, len(columns)), make([]string, len(u.keys))
	for i, key := range u.keys {
		matches[i] = "new." + names.Identifier(key.Name) + " = old." + names.Identifier(key.Name)
	}
	for i, c := range columns {
		if list[i] = "new." + names.Identifier(c.Name); !u.given[c.Id] {
			list[i] = fmt.Sprintf("CASE WHEN old.%s IS NULL THEN %s ELSE old.%s END", names.Identifier(u.keys[0].Name), list[i], names.Identifier(c.Name))
		}
	}
	u.incoming, err = u.newRows(ctx, u.t, old, func(old string) string {
		return fmt.Sprintf("SELECT %s FROM %s AS new LEFT JOIN %s AS old ON %s", strings.Join(list, ", "), u.source, old, strings.Join(matches, " AND "))
	})
	return err
}
