package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// patch is one input of an upsert.
type patch struct {
	stage.Intake
	// paths are local copies of its files.
	paths []string
}

// patchedRows returns the incoming rows. Where one lacks a column, it gets the value of the row that it matched.
func (u *upserting) patchedRows(ctx context.Context, removals []removal) ([]*stage.File, error) {
	if len(removals) == 0 {
		return u.incoming, u.job.CheckNotNull(ctx, u.incoming, u.t.definition.Columns)
	}
	var matched []*stage.File
	for _, r := range removals {
		matched = append(matched, r.files...)
	}

	spelling := patching{given: u.given(), list: "given." + names.Identifier(rows.GivenColumn(u.t.definition.Columns).Name)}
	oldKey := u.oldValue(u.keys[0])
	values := make([]string, len(u.t.definition.Columns))
	for i, c := range u.t.definition.Columns {
		values[i] = spelling.unlessAbsent(oldKey, c, "new."+names.Identifier(c.Name), oldValueAt(i))
	}

	source := u.source + " AS new"
	if !spelling.given.IsUniform() {
		givenValue := func(key *schema.Column) string { return "given." + names.Identifier(key.Name) }
		source += " JOIN (" + u.givenByKey() + ") AS given ON " + u.sameKey(givenValue)
	}
	return u.newRows(ctx, u.t, matched, func(old string) stage.Query {
		return stage.Query{
			Values:   values,
			From:     source + " LEFT JOIN " + old + engine.ByPosition(len(values)) + " ON " + u.sameKey(u.oldValue),
			Identity: engine.QualifiedNamesSQL("new", u.keys) + ", file.file_index, file.file_row_number",
		}
	})
}

// The matched rows' columns go by position, so that none can hide the number of a row.
func oldValueAt(position int) string { return "file." + footer.SubsetName(position) }

func (u *upserting) oldValue(c *schema.Column) string {
	return oldValueAt(slices.Index(u.t.definition.Columns, c))
}

func (u *upserting) sameKey(other func(key *schema.Column) string) string {
	matches := make([]string, len(u.keys))
	for i, key := range u.keys {
		matches[i] = "new." + names.Identifier(key.Name) + " = " + other(key)
	}
	return strings.Join(matches, " AND ")
}

// given sums up what the rows of all the patches came with.
func (u *upserting) given() rows.Given {
	all := rows.Given{BySome: map[int64]bool{}, ByAll: maps.Clone(u.patches[0].Given.ByAll)}
	for _, p := range u.patches {
		maps.Copy(all.BySome, p.Given.BySome)
		maps.DeleteFunc(all.ByAll, func(id int64, _ bool) bool { return !p.Given.ByAll[id] })
	}
	return all
}

// givenByKey is a query for each incoming row's key, and the ids that the row came with.
func (u *upserting) givenByKey() string {
	var sparse []string
	uniform := map[string][]string{} // by the list of ids
	for _, p := range u.patches {
		if p.GivenByKey != "" {
			sparse = append(sparse, p.GivenByKey)
			continue
		}
		ids := strings.ReplaceAll(fmt.Sprint(slices.Sorted(maps.Keys(p.Given.ByAll))), " ", ", ")
		uniform[ids] = append(uniform[ids], p.paths...)
	}

	var queries []string
	if len(sparse) > 0 {
		queries = append(queries, "FROM "+engine.ReadSQL(sparse))
	}
	for ids, paths := range uniform {
		queries = append(queries, fmt.Sprintf("SELECT %s, %s FROM %s", engine.NamesSQL(u.keys), ids, engine.ReadSQL(paths)))
	}
	columns := append(slices.Clip(u.keys), rows.GivenColumn(u.t.definition.Columns))
	return fmt.Sprintf("FROM (%s) AS patches(%s)", strings.Join(queries, " UNION ALL "), engine.NamesSQL(columns))
}

// patching spells the values of a patched row.
type patching struct {
	given rows.Given
	// list is the expression for the ids that the row came with, where rows differ in that.
	list string
}

// unlessAbsent is the patched value of a column, or the new one where what would hold the old one is NULL.
func (p patching) unlessAbsent(holder string, c *schema.Column, newValue, oldValue string) string {
	patched := p.value(c, newValue, oldValue)
	if patched == newValue {
		return newValue
	}
	return fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %s END", holder, newValue, patched)
}

func (p patching) value(c *schema.Column, newValue, oldValue string) string {
	switch {
	case !p.given.BySome[c.Id]:
		return oldValue
	case p.given.ByAll[c.Id]:
		return p.givenValue(c, newValue, oldValue)
	}
	return fmt.Sprintf("CASE WHEN list_contains(%s, %d) THEN %s ELSE %s END", p.list, c.Id, p.givenValue(c, newValue, oldValue), oldValue)
}

// givenValue is the value of a column that the row came with. A struct keeps the fields that it came without.
func (p patching) givenValue(c *schema.Column, newValue, oldValue string) string {
	if c.Kind != schema.Struct {
		return newValue
	}

	isWhole := true
	fields := make([]string, len(c.Children))
	for i, field := range c.Children {
		newField := engine.FieldSQL(newValue, i)
		patched := p.value(field, newField, engine.FieldSQL(oldValue, i))
		isWhole = isWhole && patched == newField
		fields[i] = names.Identifier(field.Name) + " := " + patched
	}
	if isWhole {
		return newValue
	}
	return fmt.Sprintf("CASE WHEN %[1]s IS NULL OR %[2]s IS NULL THEN %[1]s ELSE struct_pack(%[3]s) END", newValue, oldValue, strings.Join(fields, ", "))
}
