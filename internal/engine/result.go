package engine

import (
	"fmt"
	"strconv"
	"strings"
)

// ResultColumn is a column of a query's result.
type ResultColumn struct{ Name, Type string }

// NamesOf returns the names of a result's columns.
func NamesOf(columns []ResultColumn) []string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.Name
	}
	return list
}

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
// asJSON as JSON. NULL is nil. It stops after limit rows, unless that is negative. The columns are Describe's.
func (s *Session) EachRow(query string, args []any, columns []ResultColumn, asJSON bool, limit int64, visit func([]*string) error) error {
	wrapped := asTextSQL(query, columns, asJSON)
	if limit >= 0 {
		wrapped += fmt.Sprint(" LIMIT ", limit)
	}

	values := make([]*string, len(columns))
	into := make([]any, len(columns))
	for i := range values {
		into[i] = &values[i]
	}

	return s.Each(wrapped, args, into, rowVisitor(values, asJSON, visit))
}

// StreamRows is EachRow for a result of any size. It visits the rows while the query runs, so the query may fail
// after some have been visited.
func (s *Session) StreamRows(query string, columns []ResultColumn, asJSON bool, visit func([]*string) error) error {
	values := make([]*string, len(columns))
	return s.eachText(asTextSQL(query, columns, asJSON), values, rowVisitor(values, asJSON, visit))
}

func asTextSQL(query string, columns []ResultColumn, asJSON bool) string {
	if asJSON {
		return "SELECT " + jsonListSQL(columns) + " FROM (" + query + ")"
	}
	return "SELECT COLUMNS(*)::VARCHAR FROM (" + query + ")"
}

// rowVisitor passes on the row that values holds at the time.
func rowVisitor(values []*string, asJSON bool, visit func([]*string) error) func() error {
	return func() error {
		for _, value := range values {
			if asJSON && value != nil {
				*value = StrictJSON(*value)
			}
		}
		return visit(values)
	}
}

// jsonListSQL selects each column, by its position, as JSON.
func jsonListSQL(columns []ResultColumn) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		value := "#" + strconv.Itoa(i+1)
		if c.Type == `"NULL"` { // to_json would not evaluate it, and so would pass over a call of error()
			value += "::INTEGER"
		}
		list[i] = "to_json(" + MarkJSON(value, c.Type) + ")::VARCHAR"
	}
	return strings.Join(list, ", ")
}
