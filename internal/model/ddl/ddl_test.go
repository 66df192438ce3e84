package ddl

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

type refusal struct {
	text    string
	kind    fault.Kind
	message string
}

func (r refusal) check(t *testing.T, err error) {
	t.Helper()
	if !r.kind.Is(err) || !strings.Contains(err.Error(), r.message) {
		t.Errorf("%.60s: got %v, of kind %d; want %q, of kind %d", r.text, err, fault.KindOf(err), r.message, r.kind)
	}
}

func TestParseType(t *testing.T) {
	for text, want := range map[string]string{
		"int":                              "INTEGER",
		"INT8":                             "BIGINT",
		"Double Precision":                 "DOUBLE",
		"real":                             "FLOAT",
		"numeric":                          "DECIMAL(18,3)",
		"dec(5)":                           "DECIMAL(5,0)",
		" decimal ( 12 , 2 ) ":             "DECIMAL(12,2)",
		"varchar(20)":                      "VARCHAR",
		"timestamptz":                      "TIMESTAMP WITH TIME ZONE",
		"timestamp with time zone":         "TIMESTAMP WITH TIME ZONE",
		"timestamp without time zone":      "TIMESTAMP",
		"time with time zone[]":            "TIME WITH TIME ZONE[]",
		"map(text, int[])[]":               "MAP(VARCHAR, INTEGER[])[]",
		`row(a int, "b c" struct(é date))`: `STRUCT("a" INTEGER, "b c" STRUCT("é" DATE))`,
		"int" + strings.Repeat("[]", 64):   "INTEGER" + strings.Repeat("[]", 64),
	} {
		c, err := ParseType(text)
		assert.NoError(t, err)
		if got := schema.TypeSQL(c); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestEverySpellingOfATypeIsReadBack(t *testing.T) {
	for kind := schema.Boolean; kind <= schema.Null; kind++ {
		c := &schema.Column{Kind: kind}
		onlyInFiles := kind == schema.Null || kind == schema.TimestampTZNS
		if schema.IsNested(c) || onlyInFiles {
			continue
		}

		fromSQL, err := ParseType(schema.TypeSQL(c))
		assert.NoError(t, err)
		fromLake, err := ParseLakeType(schema.LakeType(c))
		assert.NoError(t, err)
		if fromSQL.Kind != kind || fromLake.Kind != kind {
			t.Errorf("%s is read back as %s and %s", kind, fromSQL.Kind, fromLake.Kind)
		}
	}
}

var soundColumns = []struct{ text, want string }{
	{`a INT, b TEXT,`, `"a" INTEGER, "b" VARCHAR`},
	{`"a ""b" INT NULL`, `"a ""b" INTEGER`},
	{`a INT DEFAULT -1e2 NOT NULL`, `"a" INTEGER NOT NULL DEFAULT '-100'`},
	{`a INT DEFAULT NULL`, `"a" INTEGER`},
	{`a BOOL DEFAULT TRUE`, `"a" BOOLEAN DEFAULT 'true'`},
	{`a DATE DEFAULT DATE '2026-1-2'`, `"a" DATE DEFAULT '2026-01-02'`},
	{`a TEXT DEFAULT 'it''s, null'`, `"a" VARCHAR DEFAULT 'it''s, null'`},
	{"a TEXT DEFAULT 'x\x00'", `"a" VARCHAR DEFAULT ('x' || chr(0) || '')`},
	{`s STRUCT(x INT[], y MAP(VARCHAR, DEC(9,2)))`, `"s" STRUCT("x" INTEGER[], "y" MAP(VARCHAR, DECIMAL(9,2)))`},
}

func TestParseColumns(t *testing.T) {
	for _, test := range soundColumns {
		columns, err := ParseColumns(test.text)
		assert.NoError(t, err)
		if got := strings.Join(strings.Fields(schema.ColumnsSQL(columns)), " "); got != test.want {
			t.Errorf("%s: got %s, want %s", test.text, got, test.want)
		}
	}
}

func TestColumnsThatAreRefused(t *testing.T) {
	for _, test := range []refusal{
		{``, fault.Usage, `expected a column's name, but found the end`},
		{`a INT,, b INT`, fault.Usage, `expected a column's name, but found ", b INT"`},
		{`a`, fault.Usage, `expected a type`},
		{`a list`, fault.Usage, `but found "list"`},
		{`a INT b INT`, fault.Usage, `expected a comma or the end, but found "b INT"`},
		{`"a INT`, fault.Usage, `expected a closing "`},
		{`a INT[3]`, fault.Usage, `expected "]"`},
		{`a DECIMAL(x)`, fault.Usage, `expected a number, but found "x)"`},
		{`a MAP(INT)`, fault.Usage, `expected ","`},
		{`a STRUCT()`, fault.Usage, `expected a column's name`},
		{`a INT PRIMARY KEY`, fault.Usage, `NOT NULL is the only constraint`},
		{`a DATE DEFAULT now()`, fault.Usage, `expected a constant as the default`},
		{`a TINYINT DEFAULT 128`, fault.Invalid, `the default of column a: "128" does not fit TINYINT`},
		{`a INT[] DEFAULT '[]'`, fault.Invalid, `only default can be NULL`},
		{`a hugeint`, fault.Invalid, `the type HUGEINT is refused`},
		{`a ENUM('x')`, fault.Invalid, `use VARCHAR`},
		{`a VARIANT`, fault.Invalid, `use JSON`},
		{`a INT` + strings.Repeat("[]", 65), fault.Invalid, `nested deeper`},
		{strings.Repeat("a STRUCT(", 65) + "a INT", fault.Invalid, `nested deeper`},
	} {
		_, err := ParseColumns(test.text)
		test.check(t, err)
	}
}

func TestParseDefault(t *testing.T) {
	const none = "(none)"
	for _, test := range []struct {
		kind       schema.Kind
		text, want string
	}{
		{schema.Varchar, "hello there", "hello there"},
		{schema.Varchar, "'it''s'", "it's"},
		{schema.Varchar, "l'a'", "l'a'"},
		{schema.Varchar, "1.0", "1.0"},
		{schema.Varchar, "null", none},
		{schema.Varchar, "'null'", "null"},
		{schema.Date, "2026-1-2", "2026-01-02"},
		{schema.Date, "DATE '2026-1-2'", "2026-01-02"},
		{schema.Int32, "'7'", "7"},
	} {
		c := &schema.Column{Kind: test.kind}
		assert.NoError(t, ParseDefault(c, test.text))
		got := none
		if c.Default != nil {
			got = *c.Default
		}
		if got != test.want {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

func TestParsePartitions(t *testing.T) {
	columns, err := ParseColumns(`id INT, month DATE, "a b" TEXT`)
	assert.NoError(t, err)
	definition := schema.NewDefinition(columns)

	for text, want := range map[string]string{
		` `:                            `[]`,
		`ID, "a b"`:                    `[id "a b"]`,
		`month, MONTH(month)`:          `[month month(month)]`,
		`bucket(4, id), bucket(8, id)`: `[bucket(4, id) bucket(8, id)]`,
	} {
		definition.PartitionBy, err = ParsePartitions(definition.Columns, text)
		assert.NoError(t, err)
		if got := fmt.Sprint(partitioning.KeysOf(definition)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}

	for _, test := range []refusal{
		{`id,`, fault.Usage, `expected a column's name`},
		{`id month`, fault.Usage, `expected a comma or the end`},
		{`id, ID`, fault.Usage, `names a partition key twice`},
		{`week(month)`, fault.Usage, `cannot partition by week(…)`},
		{`bucket(id)`, fault.Usage, `expected a number`},
		{`bucket(0, id)`, fault.Usage, `at least one bucket`},
		{`hour(month)`, fault.Invalid, `the column is DATE`},
		{`region`, fault.NotFound, `there is no column region`},
	} {
		_, err := ParsePartitions(definition.Columns, test.text)
		test.check(t, err)
	}
}

// FuzzColumns checks that columns and partition keys survive being printed.
func FuzzColumns(f *testing.F) {
	var seeds []string
	for _, seed := range soundColumns {
		seeds = append(seeds, seed.text)
		f.Add(seed.text, "bucket(4, a), a")
	}
	f.Fuzz(func(t *testing.T, text, keys string) {
		columns, err := ParseColumns(text)
		if err != nil && slices.Contains(seeds, text) {
			t.Fatalf("sound columns are refused: %v", err)
		}
		if err != nil || schema.Check(columns) != nil {
			return
		}
		printed := schema.ColumnsSQL(columns)
		if again, err := ParseColumns(printed); err != nil || schema.ColumnsSQL(again) != printed {
			t.Errorf("%q is printed as %q, which reads otherwise: %v", text, printed, err)
		}

		definition := schema.NewDefinition(columns)
		definition.PartitionBy, err = ParsePartitions(definition.Columns, keys)
		if err != nil {
			return
		}
		for _, key := range partitioning.KeysOf(definition) {
			again, err := ParsePartitions(definition.Columns, key.String())
			if err != nil || len(again) != 1 || !partitioning.SameKey(again[0], key.PartitionKey) {
				t.Errorf("a key of %q is printed as %q, which reads otherwise: %v", keys, key, err)
			}
		}
	})
}
