package ducklake_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/description/descriptiontest"
	"github.com/rlfs/rlfs/test/assert"
)

// checkSameLake compares the lake at an address with the DuckDB catalog that it was made from.
func (l *lake) checkSameLake(address string) {
	l.t.Helper()
	original, other := l.follow(l.catalog, ""), l.follow(address, "")
	assert.Equal(l.t, "the summary", other.look().Summary(), original.look().Summary())

	state := other.look()
	assert.Equal(l.t, "an unchanged look gives the same state", other.look() == state, true)
	assert.Equal(l.t, "the pieces", l.describePieces(other.open(state)), l.describePieces(original.open(original.look())))
	assert.Equal(l.t, "the copies", other.scratchFiles(), 1)
}

// hardValues has types, each with the texts, or after = the SQL, of values that are easily lost on the way.
var hardValues = [][]string{
	{"BOOLEAN", "true", "false"},
	{"TINYINT", "-128"},
	{"UINTEGER", "4294967295"},
	{"BIGINT", "-9223372036854775808"},
	{"UBIGINT", "18446744073709551615"},
	{"HUGEINT", "-99999999999999999999999999999999999999"},
	{"FLOAT", "0.1", "nan", "-inf", "-0.0", "3.4028235e38", "1e-45"},
	{"DOUBLE", "0.30000000000000004", "nan", "inf", "-0.0", "5e-324"},
	{"DECIMAL(38,10)", "-1234567890123456789012345678.0123456789", "0"},
	{"DATE", "2026-01-02", "0044-03-15 (BC)", "infinity", "5874897-06-25"},
	{"TIME", "00:00:00.000001", "24:00:00"},
	{"TIMESTAMP", "2026-01-02 03:04:05.000006", "-infinity"},
	{"TIMESTAMPTZ", "2026-01-02 03:04:05.678+05:30"},
	{"TIMESTAMP_S", "2026-01-02 03:04:05"},
	{"TIMESTAMP_NS", "2026-01-02 03:04:05.123456789"},
	{"INTERVAL", "14 months 40 days 100 hours 1 microsecond", "-14 months 3 days -61.5 seconds", "0 seconds"},
	{"UUID", "fedcba98-7654-3210-fedc-ba9876543210"},
	{"VARCHAR", "", "NULL", "007", ` é日本 it's \x00 \ "`, "='a' || chr(0) || 'b'", "{'a': 'it''s'}"},
	{"BLOB", "", `\x00\xFF\x27\x5Ca`},
	{"JSON", `{"a": ["it's", 1.0]}`, `"text"`},
	{"VARCHAR[]", "=[]", `=['', 'NULL', NULL, ' a', 'b,c', 'it''s', 'x\y', '\', '[\'']', '"', e'\n']`},
	{"BLOB[]", `=['\x00\x27'::BLOB, '']`},
	{"JSON[]", `=['{"a": 1}'::JSON, '"b"', 'null', NULL, '[1]']`},
	{"TIMESTAMPTZ[][]", "=[['2026-01-02 03:04:05+01'], NULL, []]"},
	{"MAP(VARCHAR, DOUBLE)", "=MAP{}", "=MAP{'a=b': 0.1, '': NULL, '''k'': ': 'nan'::DOUBLE}"},
	{"STRUCT(s VARCHAR)[]", "=[{'s': 'it''s'}, NULL, {'s': NULL}]"},
	{
		`STRUCT(s VARCHAR, "it's" STRUCT(d DATE, b BLOB, f DOUBLE, i INTERVAL, j JSON), l VARCHAR[], m MAP(VARCHAR, INT))`,
		`=row('it''s', NULL, ['a]', 'b'''], MAP{'x:': 1})`, `=row('NULL', row('2026-01-02', '\x00\x27'::BLOB, '-inf', '1 day', '{"a": "\""}'), [], MAP{})`,
		`=row('C:\dir', NULL, NULL, NULL)`, `=row(' a' || chr(0), NULL, NULL, NULL)`, `=row('', NULL, NULL, NULL)`,
	},
}

// lakeOfHardValues has a table whose inlined rows hold hardValues, and NULLs.
func lakeOfHardValues(t *testing.T) *lake {
	var columns, lists []string
	for i, hard := range hardValues {
		var values []string
		for _, text := range hard[1:] {
			value, isSQL := strings.CutPrefix(text, "=")
			if !isSQL {
				value = "'" + strings.ReplaceAll(text, "'", "''") + "'"
			}
			values = append(values, "CAST("+value+" AS "+hard[0]+")")
		}
		columns = append(columns, fmt.Sprintf("c%d %s", i, hard[0]))
		lists = append(lists, "unnest(["+strings.Join(values, ", ")+", NULL])")
	}

	definition := strings.Join(columns, ", ")
	l := newLake(t, descriptiontest.Snapshot(descriptiontest.Table(t, "t", strings.ReplaceAll(definition, "HUGEINT", "DECIMAL(38,0)"), "")))
	l.edit(`UPDATE ducklake_column SET column_type = 'int128' WHERE column_type = 'decimal(38,0)';
		INSERT INTO ducklake_inlined_data_tables VALUES (1, 'ducklake_inlined_data_1_1', 1);
		CREATE TABLE ducklake_inlined_data_1_1 (row_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT, ` + definition + `);
		INSERT INTO ducklake_inlined_data_1_1 SELECT unnest(range(7)), 1, NULL, ` + strings.Join(lists, ", "))
	return l
}

// inlinedValues returns, for each column of the only piece, its values in a form that shows every difference.
func (l *lake) inlinedValues(address string) (columns []string, err error) {
	f := l.follow(address, "")
	source := f.open(f.look())
	values, from, err := l.pieces(source)[0].Inlined.Query(l.t.Context(), l.define(source, 1, 1))
	if err != nil {
		return nil, err
	}

	err = l.engine.With(l.t.Context(), func(s *engine.Session) error {
		for _, value := range values {
			rows, err := s.Strings("SELECT typeof(v) || [v]::VARCHAR FROM (SELECT " + value + " AS v FROM " + from + ")")
			if err != nil {
				return err
			}
			columns = append(columns, strings.Join(rows, " "))
		}
		return nil
	})
	return columns, err
}

func (l *lake) checkSameValues(address string) {
	l.t.Helper()
	got, err := l.inlinedValues(address)
	assert.NoError(l.t, err)
	for i, want := range assert.Must(l.inlinedValues(l.catalog)) {
		assert.Equal(l.t, hardValues[i][0], got[i], want)
	}
}
