package rows

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

// tableOf makes a table with no columns from "".
func tableOf(t testing.TB, columns string) *schema.Definition {
	t.Helper()
	if columns == "" {
		return &schema.Definition{}
	}

	parsed, err := ddl.ParseColumns(columns)
	assert.NoError(t, err)
	return schema.NewDefinition(parsed)
}

func writeInput(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	assert.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func inMemory(text string) opener {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
}

// loaded is what a file has become.
type loaded struct {
	table   *schema.Definition
	lines   []byte
	tally   Tally
	notices []Notice
}

// load does what an append does. If the table has no columns, it makes them as the file suggests.
func load(content opener, name string, options Options, table *schema.Definition) (loaded, error) {
	file, err := open(content, name, options, table.Columns)
	if err != nil {
		return loaded{}, err
	}

	converted := file
	if len(table.Columns) == 0 {
		table, err = suggestedTable(file)
		if err != nil {
			return loaded{}, err
		}
		converted, err = file.Reopen(table.Columns)
		if err != nil {
			return loaded{}, err
		}
	}

	var out bytes.Buffer
	encoder := NewEncoder(table, options)
	err = converted.Convert(encoder, &out)
	if err != nil {
		return loaded{}, err
	}
	return loaded{table: table, lines: out.Bytes(), tally: encoder.Tally(), notices: file.Notices()}, nil
}

func suggestedTable(file File) (*schema.Definition, error) {
	columns, err := file.Columns()
	if err != nil {
		return nil, err
	}

	schema.TypeUnknown(columns, schema.Varchar)
	err = schema.Check(columns)
	if err != nil {
		return nil, err
	}
	return schema.NewDefinition(columns), nil
}

// rowText is an encoded line as its values, with | between them and ∅ for NULL.
func rowText(t testing.TB, line []byte, width int) string {
	t.Helper()
	var row map[string]json.RawMessage
	assert.NoError(t, json.Unmarshal(line, &row))

	values := make([]string, width)
	for i := range values {
		raw := row[strconv.Itoa(i)]
		switch {
		case string(raw) == "null":
			values[i] = "∅"
		case bytes.HasPrefix(raw, []byte(`"`)):
			assert.NoError(t, json.Unmarshal(raw, &values[i]))
		default:
			values[i] = string(raw)
		}
	}
	return strings.Join(values, "|")
}

// loadCase is a file, and what loading it must give.
type loadCase struct {
	about string
	// name is the file's, and columns the table's. Without them it is standard input, for a new table.
	name, columns string
	options       Options
	text          string

	// names and types are the new table's, and are not compared if they are empty. The rows are as rowText gives them.
	names, types string
	rows         []string
	// notices and refusal are patterns. Where there is none, there must be no notice, or no error.
	notices, refusal string
}

func checkLoads(t *testing.T, cases []loadCase) {
	for _, c := range cases {
		t.Run(c.about, c.check)
	}
}

func (c loadCase) check(t *testing.T) {
	got, err := load(inMemory(c.text), c.name, c.options, tableOf(t, c.columns))
	if c.refusal != "" {
		checkRefusal(t, err, c.refusal)
		return
	}
	assert.NoError(t, err)

	c.checkColumns(t, got.table.Columns)
	c.checkNotices(t, got.notices)

	var rows []string
	for line := range bytes.Lines(got.lines) {
		rows = append(rows, rowText(t, line, len(got.table.Columns)))
	}
	if !slices.Equal(rows, c.rows) {
		t.Errorf("got the rows %.200q, want %.200q", rows, c.rows)
	}
}

// checkRefusal also demands that the error blames the input.
func checkRefusal(t *testing.T, err error, pattern string) {
	t.Helper()
	if !fault.Invalid.Is(err) || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got the error %v, want a refusal that matches %s", err, pattern)
	}
}

func (c loadCase) checkColumns(t *testing.T, columns []*schema.Column) {
	var names, types []string
	for _, column := range columns {
		names = append(names, column.Name)
		types = append(types, schema.TypeSQL(column))
	}

	if got := strings.Join(names, "|"); c.names != "" && got != c.names {
		t.Errorf("got the names %s, want %s", got, c.names)
	}
	if got := strings.Join(types, ", "); c.types != "" && got != c.types {
		t.Errorf("got the types %s, want %s", got, c.types)
	}
}

func (c loadCase) checkNotices(t *testing.T, notices []Notice) {
	got := ""
	for _, notice := range notices {
		got += fmt.Sprintf(notice.Format, notice.Args...) + "\n"
	}

	pattern := cmp.Or(c.notices, "^$")
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("got the notices %q, want a match for %s", got, pattern)
	}
}
