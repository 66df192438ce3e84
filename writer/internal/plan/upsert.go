package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// upsert updates the rows whose keys the files have, and adds the files' other rows.
func (p *Plan) upsert(ctx context.Context, m *api.Upsert, inputs Inputs) error {
	t, files, since, err := p.openLoad(ctx, m, inputs)
	if err != nil {
		return err
	}
	if err := p.fitColumns(ctx, t, files, m.AddColumns); err != nil {
		return err
	}
	t.did("upsert")

	in, err := p.newIncoming(t, m.Key)
	if err != nil {
		return err
	}
	if err := in.orderBy(m.LatestBy); err != nil {
		return err
	}
	if err := in.read(ctx, files, since); err != nil {
		return err
	}
	if len(in.files) == 0 {
		return nil
	}
	if err := in.keepOneForEachKey(ctx); err != nil {
		return err
	}

	search, err := in.search(ctx)
	if err != nil {
		return err
	}
	matched, err := p.reviseFound(ctx, t, in.withValues(search))
	if err != nil {
		return err
	}
	unmatched, err := in.unmatched(ctx, matched)
	if err != nil {
		return err
	}
	t.add(records.Origin_ORIGIN_INSERTED, unmatched...)
	return p.job.CheckNotNull(ctx, unmatched, t.definition.Columns)
}

// unmatched returns the incoming rows whose keys a search has not found.
func (in *incoming) unmatched(ctx context.Context, matched []*stage.Found) ([]*stage.File, error) {
	if len(matched) == 0 {
		return in.files, nil
	}
	search := stage.Search{Reads: in.isKey, Match: &stage.SearchQuery{SQL: in.withKeysOf("(" + stage.MatchedSQL(matched) + ")")}}
	return in.without(ctx, in.files, in.t.definition.Columns, search, false)
}

// orderBy names the column that says which of a key's rows is the latest, if there is one.
func (in *incoming) orderBy(name string) error {
	if name == "" {
		return nil
	}
	path, err := schema.Descend(in.t.definition.Columns, []string{name})
	if err != nil {
		return fmt.Errorf("‹latest_by›: %w", err)
	}
	if in.isKey(path.Column()) {
		return fault.Usage.Errorf("‹latest_by› needs a column that is not in the key, since %s is the same in all of a key's rows", name)
	}

	in.latest = path.Column()
	return nil
}

// keepOneForEachKey refuses a key that comes twice, unless a column says which of its rows to keep.
func (in *incoming) keepOneForEachKey(ctx context.Context) (err error) {
	in.rowSet, err = remember(in.memory, in.workKey(in.t, "distinct", nil), func() (rowSet, error) {
		if err := in.checkKeysNotNull(ctx); err != nil { // first, since NULLs would pass for one key
			return rowSet{}, err
		}
		repeated, err := in.repeatedKey(ctx, "")
		if err != nil || repeated == "" {
			return in.rowSet, err
		}
		if in.latest == nil {
			return rowSet{}, fault.Invalid.Errorf("several rows have the key %s, so which to keep is not clear; leave one, or name a column with ‹latest_by›", repeated)
		}
		return in.latestRows(ctx)
	})
	return err
}

// repeatedKey spells a key that several rows have, among those that pass a QUALIFY clause. It returns "" if there is none.
func (in *incoming) repeatedKey(ctx context.Context, qualify string) (string, error) {
	keys := engine.NamesSQL(in.keys)
	const query = "SELECT concat_ws(', ', %[1]s) FROM (SELECT %[1]s FROM %[2]s %[3]s) GROUP BY %[1]s HAVING count(*) > 1 LIMIT 1"
	repeated, err := in.query(ctx, fmt.Sprintf(query, keys, in.source, qualify))
	if err != nil || len(repeated) == 0 {
		return "", err
	}
	return in.spellKey(repeated[0]), nil
}

func (in *incoming) spellKey(values string) string {
	return fmt.Sprintf("(%s) = (%s)", engine.NamesSQL(in.keys), names.Abbreviate(values))
}

// latestRows leaves out each row that another of its key is later than, or is a copy of.
func (in *incoming) latestRows(ctx context.Context) (rowSet, error) {
	window := fmt.Sprintf("OVER (PARTITION BY %s ORDER BY %s DESC NULLS LAST)", engine.NamesSQL(in.keys), names.Identifier(in.latest.Name))
	tied, err := in.repeatedKey(ctx, "QUALIFY rank() "+window+" = 1")
	if err != nil {
		return rowSet{}, err
	}
	if tied != "" {
		if err := in.checkTiesAreCopies(ctx); err != nil {
			return rowSet{}, err
		}
	}

	earlier := func(_ *engine.Session, rows stage.Rows) (string, error) {
		return fmt.Sprintf("SELECT %s FROM %s QUALIFY row_number() %s > 1", rows.Place(), rows.SQL, window), nil
	}
	reads := func(c *schema.Column) bool { return slices.Contains(in.identity(), c) }
	search := stage.Search{Reads: reads, Match: &stage.SearchQuery{SQL: earlier}, AtOnce: true}
	files, err := in.without(ctx, in.files, in.t.definition.Columns, search, true)
	if err != nil {
		return rowSet{}, err
	}

	paths, err := in.job.Paths(ctx, files)
	return rowSet{files: files, source: engine.ReadSQL(paths)}, err
}

const unlikeTiesSQL = `
	SELECT rtrim((n.key::VARCHAR)[2:-2], ',') FROM (FROM %s QUALIFY rank() OVER (PARTITION BY n.key ORDER BY n.at DESC NULLS LAST) = 1)
	GROUP BY n.key HAVING min(content) <> max(content) LIMIT 1`

// checkTiesAreCopies allows a row that a feed has delivered twice.
func (in *incoming) checkTiesAreCopies(ctx context.Context) error {
	keyAndOrder := fmt.Sprintf("{'key': row(%s), 'at': %s}", engine.NamesSQL(in.keys), names.Identifier(in.latest.Name))
	var unlike []string
	err := in.job.Engine.With(ctx, func(s *engine.Session) error {
		digests, err := s.Digests(in.source, in.t.definition.Columns, keyAndOrder)
		if err != nil {
			return err
		}
		unlike, err = s.Strings(fmt.Sprintf(unlikeTiesSQL, digests))
		return err
	})
	if err != nil || len(unlike) == 0 {
		return err
	}
	return fault.Invalid.Errorf("the latest rows with the key %s differ, but have the same %s, so which to keep is not clear; leave one", in.spellKey(unlike[0]), in.latest.Name)
}
