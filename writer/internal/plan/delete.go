package plan

import (
	"context"

	"github.com/rlfs/rlfs/api"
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
	return p.deleteFound(ctx, t, search)
}

func (p *Plan) deleteWhere(ctx context.Context, t *table, where *rowQuery) error {
	if where.readsLake() {
		return p.deleteFound(ctx, t, where.search(nil))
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

func (p *Plan) deleteFound(ctx context.Context, t *table, search stage.Search) error {
	files, cuts, err := workOnFound(ctx, p, t, search, func(ctx context.Context, f *stage.File, found *stage.Found) (stage.Cut, error) {
		return p.job.Cut(ctx, f, t.definition.Columns, found.Selector())
	})
	if err != nil {
		return err
	}
	t.applyCuts(files, cuts)
	return nil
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
