package lakes

import (
	"github.com/cespare/xxhash/v2"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// hashedIDs bounds the ids that NumberByName gives. Parquet's field ids have 31 bits, and a root that
// a table was imported into goes on counting from the highest.
const hashedIDs = 1 << 30

// NumberByName gives ids to the columns of a format that has none, and returns them as a definition. An id follows from
// the column's path alone, so it is the same at every version and in every run, whichever versions have been read.
// lastingName returns the name that a column keeps through renames. If it is nil, the column's own name is used.
func NumberByName(columns []*schema.Column, lastingName func(*schema.Column) string) *schema.Definition {
	if lastingName == nil {
		lastingName = (*schema.Column).GetName
	}

	n := numbering{lastingName: lastingName, taken: map[int64]bool{}}
	n.number(columns, "")
	return &schema.Definition{Columns: columns, NextColumnId: hashedIDs}
}

type numbering struct {
	lastingName func(*schema.Column) string
	taken       map[int64]bool
}

func (n numbering) number(columns []*schema.Column, parent string) {
	for _, c := range columns {
		path := parent + "\x00" + names.Fold(n.lastingName(c))
		c.Id = n.freeID(path)
		n.number(c.Children, path)
	}
}

func (n numbering) freeID(path string) int64 {
	for {
		id := 1 + int64(xxhash.Sum64String(path)%(hashedIDs-1))
		if !n.taken[id] {
			n.taken[id] = true
			return id
		}
		path += "\x01"
	}
}
