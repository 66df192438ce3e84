package ducklake

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// inlinedInsert is the rows that one snapshot put in the catalog. It lives as long as any of them.
type inlinedInsert struct {
	lakes.Life
	source  *Source
	table   *tableRows
	holder  *inlinedTable
	batches []inlinedBatch
}

// An inlined table starts with three columns of DuckLake's own. They are taken by position, since a
// table's column may have one of their names.
const (
	inlinedRowID = iota
	inlinedBegin
	inlinedEnd
	inlinedValues
)

func (s *Source) insertsOf(t *tableRows, holder *inlinedTable) (inserts []*inlinedInsert) {
	var insert *inlinedInsert
	for _, batch := range holder.batches {
		if insert == nil || insert.Begin != batch.Begin {
			insert = &inlinedInsert{Life: batch.Life, source: s, table: t, holder: holder}
			inserts = append(inserts, insert)
		}
		insert.batches = append(insert.batches, batch)
		insert.End = max(insert.End, batch.End)
	}
	return inserts
}

func (in *inlinedInsert) pieces(_ context.Context, versions lakes.Versions, _ lakes.Files) ([]*lakes.Piece, error) {
	moments := []int64{in.Begin}
	for _, batch := range in.batches {
		moments = append(moments, batch.End)
	}
	return timeline(versions, moments, in.piecesAt), nil
}

func (in *inlinedInsert) piecesAt(snapshot int64) []*lakes.Piece {
	if !in.Has(snapshot) {
		return nil
	}

	var lost int64
	for _, batch := range in.batches {
		if !batch.Has(snapshot) {
			lost += batch.rows
		}
	}
	query := func(ctx context.Context, definition *schema.Definition) ([]string, string, error) {
		return in.query(ctx, definition, snapshot)
	}
	return []*lakes.Piece{{
		Table:     in.table.id,
		Signature: signature(fmt.Sprint(in.holder.name, " ", in.Begin), allRows, lost),
		Inlined:   &lakes.Inlined{Name: in.holder.name, Query: query},
	}}
}

// query is for the rows that are still there at a snapshot.
func (in *inlinedInsert) query(ctx context.Context, definition *schema.Definition, snapshot int64) (values []string, from string, err error) {
	// Its columns are those of its schema version, unless DuckLake has since forgotten them along with expired snapshots.
	then, err := in.source.Define(in.table.id, max(in.holder.snapshot, in.Begin), quietly)
	if err != nil {
		return nil, "", err
	}

	var stored []engine.ResultColumn
	table := in.holder.sql(in.source.catalog.database)
	err = in.source.catalog.with(ctx, func(s *engine.Session) (err error) {
		stored, err = s.Describe("SELECT * FROM " + table)
		return err
	})
	if err != nil {
		return nil, "", err
	}

	for _, column := range definition.Columns {
		value, err := inlinedValue(column, then.Columns, stored)
		if err != nil {
			return nil, "", err
		}
		values = append(values, value)
	}

	name := footer.SubsetName
	from = fmt.Sprintf("%s%s WHERE %s = %d AND (%[5]s IS NULL OR %[5]s > %d) ORDER BY %s",
		table, engine.ByPosition(len(stored)), name(inlinedBegin), in.Begin, name(inlinedEnd), snapshot, name(inlinedRowID))
	return values, from, nil
}

// inlinedValue is SQL for a column's value in rows that were stored when the table had the columns then.
func inlinedValue(column *schema.Column, then []*schema.Column, stored []engine.ResultColumn) (string, error) {
	conversion := engine.Conversion{Fill: func(c *schema.Column) *string { return c.InitialDefault }}
	old := footer.Counterpart(then, column)
	if old == nil {
		return conversion.SQL("NULL", nil, column), nil
	}

	at := inlinedValues + slices.Index(then, old)
	if len(stored) != inlinedValues+len(then) {
		at = slices.IndexFunc(stored, func(s engine.ResultColumn) bool { return s.Name == old.Name })
	}
	if at < inlinedValues {
		return "", fault.Invalid.Errorf("it lacks the column %s", old.Name)
	}
	return conversion.SQL("CAST("+footer.SubsetName(at)+" AS "+engine.ReadType(old)+")", old, column), nil
}
