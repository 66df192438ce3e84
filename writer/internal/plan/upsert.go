package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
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
	err = u.findKeys(m.Key)
	if err != nil {
		return err
	}
	err = u.take(ctx, files, inputs.Since)
	if err != nil || len(u.incoming) == 0 {
		return err
	}

	condition, err := remember(p.memory, p.key(t, "keys", nil), func() (*scalar.Condition, error) { return u.checkKeys(ctx) })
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
	if err != nil {
		return err
	}

	merged, err := u.merge(ctx, removals)
	if err != nil {
		return err
	}
	t.add(records.Origin_ORIGIN_INSERTED, merged...)
	return nil
}

type upserting struct {
	*Plan
	t    *table
	keys []*schema.Column
	// patches are the inputs that have rows, and incoming all their files.
	patches  []patch
	incoming []*stage.File
	// source reads the incoming rows.
	source string
}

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

func (u *upserting) take(ctx context.Context, files []input, since int64) error {
	for i := range files {
		for _, key := range u.keys {
			files[i].PatchKey = append(files[i].PatchKey, key.Name)
		}
	}
	intakes, err := u.Plan.take(ctx, u.t, files, since)
	if err != nil {
		return err
	}

	var allPaths []string
	for i, intake := range intakes {
		if len(intake.Files) == 0 {
			continue
		}
		lacking := slices.IndexFunc(u.keys, func(key *schema.Column) bool { return !intake.Given.BySome[key.Id] })
		if lacking >= 0 {
			return fault.Invalid.Errorf("%s lacks the key column %s", files[i].Name, u.keys[lacking].Name)
		}

		// A copy, since the files' own bytes may move to the store before the next attempt.
		paths, err := remember(u.memory, u.key(u.t, "paths", i), func() ([]string, error) { return u.job.Paths(ctx, intake.Files) })
		if err != nil {
			return err
		}
		u.patches = append(u.patches, patch{intake, paths})
		u.incoming = append(u.incoming, intake.Files...)
		allPaths = append(allPaths, paths...)
	}
	u.source = engine.ReadSQL(allPaths)
	return nil
}

// checkKeys refuses incoming keys that are NULL or repeated, and returns what stats can tell of the rest.
func (u *upserting) checkKeys(ctx context.Context) (*scalar.Condition, error) {
	const fewKeys = 1024
	keys, first := columnList(u.keys, ""), u.keys[0]
	condition := &scalar.Condition{}
	for _, c := range u.keys {
		err := u.job.CheckNotNull(ctx, u.incoming, requiringOnly(u.t.definition.Columns, c))
		if fault.Invalid.Is(err) {
			return nil, fault.Invalid.Errorf("some rows have no value in the key column %s, and NULL matches no row; give them one, or append them", c.Name)
		}
		if err != nil {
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
			low, _ := scalar.ParseBound(first, text, false) // an end that cannot be read bounds nothing
			high, _ := scalar.ParseBound(first, text, true)
			condition.Any = append(condition.Any, &scalar.Condition{Column: first, Range: scalar.Range{Low: low, High: high}})
		}
		return err
	})
}

// within is the condition that a column has a value that one of the files may have.
func within(c *schema.Column, files []*stage.File) *scalar.Condition {
	condition := &scalar.Condition{}
	for _, f := range files {
		stats := scalar.StatsOf(f.Stats, c.Id)
		if stats == nil {
			return nil
		}
		values := scalar.Range{Low: stats.Min, High: stats.Max}
		if scalar.MayHoldNaN(c, stats) {
			values.High = nil
		}
		if condition.Any = append(condition.Any, &scalar.Condition{Column: c, Range: values}); stats.Nulls == nil || *stats.Nulls > 0 {
			condition.Any = append(condition.Any, &scalar.Condition{Column: c, IsNull: true})
		}
	}
	return condition
}

// requiringOnly returns stand-ins for columns, of which just one is NOT NULL.
func requiringOnly(columns []*schema.Column, required *schema.Column) []*schema.Column {
	standIns := make([]*schema.Column, len(columns))
	for i, c := range columns {
		standIns[i] = &schema.Column{Id: c.Id, Name: c.Name, NotNull: c == required}
	}
	return standIns
}
