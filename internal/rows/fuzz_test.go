package rows

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rlfs/rlfs/internal/schema"
)

func definition(t *testing.T) *schema.Definition {
	columns, err := schema.ParseColumns("id INT, price DECIMAL(6,2), at TIMESTAMPTZ, note VARCHAR, place STRUCT(city VARCHAR, tags INT[]), seen MAP(DATE, DOUBLE)")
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

func FuzzArrow(f *testing.F) {
	layout := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int32}, {Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, layout, strings.NewReader(`[{"id": 1, "tags": ["a"]}, {"id": 2}]`))
	if err != nil {
		f.Fatal(err)
	}
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(layout))
	if err := errors.Join(writer.Write(batch), writer.Close()); err != nil {
		f.Fatal(err)
	}
	f.Add(stream.Bytes())
	f.Fuzz(func(t *testing.T, stream []byte) {
		rows := 0
		_ = EachArrowRow(bytes.NewReader(stream), func(row []byte) error {
			if len(row) == 0 || row[0] != '{' {
				t.Errorf("a row is %q", row)
			}
			if rows++; rows > 1000 {
				return io.ErrShortBuffer
			}
			return nil
		})
	})
}
