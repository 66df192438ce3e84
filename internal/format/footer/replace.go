package footer

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// replacement is a chunk in a file of one row group.
type replacement struct {
	file *Footer
	leaf int
}

// Mixes reports whether the chunks that another file has for a table's column can stand among this file's, under one
// schema. They cannot if only one file says that the column is required, say. Both must be labelled.
func (f *Footer) Mixes(other *Footer, c *schema.Column) bool {
	ours := Counterpart(f.Columns, c)
	theirs := Counterpart(other.Columns, c)
	ourLeaves, weServe := f.reuse(ours, c)
	theirLeaves, theyServe := other.reuse(theirs, c)
	if !weServe || !theyServe || f.forms[ours].required != other.forms[theirs].required {
		return false
	}

	return slices.EqualFunc(ourLeaves, theirLeaves, func(a, b *form) bool {
		return a.physical == b.physical && a.length == b.length && bytes.Equal(f.orderOf(a), other.orderOf(b))
	})
}

// orderOf is a leaf's entry in column_orders, as an edit writes it.
func (f *Footer) orderOf(leaf *form) []byte {
	if f.orders == nil {
		return object{nested(orderOfType)}.encode()
	}
	return f.orders[leaf.leaf]
}

// replacementsOf returns, for each leaf of a column, its replacements by the positions of their row groups.
func (e Edit) replacementsOf(c *schema.Column) ([]map[int]replacement, error) {
	byLeaf := make([]map[int]replacement, len(schema.Leaves(c)))
	mixes := true
	for g, files := range e.Replacements {
		at := slices.IndexFunc(files, func(f *Footer) bool { return Counterpart(f.Columns, c) != nil })
		if at < 0 {
			continue
		}
		file := files[at]
		forms, serves := file.reuse(Counterpart(file.Columns, c), c)
		if !serves || file.Rows != e.Groups[g].Rows {
			return nil, fmt.Errorf("the new values of column %s do not fit their row group", c.Name)
		}

		mixes = mixes && e.From.Mixes(file, c)
		for i, f := range forms {
			if byLeaf[i] == nil {
				byLeaf[i] = map[int]replacement{}
			}
			byLeaf[i][g] = replacement{file: file, leaf: f.leaf}
		}
	}

	if !mixes && len(byLeaf[0]) < len(e.Groups) {
		return nil, fmt.Errorf("the new values of column %s are stored in another form than the rest", c.Name)
	}
	return byLeaf, nil
}
