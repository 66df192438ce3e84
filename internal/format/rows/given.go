package rows

import (
	"strconv"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Given says, by id, which of a table's columns and struct fields the rows of an input came with,
// as a value or as NULL.
type Given struct {
	// BySome has those that any row had, and ByAll those that every row had.
	BySome, ByAll map[int64]bool
	// ByItself has the top-level columns of BySome that came from the input's bytes, and not from its path.
	ByItself map[int64]bool
}

// NewGiven returns a Given of nothing.
func NewGiven() Given {
	return Given{BySome: map[int64]bool{}, ByAll: map[int64]bool{}, ByItself: map[int64]bool{}}
}

// Add notes a column that every row has.
func (g Given) Add(id int64) {
	g.BySome[id] = true
	g.ByAll[id] = true
}

// IsUniform reports whether every row came with the same columns.
func (g Given) IsUniform() bool { return len(g.BySome) == len(g.ByAll) }

// GivenColumn follows the table's columns in the lines of a patch. It lists the ids that the row came with.
func GivenColumn(table []*schema.Column) *schema.Column {
	name := "given"
	for schema.Index(table, name) >= 0 {
		name += "_"
	}
	id := &schema.Column{Name: schema.ElementName, Kind: schema.Int64}
	return &schema.Column{Name: name, Kind: schema.List, Children: []*schema.Column{id}}
}

// patch counts what rows come with.
type patch struct {
	// counts has a number of rows for each column that is in no list or map.
	counts map[int64]int64
	// row has the ids in the current row.
	row []int64
}

// AsPatch makes the encoder one for rows that are to change stored ones. Such a row may lack a NOT NULL
// column, and its line ends with GivenColumn.
func (e *Encoder) AsPatch() {
	e.patch = &patch{counts: map[int64]int64{}}
	for path := range schema.All(e.columns) {
		if !path.Repeats() {
			e.patch.counts[path.Column().Id] = 0
		}
	}
}

func (e *Encoder) noteGiven(c *schema.Column) {
	if e.patch == nil {
		return
	}
	if _, isCounted := e.patch.counts[c.Id]; isCounted {
		e.patch.row = append(e.patch.row, c.Id)
	}
}

func (e *Encoder) writeGiven() {
	e.comma()
	e.row = append(e.row, label(len(e.columns))...)
	e.row = append(e.row, '[')
	for _, id := range e.patch.row {
		e.comma()
		e.row = strconv.AppendInt(e.row, id, 10)
		e.patch.counts[id]++
	}
	e.row = append(e.row, ']')
}

// Given says what the rows so far came with. Of rows that are no patch, it has only BySome, and no fields.
func (e *Encoder) Given() Given {
	given := NewGiven()
	for at, c := range e.columns {
		if e.given[at] {
			given.BySome[c.Id] = true
			given.ByItself[c.Id] = true
		}
	}
	if e.patch == nil {
		return given
	}

	for id, count := range e.patch.counts {
		if count > 0 {
			given.BySome[id] = true
		}
		if count > 0 && count == e.tally.Rows {
			given.ByAll[id] = true
		}
	}
	return given
}
