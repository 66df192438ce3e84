package rows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

// Each target first demands that its seeds are accepted, so that none passes by refusing everything.

const fuzzColumns = "id INT, price DECIMAL(6,2), at TIMESTAMPTZ, note VARCHAR, place STRUCT(city VARCHAR, tags INT[]), seen MAP(DATE, DOUBLE)"

// FuzzFile checks that any text is either refused or becomes whole rows, for a table and for a new one.
func FuzzFile(f *testing.F) {
	tables := map[bool]*schema.Definition{false: tableOf(f, fuzzColumns), true: tableOf(f, "")}
	for text, create := range map[string]bool{
		"Title\r\n\r\nid;price;note\r\n1;1.234,5;\"a\"\"\nb\"\r\n;;\r\n":                false,
		"\xff\xfei\x00d\x00\n\x001\x00":                                                 true,
		`{"id": 1, "place": {"tags": [1, null]}, "seen": {"2026-01-01": 1e3}}` + "\n{}": false,
		`[{"at": "2026-01-01T00:00:00Z", "x": [{"y": 1}]}]`:                             true,
	} {
		_, err := load(inMemory(text), "", Options{}, tables[create])
		assert.NoError(f, err)
		f.Add([]byte(text), create)
	}

	f.Fuzz(func(t *testing.T, text []byte, create bool) {
		got, err := load(inMemory(string(text)), "", Options{}, tables[create])
		if fault.Invalid.Is(err) {
			return
		}
		assert.NoError(t, err)

		var rows int64
		for line := range bytes.Lines(got.lines) {
			checkLine(t, got.table, line)
			rows++
		}
		if rows != got.tally.Rows {
			t.Errorf("it wrote %d rows, and counted %d", rows, got.tally.Rows)
		}
	})
}

// checkLine demands a JSON object with a value for each column.
func checkLine(t *testing.T, table *schema.Definition, line []byte) {
	var values map[int]json.RawMessage
	assert.NoError(t, json.Unmarshal(line, &values))
	if len(values) != len(table.Columns) {
		t.Errorf("%s is not a row of %d columns", line, len(table.Columns))
	}
}

// FuzzRow checks that any text is either refused or becomes a line that means the same, and that
// a sound row is never refused, whatever its values are.
func FuzzRow(f *testing.F) {
	table := tableOf(f, fuzzColumns)
	for _, row := range []string{
		`{"ID": "7", "price": 1.50, "note": "\u00e9\n", "at": "2026-01-01 00:00:00+01", "place": {"city": null}}`,
		`{"place": {"tags": [1, null]}, "seen": {"2026/1/2": 1e3}}`,
	} {
		_, err := NewEncoder(table, Options{}).Encode([]byte(row))
		assert.NoError(f, err)
		f.Add([]byte(row), int32(-7), uint16(150))
	}
	f.Add([]byte(`{"id": 1,}`), int32(1<<31-1), uint16(0))

	f.Fuzz(func(t *testing.T, text []byte, id int32, cents uint16) {
		checkAnyRow(t, table, text)
		checkSoundRow(t, table, id, cents, strings.ToValidUTF8(string(text), "?"))
	})
}

func checkAnyRow(t *testing.T, table *schema.Definition, row []byte) {
	line, err := NewEncoder(table, Options{}).Encode(row)
	if fault.Invalid.Is(err) {
		return
	}
	assert.NoError(t, err)

	if !json.Valid(row) || !utf8.Valid(row) {
		t.Errorf("%q is not JSON, but was accepted", row)
	}
	checkLine(t, table, line)

	// A line is spelled in the one exact way, so encoding its values again must change nothing.
	again, err := NewEncoder(table, Options{}).Encode(withNames(t, table, line))
	assert.NoError(t, err)
	if width := len(table.Columns); rowText(t, again, width) != rowText(t, line, width) {
		t.Errorf("%s, encoded again, is %s", line, again)
	}
}

// withNames turns a line back into a row.
func withNames(t *testing.T, table *schema.Definition, line []byte) []byte {
	var byPosition map[int]json.RawMessage
	assert.NoError(t, json.Unmarshal(line, &byPosition))

	byName := map[string]json.RawMessage{}
	for at, value := range byPosition {
		byName[table.Columns[at].Name] = value
	}
	row, err := json.Marshal(byName)
	assert.NoError(t, err)
	return row
}

func checkSoundRow(t *testing.T, table *schema.Definition, id int32, cents uint16, note string) {
	price := fmt.Sprintf("%d.%02d", cents/100, cents%100)
	row, err := json.Marshal(map[string]any{"id": id, "price": json.Number(price), "note": note})
	assert.NoError(t, err)

	line, err := NewEncoder(table, Options{}).Encode(row)
	assert.NoError(t, err)
	want := fmt.Sprintf("%d|%s|∅|%s|∅|∅", id, price, note)
	if got := rowText(t, line, len(table.Columns)); got != want {
		t.Errorf("%s gives %q, want %q", row, got, want)
	}
}

// FuzzArrow checks that any stream is either refused, or has rows that give what their text gives.
func FuzzArrow(f *testing.F) {
	batches := []arrow.RecordBatch{arrowBatch(f, sampleRow), arrowBatch(f, sampleRow, `{"id": 2, "kind": "y"}`)}
	for _, option := range []ipc.Option{ipc.WithDictionaryDeltas(true), ipc.WithLZ4(), ipc.WithZstd()} {
		stream := arrowStream(f, batches, option)
		_, err := readArrow(stream)
		assert.NoError(f, err)
		f.Add(stream)
	}

	table := tableOf(f, "id INT, tags TEXT[], at STRUCT(t TIMESTAMPTZ), view TEXT, kind TEXT")
	f.Fuzz(func(t *testing.T, stream []byte) {
		encoder := NewEncoder(table, Options{})
		rows := 0
		err := ReadArrow(bytes.NewReader(stream), table.Columns, func(row Row) error {
			rows++
			if rows > 1000 {
				return errManyRows
			}

			direct := result(encoder.EncodeRow(row))
			text, err := row.Text()
			if err != nil {
				return err
			}
			checkSameAsText(t, encoder, text, direct)
			return nil
		})

		isExpected := err == nil || fault.Invalid.Is(err) || errors.Is(err, errManyRows)
		if !isExpected {
			t.Errorf("the error %v does not blame the input", err)
		}
	})
}
