package schema_test

import (
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// typeOf reads a type, or names one of the two that only files can have.
func typeOf(t *testing.T, text string) *schema.Column {
	t.Helper()
	switch text {
	case `"NULL"`:
		return &schema.Column{Kind: schema.Null}
	case "TIMESTAMPTZ_NS":
		return &schema.Column{Kind: schema.TimestampTZNS}
	}
	c, err := ddl.ParseType(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func columnsOf(t *testing.T, text string) []*schema.Column {
	t.Helper()
	columns, err := ddl.ParseColumns(text)
	if err != nil {
		t.Fatal(err)
	}
	return columns
}

func TestSpellings(t *testing.T) {
	for _, test := range []struct{ sql, engine, lake string }{
		{"TINYINT", "TINYINT", "int8"},
		{"DECIMAL(9,2)", "DECIMAL(9,2)", "decimal(9,2)"},
		{"TIME WITH TIME ZONE", "TIME WITH TIME ZONE", "timetz"},
		{"GEOMETRY", "BLOB", "geometry"},
		{"DATE[][]", "DATE[][]", "list"},
		{"MAP(VARCHAR, GEOMETRY)", "MAP(VARCHAR, BLOB)", "map"},
		{`STRUCT("a""b" UUID, "c" JSON[])`, `STRUCT("a""b" UUID, "c" JSON[])`, "struct"},
	} {
		c := typeOf(t, test.sql)
		if schema.TypeSQL(c) != test.sql || schema.EngineSQL(c) != test.engine || schema.LakeType(c) != test.lake {
			t.Errorf("got %s, %s and %s; want %v", schema.TypeSQL(c), schema.EngineSQL(c), schema.LakeType(c), test)
		}
	}
}

func TestWhichTypesBecomeWhich(t *testing.T) {
	const always, ifChecked, never = "widens", "converts", "neither widens nor converts"
	for _, test := range []struct{ from, to, want string }{
		{"INT", "INT", always},
		{"INT", "BIGINT", always},
		{"UINTEGER", "BIGINT", always},
		{"UINTEGER", "INT", ifChecked},
		{"BIGINT", "INT", ifChecked},
		{"INT", "UBIGINT", ifChecked},
		{"SMALLINT", "FLOAT", always},
		{"INT", "FLOAT", ifChecked},
		{"INT", "DOUBLE", always},
		{"BIGINT", "DOUBLE", ifChecked},
		{"FLOAT", "DOUBLE", always},
		{"DOUBLE", "FLOAT", ifChecked},
		{"BIGINT", "DECIMAL(19,0)", always},
		{"UBIGINT", "DECIMAL(19,0)", ifChecked},
		{"DECIMAL(4,2)", "DECIMAL(5,3)", always},
		{"DECIMAL(4,2)", "DECIMAL(4,3)", ifChecked},
		{"DECIMAL(4,2)", "DECIMAL(9,1)", ifChecked},
		{"DECIMAL(4,2)", "DOUBLE", ifChecked},
		{"TIME", "TIME_NS", always},
		{"TIME", "TIMETZ", ifChecked},
		{"TIMESTAMP_S", "TIMESTAMP", always},
		{"TIMESTAMP", "TIMESTAMP_NS", ifChecked},
		{"TIMESTAMP_NS", "TIMESTAMP", ifChecked},
		{"TIMESTAMPTZ_NS", "TIMESTAMPTZ", ifChecked},
		{"DATE", "TIMESTAMP", ifChecked},
		{"TIMESTAMP", "DATE", ifChecked},
		{"TIMESTAMP", "TIMESTAMPTZ", never},
		{"DATE", "TIMESTAMPTZ", never},
		{"JSON", "VARCHAR", always},
		{"VARCHAR", "JSON", ifChecked},
		{"VARCHAR", "UUID", ifChecked},
		{"VARCHAR", "BLOB", never},
		{"VARCHAR", "INT", never},
		{"INT", "VARCHAR", never},
		{"BOOLEAN", "INT", never},
		{`"NULL"`, "UUID", always},
	} {
		from, to := typeOf(t, test.from), typeOf(t, test.to)
		widens, converts := schema.Widens(from, to), schema.Converts(from, to)
		if widens != (test.want == always) || converts != (test.want != never) {
			t.Errorf("%s %s to %s, but Widens is %t and Converts %t", test.from, test.want, test.to, widens, converts)
		}
	}
}

// Between these types, Widens must hold just when the extreme values of one fit the other.
func TestWideningAgreesWithTheValues(t *testing.T) {
	extremes := map[string][]string{
		"TINYINT":       {"-128", "127"},
		"SMALLINT":      {"-32768", "32767"},
		"INT":           {"-2147483648", "2147483647"},
		"BIGINT":        {"-9223372036854775808", "9223372036854775807"},
		"UTINYINT":      {"255"},
		"USMALLINT":     {"65535"},
		"UINTEGER":      {"4294967295"},
		"UBIGINT":       {"18446744073709551615"},
		"DECIMAL(4,2)":  {"-99.99"},
		"DECIMAL(5,2)":  {"-999.99"},
		"DECIMAL(6,1)":  {"-99999.9"},
		"DECIMAL(11,1)": {"-9999999999.9"},
		"DECIMAL(21,2)": {"-9999999999999999999.99"},
		"DECIMAL(22,2)": {"-99999999999999999999.99"},
	}
	for from, values := range extremes {
		for to := range extremes {
			allFit := true
			for _, value := range values {
				allFit = allFit && scalar.Fits(typeOf(t, to), value)
			}
			if widens := schema.Widens(typeOf(t, from), typeOf(t, to)); widens != allFit {
				t.Errorf("%s to %s: Widens is %t, but that all of %v fit is %t", from, to, widens, values, allFit)
			}
		}
	}
}
