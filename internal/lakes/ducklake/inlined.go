package ducklake

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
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

	table := in.holder.sql(in.source.catalog.database)
	err = in.source.catalog.with(ctx, func(s *engine.Session) error {
		stored, err := s.Describe("SELECT * FROM " + table)
		if err != nil {
			return err
		}

		name := footer.SubsetName
		from = fmt.Sprintf("%s%s WHERE %s = %d AND (%[5]s IS NULL OR %[5]s > %d) ORDER BY %s",
			table, engine.ByPosition(len(stored)), name(inlinedBegin), in.Begin, name(inlinedEnd), snapshot, name(inlinedRowID))
		rows := inlinedRows{then: then.Columns, stored: stored, texts: func(value string) ([]string, error) {
			return s.Strings("SELECT DISTINCT text FROM (SELECT " + value + " AS text FROM " + from + ") WHERE text IS NOT NULL ORDER BY 1")
		}}
		values, err = rows.values(definition.Columns)
		return err
	})
	return values, from, err
}

// inlinedRows are rows that were stored when the table had the columns then.
type inlinedRows struct {
	then   []*schema.Column
	stored []engine.ResultColumn
	// texts returns those that an expression has in the rows.
	texts func(value string) ([]string, error)
}

func (r inlinedRows) values(columns []*schema.Column) (values []string, err error) {
	for _, column := range columns {
		value, err := r.value(column)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// value is SQL for a column's value.
func (r inlinedRows) value(column *schema.Column) (string, error) {
	conversion := engine.Conversion{Fill: func(c *schema.Column) *string { return c.InitialDefault }}
	old := footer.Counterpart(r.then, column)
	if old == nil {
		return conversion.SQL("NULL", nil, column), nil
	}

	at := inlinedValues + slices.Index(r.then, old)
	if len(r.stored) != inlinedValues+len(r.then) {
		at = slices.IndexFunc(r.stored, func(s engine.ResultColumn) bool { return s.Name == old.Name })
	}
	if at < inlinedValues {
		return "", fault.Invalid.Errorf("it lacks the column %s", old.Name)
	}

	value, err := r.typed(footer.SubsetName(at), r.stored[at].Type, old)
	if err != nil {
		return "", fmt.Errorf("column %s: %w", old.Name, err)
	}
	return conversion.SQL(value, old, column), nil
}

// typed gives a stored value its column's type. A catalog in SQLite or PostgreSQL has the types that those lack as text,
// and one in PostgreSQL has text as bytes.
func (r inlinedRows) typed(value, storedType string, column *schema.Column) (string, error) {
	wanted := engine.ReadType(column)
	isText := column.Kind == schema.Varchar || column.Kind == schema.JSON
	switch {
	case storedType == "BLOB" && isText:
		return "CAST(decode(" + value + ") AS " + wanted + ")", nil
	case storedType != "VARCHAR" || isText:
		return "CAST(" + value + " AS " + wanted + ")", nil
	case column.Kind == schema.Struct:
		texts, err := r.texts(value)
		if err != nil {
			return "", err
		}
		value, err = respellStructsSQL(value, texts)
		if err != nil {
			return "", err
		}
	}

	// This is not a TRY_CAST, which would make NULLs of the parts of a nested value that fail.
	cast := "CAST(CAST(" + value + " AS " + engine.ReadType(withoutJSON(column)) + ") AS " + wanted + ")"
	problem := engine.Raise(names.Literal("column "+column.Name+": the catalog has a value that is no "+schema.TypeSQL(column)+": ") + " || " + value)
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN coalesce(TRY(%s), %s) END", value, cast, problem), nil
}

// withoutJSON has VARCHAR in place of JSON, since DuckDB takes the text of a list of JSON to be JSON itself.
func withoutJSON(column *schema.Column) *schema.Column {
	column = proto.CloneOf(column)
	for path := range schema.All([]*schema.Column{column}) {
		if c := path.Column(); c.Kind == schema.JSON {
			c.Kind = schema.Varchar
		}
	}
	return column
}
