package stage

import (
	"context"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
)

// Query gives the rows that are to be written. It is in parts so that some columns can be asked for alone:
// the time that the engine takes to plan a query grows with the square of its columns.
type Query struct {
	// Values has an expression for each column. If it is nil, the columns are those of From.
	Values []string
	// From is all that follows the word FROM.
	From string
	// Identity is needed if From has a join. It can follow as ORDER BY, and tells all rows apart.
	Identity string
	// Indivisible is set if the rows have no lasting order, so that all columns must be asked for at once.
	Indivisible bool
}

func (q Query) sql() string {
	if q.Values == nil {
		return "SELECT * FROM " + q.From
	}
	return "SELECT " + strings.Join(q.Values, ", ") + " FROM " + q.From
}

// bandSQL asks for the columns from one position up to another. Every band has the rows in the same order.
func (q Query) bandSQL(start, end int) string {
	band := Query{From: q.From}
	for i := start; i < end; i++ {
		if q.Values == nil {
			band.Values = append(band.Values, fmt.Sprint("#", i+1))
		} else {
			band.Values = append(band.Values, q.Values[i])
		}
	}

	if q.Identity != "" {
		band.From += " ORDER BY " + q.Identity
	}
	return band.sql()
}

// readSQL is the table function for one local Parquet file.
func readSQL(path string, options ...string) string {
	return engine.ReadSQL([]string{path}, options...)
}

// queryRow runs a query for one row, in a session of its own.
func (j *Job) queryRow(ctx context.Context, query string, into ...any) error {
	return j.Engine.With(ctx, func(s *engine.Session) error { return s.Row(query, into...) })
}

// hasRowWhere reports whether any row of a local Parquet file meets a condition.
func (j *Job) hasRowWhere(ctx context.Context, path, condition string) (has bool, err error) {
	err = j.queryRow(ctx, "SELECT EXISTS (FROM "+readSQL(path)+" WHERE "+condition+")", &has)
	return has, err
}
