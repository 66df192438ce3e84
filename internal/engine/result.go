package engine

import (
	"fmt"
	"regexp"
	"strings"
)

// ResultColumn is a column of a query's result.
type ResultColumn struct{ Name, Type string }

// Describe returns the columns of a query that has passed Parse.
func (s *Session) Describe(query string, args ...any) (columns []ResultColumn, err error) {
	var column ResultColumn
	var rest [4]any
	err = s.Each("DESCRIBE "+query, args, []any{&column.Name, &column.Type, &rest[0], &rest[1], &rest[2], &rest[3]}, func() error {
		columns = append(columns, column)
		return nil
	})
	return columns, err
}

// EachRow runs a query that has passed Parse, and calls visit with each row's values as text, or with
// asJSON as JSON. NULL is nil. It stops after limit rows, unless that is negative.
func (s *Session) EachRow(query string, args []any, columns int, asJSON bool, limit int64, visit func([]*string) error) error {
	values, into := make([]*string, columns), make([]any, columns)
	for i := range values {
		into[i] = &values[i]
	}
	wrapped := "SELECT COLUMNS(*)::VARCHAR FROM (" + query + ")"
	if asJSON {
		wrapped = "SELECT to_json(COLUMNS(*))::VARCHAR FROM (" + query + ")"
	}
	if limit >= 0 {
		wrapped += fmt.Sprint(" LIMIT ", limit)
	}
	return s.Each(wrapped, args, into, func() error {
		for i := 0; asJSON && i < columns; i++ {
			if values[i] != nil {
				*values[i] = StrictJSON(*values[i])
			}
		}
		return visit(values)
	})
}

// StrictJSON quotes the NaN and Infinity that DuckDB writes bare, and that JSON does not have.
func StrictJSON(text string) string {
	if !strings.Contains(text, "NaN") && !strings.Contains(text, "Infinity") {
		return text
	}
	return jsonToken.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '"' {
			return token
		}
		return `"` + token + `"`
	})
}

var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?NaN|-?Infinity`)
