package rows

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
)

func definition(t *testing.T) *schema.Definition {
	columns, err := ddl.ParseColumns("id INT, price DECIMAL(6,2), at TIMESTAMPTZ, note VARCHAR, place STRUCT(city VARCHAR, tags INT[]), seen MAP(DATE, DOUBLE)")
	if err != nil {
		t.Fatal(err)
	}
	return schema.NewDefinition(columns)
}

// FuzzFile checks that any text is either refused or becomes whole rows, for a table and for a new one.
func FuzzFile(f *testing.F) {
	f.Add([]byte("Title\r\n\r\nid;price;note\r\n1;1.234,5;\"a\"\"\nb\"\r\n;;\r\n"), false)
	f.Add([]byte("\xff\xfei\x00d\x00\n\x001\x00"), true)
	f.Add([]byte(`{"id": 1, "place": {"tags": [1, null]}, "seen": {"2026-01-01": 1e3}}`+"\n{}"), false)
	f.Add([]byte(`[{"at": "2026-01-01T00:00:00Z", "x": [{"y": 1}]}]`), true)
	path := filepath.Join(f.TempDir(), "input")
	f.Fuzz(func(t *testing.T, data []byte, create bool) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		table := definition(t)
		if create {
			table = schema.NewDefinition(nil)
		}
		file, err := Open(path, "input", Options{}, table.Columns)
		if err != nil || file == nil {
			return
		}
		columns, err := file.Columns()
		if schema.TypeUnknown(columns, schema.Varchar); err != nil || create && schema.Check(columns) != nil {
			return
		} else if create {
			table = schema.NewDefinition(columns)
		}
		var out bytes.Buffer
		if encoder := NewEncoder(table, Options{}); file.Convert(encoder, &out) == nil {
			checkRows(t, out.Bytes(), encoder.Tally().Rows)
		}
	})
}

func checkRows(t *testing.T, lines []byte, want int64) {
	for line := range bytes.Lines(lines) {
		if want--; !json.Valid(line) {
			t.Errorf("%q is not JSON", line)
		}
	}
	if want != 0 {
		t.Errorf("%d rows are missing", want)
	}
}

func FuzzRow(f *testing.F) {
	f.Add([]byte(`{"ID": "7", "price": 1.50, "note": "\u00e9\n", "at": "2026-01-01 00:00:00+01", "place": {"city": null}}`))
	f.Fuzz(func(t *testing.T, row []byte) {
		if line, err := NewEncoder(definition(t), Options{}).Encode(row); err == nil {
			checkRows(t, line, 1)
		}
	})
}
