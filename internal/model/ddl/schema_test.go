package ddl

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

var leafTypes = strings.Split("BOOLEAN;TINYINT;INT;BIGINT;UTINYINT;UBIGINT;FLOAT;DOUBLE;DECIMAL(4,2);DECIMAL(38,10);DATE;TIME;TIMESTAMP_S;TIMESTAMP;TIMESTAMP_NS;TIMESTAMPTZ;VARCHAR;UUID;BLOB", ";")

func mustType(t *testing.T, text string) *schema.Column {
	c, err := ParseType(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestKeysSortAsTheirValuesDo(t *testing.T) {
	for kind, ascending := range map[string]string{
		"BIGINT":         "-9223372036854775808 -1 0 255 256 9223372036854775807",
		"UBIGINT":        "0 9223372036854775807 9223372036854775808 18446744073709551615",
		"DOUBLE":         "-inf -1e300 -0.5 0 5e-324 2 inf nan",
		"DECIMAL(38,10)": "-9999999999999999999999999999.9999999999 -0.0000000001 0 1.28 25.6",
		"DATE":           "0001-01-01 1969-12-31 1970-01-01 9999-12-31",
		"TIMESTAMPTZ":    "2026-01-01T09:00:00+09:30 2026-01-01T00:00:00Z 2025-12-31T23:00:00-01:01",
	} {
		var previous scalar.Key
		for text := range strings.FieldsSeq(ascending) {
			key, err := scalar.ParseValue(mustType(t, kind), text)
			if err != nil || bytes.Compare(previous, key) >= 0 {
				t.Errorf("%s: %s does not sort after the value before it: %v", kind, text, err)
			}
			previous = key
		}
	}
}

func TestOnlyLosslessChangesWiden(t *testing.T) {
	for pair, want := range map[string]bool{
		"INT>BIGINT": true, "UINTEGER>BIGINT": true, "FLOAT>DOUBLE": true, "INT>DOUBLE": true, "DECIMAL(4,2)>DECIMAL(6,3)": true,
		"BIGINT>INT": false, "INT>UBIGINT": false, "UBIGINT>BIGINT": false, "BIGINT>DOUBLE": false, "INT>FLOAT": false,
		"DECIMAL(4,2)>DECIMAL(4,3)": false, "DECIMAL(4,2)>DOUBLE": false, "TIMESTAMP>DATE": false, "TIMESTAMP_NS>TIMESTAMP": false,
	} {
		if from, to, _ := strings.Cut(pair, ">"); schema.Widens(mustType(t, from), mustType(t, to)) != want {
			t.Errorf("%s: want %t", pair, want)
		}
	}
}

func FuzzValues(f *testing.F) {
	for i, seed := range []string{"true", "-128", "1e3", "9007199254740993", "255", "1e99999999", "0.1", "-0", "99.99", ".5", "2026-02-28", "23:59:59.5", "1969-12-31 23:59:59", "2026-01-01T10:00:00"} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		c := mustType(t, leafTypes[int(kind)%len(leafTypes)])
		low, lowErr := scalar.ParseBound(c, text, false)
		high, highErr := scalar.ParseBound(c, text, true)
		key, err := scalar.ParseValue(c, text)
		if err != nil {
			return
		}
		if again, err := scalar.ParseValue(c, scalar.Format(c, key)); err != nil || !bytes.Equal(again, key) {
			t.Errorf("%s: %q is printed as %q, which is another value: %v", schema.TypeSQL(c), text, scalar.Format(c, key), err)
		}
		if lowErr == nil && highErr == nil && (low != nil && bytes.Compare(low, key) > 0 || high != nil && bytes.Compare(high, key) < 0) {
			t.Errorf("%s: %q lies outside its own bounds", schema.TypeSQL(c), text)
		}
	})
}

func FuzzColumns(f *testing.F) {
	f.Add(`id BIGINT NOT NULL, "a ""b" STRUCT(x INT[], y MAP(VARCHAR, DECIMAL(9,2))), note TEXT DEFAULT 'it''s'`, "bucket(4, id), note")
	f.Add("a TEXT DEFAULT '\x00''\x00'", "")
	f.Fuzz(func(t *testing.T, text, keys string) {
		columns, err := ParseColumns(text)
		if err != nil || schema.Check(columns) != nil {
			return
		}
		_, _ = ParsePartitions(schema.NewDefinition(columns).Columns, keys)
		if again, err := ParseColumns(schema.ColumnsSQL(columns)); err != nil || schema.ColumnsSQL(again) != schema.ColumnsSQL(columns) {
			t.Errorf("%q is printed as %q, which reads otherwise: %v", text, schema.ColumnsSQL(columns), err)
		}
	})
}
