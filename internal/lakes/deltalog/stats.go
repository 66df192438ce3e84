package deltalog

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// appendStats appends a file's stats as JSON. They say that they are not tight, since a bound need not be a value of the file.
func (x index) appendStats(out []byte, file description.File) []byte {
	out = append(out, `{"numRecords":`...)
	out = strconv.AppendInt(out, file.Rows, 10)

	if !x.hasGap(file) {
		out = append(out, `,"minValues":`...)
		out = x.appendObject(out, 0, file, appendLeast)
		out = append(out, `,"maxValues":`...)
		out = x.appendObject(out, 0, file, appendMost)
	}

	out = append(out, `,"nullCount":`...)
	out = x.appendObject(out, 0, file, appendNulls)
	return append(out, `,"tightBounds":false}`...)
}

// statistic appends one of a leaf's stats, or nothing if that is unknown.
type statistic func(out []byte, c *schema.Column, stats description.Stats) []byte

// appendObject appends a statistic of some leaves, whose paths are the same up to a depth, nested as the columns are.
func (x index) appendObject(out []byte, depth int, file description.File, appendValue statistic) []byte {
	out = append(out, '{')
	first := len(out)

	for len(x) > 0 {
		c := x[0].path[depth]
		within := x.leadingWithin(c, depth)
		x = x[len(within):]

		start := len(out)
		if start > first {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, c.Name) // names are UTF-8
		out = append(out, ':')

		valueStart := len(out)
		if c.Kind == schema.Struct {
			out = within.appendObject(out, depth+1, file, appendValue)
		} else {
			out = appendValue(out, c, file.StatsOf(within[0].position))
		}
		if len(out) == valueStart {
			out = out[:start]
		}
	}
	return append(out, '}')
}

// leadingWithin returns the first leaves, for as long as their paths have a column at a depth.
func (x index) leadingWithin(c *schema.Column, depth int) index {
	count := 0
	for count < len(x) && x[count].path[depth] == c {
		count++
	}
	return x[:count]
}

func appendNulls(out []byte, _ *schema.Column, stats description.Stats) []byte {
	if stats.Nulls == nil {
		return out
	}
	return strconv.AppendInt(out, *stats.Nulls, 10)
}
