package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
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

// withValues has a search also give each row that it finds the incoming values. Where an incoming row lacks a column, or
// a struct's field, the value stays.
func (in *incoming) withValues(search stage.Search) stage.Search {
	columns := in.t.definition.Columns
	spelling := patching{given: in.given(), list: "given." + names.Identifier(rows.GivenColumn(columns).Name)}
	valueOf := func(c *schema.Column) string { return spelling.value(c, qualified("new", c), qualified("old", c)) }
	given := slices.DeleteFunc(slices.Clone(columns), func(c *schema.Column) bool { return in.isKey(c) || !spelling.given.BySome[c.Id] })

	search.Reads = func(c *schema.Column) bool {
		keepsSome := spelling.given.BySome[c.Id] && valueOf(c) != qualified("new", c)
		return keepsSome || slices.Contains(in.identity(), c)
	}
	for _, band := range in.job.Engine.Bands(given) {
		query := func(_ *engine.Session, old stage.Rows) (string, error) {
			selected := []string{engine.QualifiedNamesSQL("old", old.Columns())}
			for _, c := range band {
				selected = append(selected, valueOf(c))
			}
			return "SELECT " + strings.Join(selected, ", ") + " FROM " + in.joinedTo(old, spelling.given), nil
		}
		search.Values = append(search.Values, stage.SearchQuery{Columns: band, SQL: query})
	}
	return search
}

func qualified(alias string, c *schema.Column) string { return alias + "." + names.Identifier(c.Name) }

// joinedTo pairs each of a table's rows, as old, with the incoming one that is to update it, as new.
func (in *incoming) joinedTo(old stage.Rows, given rows.Given) string {
	joined := old.SQL + " AS old JOIN " + in.source + " AS new ON " + sameValues(in.keys, "old")
	if !given.IsUniform() {
		joined += " JOIN (" + in.givenByKey() + ") AS given ON " + sameValues(in.identity(), "given")
	}
	if in.latest != nil {
		joined += fmt.Sprintf(" WHERE %[1]s IS NULL OR %[2]s >= %[1]s", qualified("old", in.latest), qualified("new", in.latest))
	}
	return joined
}

func sameValues(columns []*schema.Column, other string) string {
	matches := make([]string, len(columns))
	for i, c := range columns {
		matches[i] = qualified("new", c) + " IS NOT DISTINCT FROM " + qualified(other, c)
	}
	return strings.Join(matches, " AND ")
}

// given sums up what the rows of all the patches came with.
func (in *incoming) given() rows.Given {
	all := rows.Given{BySome: map[int64]bool{}, ByAll: maps.Clone(in.patches[0].Given.ByAll)}
	for _, p := range in.patches {
		maps.Copy(all.BySome, p.Given.BySome)
		maps.DeleteFunc(all.ByAll, func(id int64, _ bool) bool { return !p.Given.ByAll[id] })
	}
	return all
}

// givenByKey is a query for each incoming row's identity, and the ids that the row came with.
func (in *incoming) givenByKey() string {
	var sparse []string
	uniform := map[string][]string{} // by the list of ids
	for _, p := range in.patches {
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
		queries = append(queries, fmt.Sprintf("SELECT %s, %s FROM %s", engine.NamesSQL(in.identity()), ids, engine.ReadSQL(paths)))
	}
	columns := append(slices.Clip(in.identity()), rows.GivenColumn(in.t.definition.Columns))
	const distinct = "SELECT DISTINCT ON (%s) * FROM (%s) AS patches(%s)" // copies of a row count once
	return fmt.Sprintf(distinct, engine.NamesSQL(in.identity()), strings.Join(queries, " UNION ALL "), engine.NamesSQL(columns))
}

// patching spells the values of a patched row.
type patching struct {
	given rows.Given
	// list is the expression for the ids that the row came with, where rows differ in that.
	list string
}

// value is that of a column, or a field, once a row has been patched.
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
