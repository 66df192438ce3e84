package schema_test

import (
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
)

func unifyPair(a, b *schema.Column, fromText bool) *schema.Column {
	a.Name, b.Name = "c", "c"
	return schema.Unify([]*schema.Column{a}, []*schema.Column{b}, fromText)[0]
}

func TestUnifyTypes(t *testing.T) {
	for _, test := range []struct{ first, second, declared, fromText string }{
		{"INT", "BIGINT", "BIGINT", "BIGINT"},
		{"BIGINT", "INT", "BIGINT", "BIGINT"},
		{"BIGINT", "UBIGINT", "BIGINT", "BIGINT"},
		{"BIGINT", "DOUBLE", "DOUBLE", "DOUBLE"},
		{"DOUBLE", "BIGINT", "DOUBLE", "DOUBLE"},
		{"DECIMAL(9,1)", "DECIMAL(9,2)", "DECIMAL(9,2)", "DECIMAL(9,2)"},
		{"DECIMAL(9,2)", "DECIMAL(9,1)", "DECIMAL(9,2)", "DECIMAL(9,2)"},
		{"DATE", "TIMESTAMP", "TIMESTAMP", "TIMESTAMP"},
		{"TIMESTAMP", "DATE", "TIMESTAMP", "TIMESTAMP"},
		{"TIMESTAMP", "TIMESTAMP_NS", "TIMESTAMP_NS", "TIMESTAMP_NS"},
		{`"NULL"`, "DATE", "DATE", "DATE"},
		{"DATE", `"NULL"`, "DATE", "DATE"},
		{"BIGINT", "DATE", "BIGINT", "VARCHAR"},
		{"BOOLEAN", "BIGINT", "BOOLEAN", "VARCHAR"},
		{"BIGINT", "BIGINT[]", "BIGINT", "JSON"},
		{"INT[]", "DOUBLE[]", "DOUBLE[]", "DOUBLE[]"},
		{"STRUCT(a INT)", "STRUCT(b DATE, A DATE)", `STRUCT("a" INTEGER, "b" DATE)`, `STRUCT("a" VARCHAR, "b" DATE)`},
	} {
		for fromText, want := range map[bool]string{false: test.declared, true: test.fromText} {
			got := unifyPair(typeOf(t, test.first), typeOf(t, test.second), fromText)
			if schema.TypeSQL(got) != want {
				t.Errorf("%s and %s, from text %t: got %s, want %s", test.first, test.second, fromText, schema.TypeSQL(got), want)
			}
		}
	}
}

func TestUnifyMatchesByNameAndChangesNeitherList(t *testing.T) {
	const firstText, secondText = "a INT, b STRUCT(x INT)", "c DATE, B STRUCT(y INT), A BIGINT"
	first, second := columnsOf(t, firstText), columnsOf(t, secondText)

	got := schema.Unify(first, second, false)
	if want := columnsOf(t, "a BIGINT, b STRUCT(x INT, y INT), c DATE"); !schema.Alike(got, want) {
		t.Errorf("got\n%s", schema.ColumnsSQL(got))
	}
	if !schema.Alike(first, columnsOf(t, firstText)) || !schema.Alike(second, columnsOf(t, secondText)) {
		t.Error("an argument has changed")
	}
}

func TestAPlaceholderGivesWayToAnyType(t *testing.T) {
	placeholder := typeOf(t, `"NULL"`)
	schema.TypeUnknown([]*schema.Column{placeholder}, schema.Varchar)

	if got := unifyPair(placeholder, typeOf(t, "DATE"), true); got.Kind != schema.Date || got.Untyped {
		t.Errorf("first: got %v", got)
	}
	if got := unifyPair(typeOf(t, "DATE"), placeholder, true); got.Kind != schema.Date || got.Untyped {
		t.Errorf("second: got %v", got)
	}
	if got := unifyPair(placeholder, typeOf(t, `"NULL"`), true); got.Kind != schema.Varchar || !got.Untyped {
		t.Errorf("beside NULL: got %v", got)
	}
}

func TestDurationsTakeTheFinerUnit(t *testing.T) {
	seconds, millis, months := schema.Seconds.Comment(), schema.Milliseconds.Comment(), schema.Months.Comment()
	for _, test := range []struct{ first, second, want string }{
		{seconds, millis, millis},
		{millis, seconds, millis},
		{months, millis, months},
		{"", seconds, seconds},
		{"a note", millis, "a note"},
	} {
		a := &schema.Column{Kind: schema.Int64, Comment: test.first}
		b := &schema.Column{Kind: schema.Int64, Comment: test.second}
		if got := unifyPair(a, b, false).Comment; got != test.want {
			t.Errorf("%q and %q: got %q, want %q", test.first, test.second, got, test.want)
		}
	}
}

func TestUnitOf(t *testing.T) {
	for _, test := range []struct {
		kind    schema.Kind
		comment string
		want    schema.Unit
	}{
		{schema.Int64, "duration in milliseconds", schema.Milliseconds},
		{schema.Float64, "duration in seconds, door to door", schema.Seconds},
		{schema.Int64, "duration in weeks", ""},
		{schema.Varchar, "duration in seconds", ""},
	} {
		if got := schema.UnitOf(&schema.Column{Kind: test.kind, Comment: test.comment}); got != test.want {
			t.Errorf("%v: got %q", test, got)
		}
	}
}
