package feed

import (
	"context"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// cut reads a file's footer, and returns the edits that make its pieces. A piece has the columns at some positions,
// of as many wanted row groups as fit in a size, and at least one.
func (file candidate) cut(ctx context.Context, positions map[int]bool, size int64) ([]footer.Edit, error) {
	parsed, err := file.Footer(ctx)
	if err != nil {
		return nil, err
	}
	if err := parsed.Label(file.Columns); err != nil {
		return nil, err
	}
	columns, isLeafKept := keep(file.Columns, positions)

	var edits []footer.Edit
	var filled int64
	for g, bytes := range groupSizes(parsed, isLeafKept) {
		group := parsed.Groups[g]
		if file.condition != nil && !file.condition.MayHold(parsed.Stats(group), group.Rows) {
			continue
		}

		if len(edits) == 0 || filled+bytes > size {
			edits = append(edits, footer.Edit{From: parsed, Columns: columns})
			filled = 0
		}
		last := &edits[len(edits)-1]
		last.Groups = append(last.Groups, group)
		filled += bytes
	}
	return edits, nil
}

// keep returns the columns at some positions, and says of each leaf of all whether it is theirs.
func keep(all []*schema.Column, positions map[int]bool) (kept []*schema.Column, isLeafKept []bool) {
	for position, c := range all {
		if positions[position] {
			kept = append(kept, c)
		}
		for range schema.Leaves(c) {
			isLeafKept = append(isLeafKept, positions[position])
		}
	}
	return kept, isLeafKept
}

// groupSizes returns the size of the kept leaves in each row group.
func groupSizes(parsed *footer.Footer, isLeafKept []bool) []int64 {
	gapsAndLengths := parsed.Layout().Chunks
	leaves := len(isLeafKept)

	sizes := make([]int64, len(parsed.Groups))
	for chunk := range len(gapsAndLengths) / 2 {
		if isLeafKept[chunk%leaves] {
			sizes[chunk/leaves] += gapsAndLengths[2*chunk+1]
		}
	}
	return sizes
}
