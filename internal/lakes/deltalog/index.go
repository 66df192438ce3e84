package deltalog

import (
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// The protocol lets any stat be missing. But delta-rs 1.5's to_pyarrow_dataset and to_pandas take a missing bound for NULL, and
// a missing count of NULLs for zero, and then drop rows that match a filter. That happens for the top-level columns which the
// table says have stats, in the files that have any bounds. So where such a column has a gap, either the file gives no bounds
// at all, or the table does not name the column. Both are always right; a sample of the files tells which costs less pruning.

// indexed is a leaf that has stats in the log.
type indexed struct {
	path schema.Path
	// position is among the table's leaves.
	position int
}

// index is the leaves that have stats in the log, in the table's order.
type index []indexed

// chooseIndex leaves out a column that has a gap in more than one in a hundred of some files.
func chooseIndex(leaves []schema.Path, sample []description.File) index {
	all := candidates(leaves)
	withBounds := slices.DeleteFunc(slices.Clone(sample), all.hasNoBounds) // the others have nothing to lose

	return slices.DeleteFunc(all, func(leaf indexed) bool {
		gaps := 0
		for _, file := range withBounds {
			if leaf.hasGap(file) {
				gaps++
			}
		}
		return 100*gaps > len(withBounds)
	})
}

// candidates leaves out bytes and what lies in a list or a map, of which Delta has no bounds. It also leaves out a column "a.b"
// beside a field b of a column a, and that field: readers split names at dots, and would prune the one by the other's stats.
func candidates(leaves []schema.Path) index {
	dotted := func(leaf schema.Path) string { return strings.ToLower(strings.Join(leaf.Names(), ".")) }
	spellings := map[string]int{}
	for _, leaf := range leaves {
		spellings[dotted(leaf)]++
	}

	var all index
	for position, leaf := range leaves {
		canHaveBounds := !leaf.Repeats() && typeOfLeaf(leaf.Column()) != binary
		if canHaveBounds && spellings[dotted(leaf)] == 1 {
			all = append(all, indexed{path: leaf, position: position})
		}
	}
	return all
}

// hasGap reports whether a top-level column lacks a stat that delta-rs counts on. It needs no bounds where all are NULL.
func (leaf indexed) hasGap(file description.File) bool {
	if len(leaf.path) > 1 {
		return false
	}
	stats := file.StatsOf(leaf.position)
	if stats.Nulls == nil {
		return true
	}
	return *stats.Nulls < file.Rows && !leaf.hasBounds(file)
}

func (leaf indexed) hasBounds(file description.File) bool {
	return hasBounds(leaf.path.Column(), file.StatsOf(leaf.position))
}

func (x index) hasGap(file description.File) bool {
	return slices.ContainsFunc(x, func(leaf indexed) bool { return leaf.hasGap(file) })
}

func (x index) hasNoBounds(file description.File) bool {
	return !slices.ContainsFunc(x, func(leaf indexed) bool { return leaf.hasBounds(file) })
}

// property is the table's setting that names the leaves. Without one, readers would use the first 32.
func (x index) property() (key, value string) {
	if len(x) == 0 {
		return "delta.dataSkippingNumIndexedCols", "0"
	}

	paths := make([]string, len(x))
	for i, leaf := range x {
		parts := leaf.path.Names()
		for j, name := range parts {
			parts[j] = "`" + strings.ReplaceAll(name, "`", "``") + "`"
		}
		paths[i] = strings.Join(parts, ".")
	}
	return "delta.dataSkippingStatsColumns", strings.Join(paths, ",")
}
