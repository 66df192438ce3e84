package plan

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// load is what an append and an upsert have in common: rows from files or from a query, for a table that may be new.
type load interface {
	GetTable() string
	GetCreate() bool
	GetPartitionBy() string
	GetFiles() []*api.File
	GetRead() *api.ReadOptions
	GetQuery() string
}

// openLoad also returns the snapshot since which the rows have been on their way.
func (p *Plan) openLoad(ctx context.Context, m load, inputs Inputs) (t *table, files []input, since int64, err error) {
	if m.GetQuery() != "" {
		t, files, err = p.openQuery(ctx, m)
		return t, files, math.MaxInt64, err
	}

	files, err = p.open(ctx, m.GetFiles(), m.GetRead(), inputs)
	if err != nil {
		return nil, nil, 0, err
	}
	t, err = p.loadTarget(ctx, m, files)
	return t, files, inputs.Since, err
}

// openQuery saves a query's rows as Parquet, which is then checked against the table as any file is.
func (p *Plan) openQuery(ctx context.Context, m load) (t *table, files []input, err error) {
	if len(m.GetFiles()) > 0 {
		return nil, nil, fault.Usage.Errorf("the rows come from files or from ‹query›, but not from both")
	}
	options, err := ReadOptions(m.GetRead())
	if err != nil {
		return nil, nil, err
	}
	if !m.GetCreate() { // before the query has taken its time
		if _, err := p.loadTarget(ctx, m, nil); err != nil {
			return nil, nil, err
		}
	}

	query, saved, err := p.runQuery(ctx, m.GetQuery())
	if err != nil {
		return nil, nil, fmt.Errorf("the query: %w", err)
	}
	for i, file := range saved {
		result := stage.Input{Name: "the query", File: file, Options: options, IsQueryResult: true}
		files = append(files, input{Input: result, position: i})
	}

	t, err = p.loadTarget(ctx, m, files)
	if err != nil {
		return nil, nil, err
	}
	query.feeds(t)
	return t, files, nil
}

func (p *Plan) runQuery(ctx context.Context, text string) (*lakeQuery, []*stage.File, error) {
	query, parsed, err := p.parseSelect(ctx, text)
	if err != nil {
		return nil, nil, err
	}
	p.job.Begin("running the query", 1)
	files, err := p.job.Select(ctx, &query.set, parsed)
	return query, files, err
}

func (p *Plan) loadTarget(ctx context.Context, m load, files []input) (*table, error) {
	b, err := p.bindText(ctx, m.GetTable())
	if err != nil {
		return nil, err
	}
	if b.isFree() && m.GetCreate() {
		return p.tableFor(ctx, m, files)
	}
	if b.isFree() {
		return nil, fault.NotFound.Errorf("there is no table %s; make it with rlfs create, or pass ‹create›", b.name)
	}

	t, err := p.tableToChange(ctx, m.GetTable())
	if err != nil {
		return nil, err
	}
	if m.GetPartitionBy() == "" {
		return t, nil
	}

	keys, err := ddl.ParsePartitions(t.definition.Columns, m.GetPartitionBy())
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(keys, t.definition.PartitionBy, partitioning.SameKey) {
		return nil, fault.Invalid.Errorf("table %s is partitioned by %s, not by %s; change that with rlfs alter partition-by", t.name, partitioning.KeysOf(t.definition), m.GetPartitionBy())
	}
	return t, nil
}

// tableFor makes a table with the columns of some files.
func (p *Plan) tableFor(ctx context.Context, m load, files []input) (*table, error) {
	if len(files) == 0 {
		return nil, fault.Invalid.Errorf("every file is empty, so there are no columns to make a table of; make it with rlfs create")
	}
	columns, err := p.describe(ctx, files, nil)
	if err != nil {
		return nil, err
	}

	t, err := p.newTable(ctx, m.GetTable(), columns, m.GetPartitionBy())
	if err != nil {
		return nil, err
	}
	p.remarkOnUntyped(t.definition, 0)
	if m.GetPartitionBy() == "" && files[0].Object() != nil {
		p.partitionAsFolders(t, files)
	}
	return t, nil
}
