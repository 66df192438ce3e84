package engine

import (
	"fmt"
	"regexp"
	"strings"
)

// ResultColumn is a column of a query's result.
type ResultColumn struct{ Name, Type string }

// Describe returns the columns of a query that has passed Parse.
func (s *Session) Describe(query string, args ...any) ([]ResultColumn, error) {
	var columns []ResultColumn
	var column ResultColumn
	var unused any
	into := []any{&column.Name, &column.Type, &unused, &unused, &unused, &unused}

	err := s.Each("DESCRIBE "+query, args, into, func() error {
		columns = append(columns, column)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return columns, nil
}

// EachRow runs a query that has passed Parse, and calls visit with each row's values as text, or with
// asJSON as JSON. NULL is nil. It stops after limit rows, unless that is negative.
func (s *Session) EachRow(query string, args []any, columns int, asJSON bool, limit int64, visit func([]*string) error) error {
	wrapped := "SELECT COLUMNS(*)::VARCHAR FROM (" + query + ")"
	if asJSON {
		wrapped = "SELECT to_json(COLUMNS(*))::VARCHAR FROM (" + query + ")"
	}
	if limit >= 0 {
		wrapped += fmt.Sprint(" LIMIT ", limit)
	}

	values := make([]*string, columns)
	into := make([]any, columns)
	for i := range values {
		into[i] = &values[i]
	}

	return s.Each(wrapped, args, into, func() error {
		for _, value := range values {
			if asJSON && value != nil {
				*value = StrictJSON(*value)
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

// jsonToken matches strings too, so that the words inside one are passed over.
var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?NaN|-?Infinity`)
