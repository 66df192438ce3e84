package stage

import (
	"fmt"
	"strings"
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
