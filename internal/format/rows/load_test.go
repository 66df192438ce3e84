package rows

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// loadCase is a file, and what loading it must give.
type loadCase struct {
	about string
	// name is the file's, and columns the table's. Without them it is standard input, for a new table.
	name, columns string
	options       Options
	text          string

	// types and rows are exact. A row is its values with | between them, and NULL is ∅.
	types string
	rows  []string
	// notices and refusal are patterns. Where there is none, there must be no notice, or no error.
	notices, refusal string
}

func (c loadCase) load(t *testing.T) (types string, rows []string, notices string, err error) {
	path := filepath.Join(t.TempDir(), "input")
	err = os.WriteFile(path, []byte(c.text), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	var columns []*schema.Column
	if c.columns != "" {
		columns, err = ddl.ParseColumns(c.columns)
		if err != nil {
			t.Fatal(err)
		}
	}

	file, err := Open(path, c.name, c.options, columns)
	if err != nil {
		return "", nil, "", err
	}
	if columns == nil {
		columns, err = file.Columns()
		if err != nil {
			return "", nil, "", err
		}
		schema.TypeUnknown(columns, schema.Varchar)
	}

	var out bytes.Buffer
	err = file.Convert(NewEncoder(schema.NewDefinition(columns), c.options), &out)
	if err != nil {
		return "", nil, "", err
	}

	var typeList []string
	for _, column := range columns {
		typeList = append(typeList, schema.TypeSQL(column))
	}
	for line := range bytes.Lines(out.Bytes()) {
		rows = append(rows, rowText(t, line, len(columns)))
	}
	for _, notice := range file.Notices() {
		notices += fmt.Sprintf(notice.Format, notice.Args...) + "\n"
	}
	return strings.Join(typeList, ", "), rows, notices, nil
}

func rowText(t *testing.T, line []byte, width int) string {
	var row map[string]json.RawMessage
	err := json.Unmarshal(line, &row)
	if err != nil {
		t.Fatal(err)
	}

	values := make([]string, width)
	for i := range values {
		raw := row[strconv.Itoa(i)]
		values[i] = string(raw)
		_ = json.Unmarshal(raw, &values[i]) // what is not text stays as it is written
		if string(raw) == "null" {
			values[i] = "∅"
		}
	}
	return strings.Join(values, "|")
}

func checkLoads(t *testing.T, cases []loadCase) {
	for _, c := range cases {
		t.Run(c.about, func(t *testing.T) {
			types, rows, notices, err := c.load(t)
			if err != nil || c.refusal != "" {
				if c.refusal == "" || err == nil || !regexp.MustCompile(c.refusal).MatchString(err.Error()) {
					t.Fatalf("got the error %v and the rows %q, want a match for %q", err, rows, c.refusal)
				}
				return
			}

			if c.types != "" && types != c.types {
				t.Errorf("got the types %s, want %s", types, c.types)
			}
			if got, want := fmt.Sprintf("%q", rows), fmt.Sprintf("%q", c.rows); got != want {
				t.Errorf("got the rows %.500s, want %.500s", got, want)
			}
			if (notices == "") != (c.notices == "") || !regexp.MustCompile(c.notices).MatchString(notices) {
				t.Errorf("got the notices %q, want a match for %q", notices, c.notices)
			}
		})
	}
}
