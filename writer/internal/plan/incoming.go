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

// incoming is rows that are to be matched with a table's by their keys, for an upsert or a delete.
type incoming struct {
	*Plan
	t *table
	// shape is the table that the files are checked against. It has t's columns, and perhaps others after them.
	shape *table
	keys  []*schema.Column
	// latest, if set, orders the rows that have one key.
	latest *schema.Column
	// patches are the inputs that have rows.
	patches []patch
	rowSet
}

// rowSet is some files, with the SQL that reads them.
type rowSet struct {
	files  []*stage.File
	source string
}

func (p *Plan) newIncoming(t *table, keyNames []string) (*incoming, error) {
	if len(keyNames) == 0 {
		return nil, fault.Usage.Errorf("‹key› is needed: the columns that identify a row")
	}

	in := &incoming{Plan: p, t: t, shape: t}
	for _, name := range keyNames {
		path, err := schema.Descend(t.definition.Columns, []string{name})
		if err != nil {
			return nil, fmt.Errorf("the key of table %s: %w", t.name, err)
		}
		if !in.isKey(path.Column()) {
			in.keys = append(in.keys, path.Column())
		}
	}
	return in, nil
}

func (in *incoming) isKey(c *schema.Column) bool { return slices.Contains(in.keys, c) }

// identity is the columns that tell the incoming rows apart, even before those of one key have been reduced to one.
func (in *incoming) identity() []*schema.Column {
	if in.latest == nil {
		return in.keys
	}
	return append(slices.Clip(in.keys), in.latest)
}

func (in *incoming) read(ctx context.Context, files []input, since int64) error {
	for i := range files {
		for _, c := range in.identity() {
			files[i].PatchKey = append(files[i].PatchKey, c.Name)
		}
	}
	intakes, err := in.convert(ctx, in.shape, files, since)
	if err != nil {
		return err
	}

	var allPaths []string
	for i, intake := range intakes {
		if len(intake.Files) == 0 {
			continue
		}
		if err := in.checkGiven(files[i], intake); err != nil {
			return err
		}

		// The paths are of copies, since the files' own bytes may move to the store before the next attempt.
		paths, err := remember(in.memory, in.workKey(in.t, "paths", i), func() ([]string, error) { return in.job.Paths(ctx, intake.Files) })
		if err != nil {
			return err
		}
		in.patches = append(in.patches, patch{Intake: intake, paths: paths})
		in.files = append(in.files, intake.Files...)
		allPaths = append(allPaths, paths...)
	}

	in.source = engine.ReadSQL(allPaths)
	return nil
}

func (in *incoming) checkGiven(file input, intake stage.Intake) error {
	for _, key := range in.keys {
		if !intake.Given.BySome[key.Id] {
			return fault.Invalid.Errorf("%s lacks the key column %s; give a column that name in its header", file.Name, key.Name)
		}
	}
	if in.latest != nil && !intake.Given.BySome[in.latest.Id] {
		return fault.Invalid.Errorf("%s lacks the column %s, which ‹latest_by› names", file.Name, in.latest.Name)
	}
	return nil
}

// search finds the table's rows that have an incoming key, and keeps their keys.
func (in *incoming) search(ctx context.Context) (stage.Search, error) {
	condition, err := remember(in.memory, in.workKey(in.t, "keys", nil), func() (*scalar.Condition, error) {
		if err := in.checkKeysNotNull(ctx); err != nil {
			return nil, err
		}
		return in.keyCondition(ctx)
	})
	if err != nil {
		return stage.Search{}, err
	}

	match := &stage.SearchQuery{Columns: in.keys, SQL: in.withKeysOf(in.source, in.keys...)}
	return stage.Search{Condition: condition, Reads: in.isKey, Match: match}, nil
}

// withKeysOf selects the rows that have a key which another table has, with some of their columns.
func (in *incoming) withKeysOf(other string, selected ...*schema.Column) func(*engine.Session, stage.Rows) (string, error) {
	return func(_ *engine.Session, rows stage.Rows) (string, error) {
		list := engine.QualifiedNamesSQL("own", append(rows.Columns(), selected...))
		return fmt.Sprintf("SELECT %s FROM %s AS own SEMI JOIN %s AS other USING (%s)", list, rows.SQL, other, engine.NamesSQL(in.keys)), nil
	}
}

func (in *incoming) checkKeysNotNull(ctx context.Context) error {
	for _, c := range in.keys {
		err := in.job.CheckNotNull(ctx, in.files, requiringOnly(in.t.definition.Columns, c))
		if fault.Invalid.Is(err) {
			return fault.Invalid.Errorf("some rows have no value in the key column %s, and NULL matches no row; give them one, or leave them out", c.Name)
		}
		if err != nil {
			return err
		}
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
func (in *incoming) keyCondition(ctx context.Context) (*scalar.Condition, error) {
	condition := withinAll(in.keys, in.files)

	const fewKeys = 1024
	first := in.keys[0]
	if !schema.IsOrdered(first) || stage.ShapeOf(in.t.definition, in.files...).Rows > fewKeys {
		return condition, nil
	}

	texts, err := in.query(ctx, "SELECT "+names.Identifier(first.Name)+"::VARCHAR FROM "+in.source)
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

func (in *incoming) query(ctx context.Context, sql string) (texts []string, err error) {
	err = in.job.Engine.With(ctx, func(s *engine.Session) (err error) {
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
