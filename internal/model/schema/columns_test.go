package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// ids spells every column and part with its id.
func ids(definition *schema.Definition) string {
	var all []string
	for path := range schema.All(definition.Columns) {
		all = append(all, fmt.Sprintf("%s=%d", path, path.Column().Id))
	}
	return strings.Join(all, " ")
}

func TestLeavesAreInTheOrderOfChunks(t *testing.T) {
	var got []string
	for _, leaf := range schema.Leaves(columnsOf(t, "a INT, s STRUCT(x INT, l INT[]), m MAP(INT, STRUCT(y INT))")...) {
		got = append(got, fmt.Sprint(leaf, " ", leaf.Repeats()))
	}
	if want := "a false, s.x false, s.l.element true, m.key true, m.value.y true"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestFind(t *testing.T) {
	columns := columnsOf(t, `id INT, s STRUCT(x INT, y INT), "s.x" DATE`)
	for name, want := range map[string]string{"ID": "id", "S.Y": "s.y", "s.x": `"s.x"`, `"s".x`: "s.x"} {
		if got, err := schema.Find(columns, name); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
	}
	for name, want := range map[string]string{
		"z":    `there is no column z; there are id, s, "s.x"`,
		"s.z":  "there is no column s.z; there are x, y",
		"id.z": "column id is INTEGER, which has no fields",
		"s.":   "empty name",
	} {
		_, err := schema.Find(columns, name)
		assert.Fails(t, err, want)
	}
}

func TestIDsAreNeverUsedTwice(t *testing.T) {
	definition := schema.NewDefinition(columnsOf(t, "a INT, s STRUCT(x INT), gone INT"))
	wantIDs := func(step, want string) {
		t.Helper()
		if got := ids(definition); got != want {
			t.Errorf("%s: got %s, want %s", step, got, want)
		}
	}
	wantIDs("new", "a=1 s=2 s.x=3 gone=4")

	definition.Columns = definition.Columns[:2]
	incoming := columnsOf(t, "S STRUCT(y INT), A STRUCT(z INT), gone INT")
	if !schema.AddMissing(definition, incoming) {
		t.Error("nothing was missing")
	}
	wantIDs("dropped and added", "a=1 s=2 s.x=3 s.y=5 gone=6")
	if schema.AddMissing(definition, incoming) {
		t.Error("something is still missing")
	}

	schema.Replace(definition, definition.Columns[0], typeOf(t, "DATE[]"))
	wantIDs("replaced", "a=7 a.element=8 s=2 s.x=3 s.y=5 gone=6")
}

func TestTypesInATableAndAsRead(t *testing.T) {
	for _, test := range []struct{ given, inTable, asRead string }{
		{`"NULL"`, "INTEGER", "INTEGER"},
		{"TIMESTAMPTZ_NS", "TIMESTAMP WITH TIME ZONE", "TIMESTAMP WITH TIME ZONE"},
		{"TIMESTAMP_S[]", "TIMESTAMP_S[]", "TIMESTAMP[]"},
		{"TIMESTAMP_MS", "TIMESTAMP_MS", "TIMESTAMP"},
		{"TIMESTAMP_NS", "TIMESTAMP_NS", "TIMESTAMP_NS"},
	} {
		adopted := schema.Adopt(&schema.Definition{}, typeOf(t, test.given))
		read := schema.AsRead(adopted)
		if schema.TypeSQL(adopted) != test.inTable || schema.TypeSQL(read) != test.asRead {
			t.Errorf("%v: got %s and %s", test, schema.TypeSQL(adopted), schema.TypeSQL(read))
		}
	}
}

func TestSameness(t *testing.T) {
	const text = "s STRUCT(x DECIMAL(9,2))"
	for _, test := range []struct {
		name                  string
		change                func(x *schema.Column)
		shape, columns, alike bool
	}{
		{"nothing", func(*schema.Column) {}, true, true, true},
		{"an id", func(x *schema.Column) { x.Id = 9 }, true, false, true},
		{"a comment", func(x *schema.Column) { x.Comment = "new" }, true, true, false},
		{"a name's case", func(x *schema.Column) { x.Name = "X" }, false, false, false},
		{"a scale", func(x *schema.Column) { x.Scale = 3 }, false, false, false},
	} {
		a, b := columnsOf(t, text), columnsOf(t, text)
		test.change(b[0].Children[0])
		got := [3]bool{schema.SameShape(a, b), schema.SameColumns(a, b), schema.Alike(a, b)}
		if want := [3]bool{test.shape, test.columns, test.alike}; got != want {
			t.Errorf("after a change of %s: got %v, want %v", test.name, got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	wide := func(count int) (columns []*schema.Column) {
		for i := range count {
			columns = append(columns, &schema.Column{Name: fmt.Sprint("c", i), Kind: schema.Int32})
		}
		return columns
	}
	deep := func(depth int) []*schema.Column {
		c := &schema.Column{Kind: schema.Int32}
		for range depth {
			c = schema.ListOf(c)
		}
		c.Name = "c"
		return []*schema.Column{c}
	}

	for _, sound := range [][]*schema.Column{wide(schema.MaxColumns), deep(schema.MaxDepth), columnsOf(t, "é DECIMAL(38,38), É GEOMETRY")} {
		if err := schema.Check(sound); err != nil {
			t.Error(err)
		}
	}

	for _, test := range []struct {
		columns []*schema.Column
		want    string
	}{
		{nil, "at least one column"},
		{wide(schema.MaxColumns + 1), "more columns than the limit"},
		{deep(schema.MaxDepth + 1), "column c is nested deeper"},
		{columnsOf(t, "a INT, A INT"), `"a" and "A" have the same name`},
		{columnsOf(t, "s STRUCT(a INT, A INT)"), "in column s: "},
		{columnsOf(t, `"" INT`), "needs a name"},
		{columnsOf(t, "d DECIMAL(39,0)"), "1 to 38 digits"},
		{columnsOf(t, "d DECIMAL(0,0)"), "1 to 38 digits"},
		{columnsOf(t, "d DECIMAL(2,3)"), "1 to 38 digits"},
		{columnsOf(t, "g GEOMETRY[]"), "a geometry inside another column"},
		{[]*schema.Column{{Name: "c", Kind: 999}}, "does not know"},
		{[]*schema.Column{{Name: "c", Kind: schema.Struct}}, "does not know"},
		{[]*schema.Column{{Name: "c", Kind: schema.Map, Children: wide(1)}}, "does not know"},
		{[]*schema.Column{{Name: "c", Kind: schema.Int32, Children: wide(1)}}, "does not know"},
	} {
		assert.Fails(t, schema.Check(test.columns), test.want)
	}
}
