package plan

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func (p *Plan) append(ctx context.Context, m *api.Append, inputs Inputs) error {
	err := checkAppend(m)
	if err != nil {
		return err
	}
	t, files, since, err := p.openLoad(ctx, m, inputs)
	if err != nil {
		return err
	}

	if m.Replace {
		t.did("replace")
		err = p.deleteAll(ctx, t)
	} else {
		err = p.followFolders(ctx, t, m, files, inputs.Places)
	}
	if err != nil {
		return err
	}

	fresh, err := p.skipAdopted(ctx, t, files)
	if err != nil {
		return err
	}
	isRepeat := len(fresh) == 0 && len(files) > 0
	if isRepeat {
		return nil
	}

	added, err := p.ingest(ctx, t, fresh, m.AddColumns, since)
	if err != nil {
		return err
	}
	if m.ReplaceWhere != "" {
		err = p.makeRoom(ctx, t, m, added)
		if err != nil {
			return err
		}
	}

	t.add(records.Origin_ORIGIN_INSERTED, added...)
	if !m.Replace && m.ReplaceWhere == "" {
		t.did("append")
	}
	return nil
}

func checkAppend(m *api.Append) error {
	switch {
	case m.Replace && m.ReplaceWhere != "":
		return fault.Usage.Errorf("‹replace› deletes every row, so it cannot go with ‹replace_where›")
	case m.RefuseOutside && m.ReplaceWhere == "":
		return fault.Usage.Errorf("‹refuse_outside› needs ‹replace_where›, the condition that the new rows must meet")
	case m.Sync && len(m.Folders) == 0:
		return fault.Usage.Errorf("sync needs the folders that the table is to follow")
	}
	return nil
}

// ingest returns inputs as files of a table, which it first gives the columns that they need.
func (p *Plan) ingest(ctx context.Context, t *table, files []input, addColumns bool, since int64) (added []*stage.File, err error) {
	err = p.fitColumns(ctx, t, files, addColumns)
	if err != nil {
		return nil, err
	}
	intakes, err := p.convert(ctx, t, files, since)
	if err != nil {
		return nil, err
	}

	for i, intake := range intakes {
		added = append(added, intake.Files...)
		if object := files[i].Object(); object != nil {
			t.adoptions[object.Name].Rows = new(stage.ShapeOf(t.definition, intake.Files...).Rows)
		}
	}
	return added, nil
}

// makeRoom deletes the rows that the new ones replace. New rows that the same condition does not match
// are nearly always the wrong file, and running the command again would double them.
func (p *Plan) makeRoom(ctx context.Context, t *table, m *api.Append, added []*stage.File) error {
	t.did("replace")
	where, err := p.parseRowQuery(ctx, t, m.ReplaceWhere)
	if err != nil {
		return err
	}
	inside, err := p.countMatches(ctx, t, added, where)
	if err != nil {
		return err
	}

	total := stage.ShapeOf(t.definition, added...).Rows
	outside := total
	for _, count := range inside {
		outside -= count
	}
	if outside > 0 && m.RefuseOutside {
		return fault.Invalid.Errorf("%d of the %d new rows do not match ‹replace_where› %q; check the files and the condition", outside, total, names.Abbreviate(m.ReplaceWhere))
	}
	if outside > 0 {
		p.job.Notice("%d of the %d new rows do not match ‹replace_where› %q, so they are added beside what was there; rlfs revert undoes that, and ‹refuse_outside› would refuse it",
			outside, total, names.Abbreviate(m.ReplaceWhere))
	}

	return p.deleteWhere(ctx, t, where)
}

// countMatches returns how many rows of each file meet a condition.
func (p *Plan) countMatches(ctx context.Context, t *table, files []*stage.File, where *rowQuery) ([]int64, error) {
	columns := t.definition.Columns
	counts := make([]int64, len(files))
	if where.readsLake() {
		return counts, p.job.Locate(ctx, files, columns, where.search(nil), func(ctx context.Context, i int, found *stage.Found) (err error) {
			counts[i], err = p.job.Count(ctx, files[i], columns, found.Selector())
			return err
		})
	}

	key := p.workKey(t, "inside", nil)
	return counts, p.job.Each(ctx, "checking rows", len(files), func(ctx context.Context, i int) (err error) {
		counts[i], err = remember(p.memory, key.of(files[i]), func() (int64, error) {
			return p.job.Count(ctx, files[i], columns, where.selector())
		})
		return err
	})
}
