package plan

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func (p *Plan) delete(ctx context.Context, m *api.Delete) error {
	t, err := p.tableToChange(ctx, m.Table)
	if err != nil {
		return err
	}

	t.did("delete")
	_, err = p.deleteWhere(ctx, t, m.Where)
	return err
}

// removal is the rows that a mutation deleted from one file.
type removal struct {
	from  *draftFile
	files []*stage.File
}

func (p *Plan) deleteWhere(ctx context.Context, t *table, where string) ([]removal, error) {
	selector, err := p.selector(ctx, t, where)
	if err != nil {
		return nil, err
	}
	return p.deleteSelected(ctx, t, selector)
}

// deleteSelected deletes the rows that a selector picks, and returns them.
func (p *Plan) deleteSelected(ctx context.Context, t *table, selector stage.Selector) ([]removal, error) {
	files, err := p.draftFiles(ctx, t, selector.Condition)
	if err != nil {
		return nil, err
	}

	key := p.workKey(t, "cut", nil)
	cuts := make([]stage.Cut, len(files))
	err = p.job.Each(ctx, "finding rows", len(files), func(ctx context.Context, i int) (err error) {
		cuts[i], err = remember(p.memory, key.of(files[i].identity()), func() (stage.Cut, error) {
			return p.job.Cut(ctx, files[i].file, t.definition.Columns, selector)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return t.applyCuts(files, cuts), nil
}

// applyCuts deletes each file that loses all its rows, and divides each that loses some.
func (t *table) applyCuts(files []*draftFile, cuts []stage.Cut) (removals []removal) {
	var whole, divided []*draftFile
	for i, f := range files {
		cut := cuts[i]
		if cut.Picked == 0 {
			continue
		}
		if cut.Picked == f.file.Rows {
			whole = append(whole, f)
			removals = append(removals, removal{from: f, files: []*stage.File{f.file}})
			continue
		}

		divided = append(divided, f)
		removals = append(removals, removal{from: f, files: cut.Removed})
		origin := f.successorOrigin()
		t.add(origin, cut.Kept...)
		if origin == records.Origin_ORIGIN_CARRIED { // otherwise this commit inserted the rows, and they were never there
			t.add(records.Origin_ORIGIN_DELETED, cut.Removed...)
		}
	}

	t.deleteFiles(whole)
	t.supersedeFiles(divided)
	return removals
}
