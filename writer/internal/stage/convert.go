package stage

import (
	"context"
	"fmt"
	"os"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// conversion is what one query of a reshaping reads, and what it gives.
type conversion struct {
	// from are the file's columns that are read, and to the table's that are given.
	from, to []*schema.Column
	// groups are consecutive, and firstRow is the number in the file of their first row.
	groups   []footer.Group
	firstRow int64
}

// convert calls use with a query for the converted values.
func (r *reshaping) convert(ctx context.Context, c conversion, use func(*engine.Session, Query) error) error {
	if len(c.from) == 0 { // the one row group needs only a pandas range, so none of it is read
		numbers := fmt.Sprintf("range(%d) AS numbers(file_row_number)", c.groups[0].Rows)
		return r.Engine.With(ctx, func(s *engine.Session) error { return use(s, r.query(c, numbers)) })
	}

	path, err := r.Subset(ctx, r.file, r.From, c.groups, c.from)
	if err != nil {
		return err
	}
	defer os.Remove(path)

	query, check := r.queries(c, path)
	return r.Engine.With(ctx, func(s *engine.Session) error {
		if check != nil {
			if err := evaluate(s, *check); err != nil {
				return err
			}
		}
		return use(s, query)
	})
}

// queries returns the query over a local subset of the file and, if that has INT96, another that must not fail.
//
// DuckDB reads INT96 as microseconds, and drops what is finer without a word. As nanoseconds, it reads
// what is out of their range as infinity. Each reading checks what the other cannot.
func (r *reshaping) queries(c conversion, path string) (query Query, check *Query) {
	asMicros := r.query(c, readSQL(path))
	nanoColumns, wantsNanos := r.asNanoseconds(c)
	if nanoColumns == nil {
		return asMicros, nil
	}

	c.from = nanoColumns
	asNanos := r.query(c, readSQL(path, "int96_as = 'timestamp_ns'"))
	if wantsNanos {
		return asNanos, &asMicros
	}
	return asMicros, &asNanos
}

// query converts the rows of a table function, which has a subset of the file.
func (r *reshaping) query(c conversion, subset string) Query {
	converter := engine.Conversion{
		Fill:     r.fill,
		Row:      fmt.Sprintf("(file_row_number + %d)", c.firstRow+1), // messages count rows from 1
		Decoders: r.decoders,
	}

	values := make([]string, len(c.to))
	for i, to := range c.to {
		if index := r.ranges[to.Id]; index != nil {
			row := fmt.Sprintf("(file_row_number + %d)", c.firstRow)
			values[i] = converter.SQL(rangeSQL(index, row), &schema.Column{Kind: schema.Int64}, to)
			continue
		}

		from := footer.Counterpart(c.from, to)
		position := max(slices.Index(c.from, from), 0) // a column that the file lacks is filled, and reads nothing
		values[i] = converter.SQL(footer.SubsetName(position), from, to)
	}
	return Query{Values: values, From: subset}
}

// asNanoseconds returns a copy of the file's columns in which INT96 is TIMESTAMP_NS, or nil if there
// is none, and whether the table keeps the nanoseconds of any.
func (r *reshaping) asNanoseconds(c conversion) (columns []*schema.Column, wanted bool) {
	for _, column := range c.from {
		columns = append(columns, proto.CloneOf(column))
	}
	copies := schema.Leaves(columns...)

	var found bool
	for i, leaf := range schema.Leaves(c.from...) {
		if !r.From.IsInt96(leaf.Column()) {
			continue
		}
		to := schema.ByID(c.to, leaf.Column().Id)
		if to == nil {
			continue
		}

		found = true
		copies[i].Column().Kind = schema.TimestampNS
		if to.Column().Kind == schema.TimestampNS {
			wanted = true
		}
	}
	if !found {
		return nil, false
	}
	return columns, wanted
}

// evaluate computes every value of a query, for the errors that may raise.
func evaluate(s *engine.Session, query Query) error {
	return s.Exec("SELECT max(hash(COLUMNS(*))) FROM (" + query.sql() + ")" + engine.ByPosition(len(query.Values)))
}
