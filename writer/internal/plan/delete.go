package plan

import (
	"context"
	"fmt"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func (p *Plan) delete(ctx context.Context, m *api.Delete, inputs Inputs) error {
	isByKey := len(m.Key) > 0 || len(m.Files) > 0
	if isByKey && m.Where != "" {
		return fault.Usage.Errorf("say which rows with ‹where›, or with ‹key› and files, but not with both")
	}
	t, err := p.tableToChange(ctx, m.Table)
	if err != nil {
		return err
	}

	t.did("delete")
	if isByKey {
		return p.deleteByKey(ctx, t, m, inputs)
	}
	where, err := p.parseRowQuery(ctx, t, m.Where)
	if err != nil {
		return err
	}
	return p.deleteWhere(ctx, t, where)
}

// deleteByKey takes any files that have the key's columns, whatever others they have.
func (p *Plan) deleteByKey(ctx context.Context, t *table, m *api.Delete, inputs Inputs) error {
	files, err := p.open(ctx, m.Files, m.Read, inputs)
	if err != nil {
		return err
	}
	keys, err := p.newIncoming(t, m.Key)
	if err != nil {
		return err
	}

	keys.shape = &table{name: t.name, definition: &records.Definition{Columns: t.definition.Columns, NextColumnId: t.definition.NextColumnId}}
	if err := p.fitColumns(ctx, keys.shape, files, true); err != nil {
		return err
	}
	if err := keys.read(ctx, files, inputs.Since); err != nil {
		return err
	}
	if len(keys.files) == 0 {
		return nil
	}

	search, err := keys.search(ctx)
	if err != nil {
		return err
	}
	matched, err := p.deleteFound(ctx, t, search)
	if err != nil {
		return err
	}
	return keys.remarkOnUnmatched(ctx, matched)
}

// remarkOnUnmatched tells of the keys that no row has, since a stray space in one would leave its row there unnoticed.
func (in *incoming) remarkOnUnmatched(ctx context.Context, matched []*stage.Found) error {
	keys := engine.NamesSQL(in.keys)
	unmatched := fmt.Sprintf("SELECT DISTINCT %s FROM %s", keys, in.source)
	if len(matched) > 0 {
		unmatched += fmt.Sprintf(" AS given ANTI JOIN (%s) AS found USING (%s)", stage.MatchedSQL(matched), keys)
	}

	var count int64
	var example string
	summary := fmt.Sprintf("SELECT count(*), coalesce(min(concat_ws(', ', %s)), '') FROM (%s)", keys, unmatched)
	if err := in.job.Engine.With(ctx, func(s *engine.Session) error { return s.Row(summary, &count, &example) }); err != nil {
		return err
	}
	if count > 0 {
		in.job.Notice("table %s has no row for %s, such as %s", in.t.name, display.Counted(count, "key"), in.spellKey(example))
	}
	return nil
}

func (p *Plan) deleteWhere(ctx context.Context, t *table, where *rowQuery) error {
	if where.readsLake() {
		_, err := p.deleteFound(ctx, t, where.search(nil))
		return err
	}
	files, err := p.draftFiles(ctx, t, where.condition)
	if err != nil {
		return err
	}

	key := p.workKey(t, "cut", nil)
	cuts := make([]stage.Cut, len(files))
	err = p.job.Each(ctx, "finding rows", len(files), func(ctx context.Context, i int) (err error) {
		cuts[i], err = remember(p.memory, key.of(files[i].identity()), func() (stage.Cut, error) {
			return p.job.Cut(ctx, files[i].file, t.definition.Columns, where.selector())
		})
		return err
	})
	if err != nil {
		return err
	}
	t.applyCuts(files, cuts)
	return nil
}

// deleteFound returns what the search has found, in each file where it has.
func (p *Plan) deleteFound(ctx context.Context, t *table, search stage.Search) (matched []*stage.Found, err error) {
	type outcome struct {
		found *stage.Found
		cut   stage.Cut
	}
	files, outcomes, err := workOnFound(ctx, p, t, search, func(ctx context.Context, f *stage.File, found *stage.Found) (outcome, error) {
		cut, err := p.job.Cut(ctx, f, t.definition.Columns, found.Selector())
		return outcome{found: found, cut: cut}, err
	})
	if err != nil {
		return nil, err
	}

	cuts := make([]stage.Cut, len(files))
	for i, o := range outcomes {
		cuts[i] = o.cut
		if o.found != nil {
			matched = append(matched, o.found)
		}
	}
	t.applyCuts(files, cuts)
	return matched, nil
}

// applyCuts deletes each file that loses all its rows, and divides each that loses some.
func (t *table) applyCuts(files []*draftFile, cuts []stage.Cut) {
	var whole, divided []*draftFile
	for i, f := range files {
		cut := cuts[i]
		if cut.Picked == 0 {
			continue
		}
		if cut.Picked == f.file.Rows {
			whole = append(whole, f)
			continue
		}

		divided = append(divided, f)
		origin := f.successorOrigin()
		t.add(origin, cut.Kept...)
		if origin == records.Origin_ORIGIN_CARRIED { // otherwise this commit inserted the rows, and they were never there
			t.add(records.Origin_ORIGIN_DELETED, cut.Removed...)
		}
	}

	t.deleteFiles(whole)
	t.supersedeFiles(divided)
}
