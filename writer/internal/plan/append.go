package plan

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func (p *Plan) append(ctx context.Context, m *api.Append, inputs Inputs) error {
	err := checkAppend(m)
	if err != nil {
		return err
	}
	files, err := p.open(ctx, m.Files, m.Read, inputs)
	if err != nil {
		return err
	}
	t, err := p.appendTarget(ctx, m, files)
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

	added, err := p.ingest(ctx, t, fresh, m.AddColumns, inputs.Since)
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

func (p *Plan) appendTarget(ctx context.Context, m *api.Append, files []input) (*table, error) {
	b, err := p.bindText(ctx, m.Table)
	if err != nil {
		return nil, err
	}
	if b.isFree() && m.Create {
		return p.tableFor(ctx, m, files)
	}
	if b.isFree() {
		return nil, fault.NotFound.Errorf("there is no table %s; make it with rlfs create, or with rlfs append ‹create›", b.name)
	}

	t, err := p.tableToChange(ctx, m.Table)
	if err != nil {
		return nil, err
	}
	if m.PartitionBy == "" {
		return t, nil
	}

	keys, err := ddl.ParsePartitions(t.definition.Columns, m.PartitionBy)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(keys, t.definition.PartitionBy, partitioning.SameKey) {
		return nil, fault.Invalid.Errorf("table %s is partitioned by %s, not by %s; change that with rlfs alter partition-by", t.name, partitioning.KeysOf(t.definition), m.PartitionBy)
	}
	return t, nil
}

// tableFor makes a table with the columns of some files.
func (p *Plan) tableFor(ctx context.Context, m *api.Append, files []input) (*table, error) {
	if len(files) == 0 {
		return nil, fault.Invalid.Errorf("every file is empty, so there are no columns to make a table of; make it with rlfs create")
	}
	columns, err := p.describe(ctx, files, nil)
	if err != nil {
		return nil, err
	}

	t, err := p.newTable(ctx, m.Table, columns, m.PartitionBy)
	if err != nil {
		return nil, err
	}
	p.remarkOnUntyped(t.definition, 0)
	if m.PartitionBy == "" && files[0].Object() != nil {
		p.partitionAsFolders(t, files)
	}
	return t, nil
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
	selector, err := p.selector(ctx, t, m.ReplaceWhere)
	if err != nil {
		return err
	}

	key := p.workKey(t, "inside", nil)
	inside := make([]int64, len(added))
	err = p.job.Each(ctx, "checking rows", len(added), func(ctx context.Context, i int) (err error) {
		inside[i], err = remember(p.memory, key.of(added[i]), func() (int64, error) {
			return p.job.Count(ctx, added[i], t.definition.Columns, selector)
		})
		return err
	})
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

	_, err = p.deleteSelected(ctx, t, selector)
	return err
}
