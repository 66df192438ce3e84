package plan

import (
	"iter"

	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const (
	// straddling stands for the partition of a file that has several. It is no stage.PartitionName.
	straddling = "straddling"
	// One sort reads at most this many times the target size.
	maxSortTargets = 64
)

// IsSmall reports whether a file is worth merging with others toward a target size.
func IsSmall(size, target int64) bool { return size < target*3/4 }

// choose groups the files that are to be merged, and returns the rest apart.
func (c *compacting) choose(files []*draftFile) (merges []merge, alone []*draftFile) {
	for name, group := range byPartition(files, partitioning.KeysOf(c.t.definition)) {
		rewritesAll := c.order != "" || name == straddling
		if rewritesAll {
			for _, bin := range bins(group, c.target*maxSortTargets) {
				merges = append(merges, merge{inputs: bin})
			}
			continue
		}

		var small []*draftFile
		for _, f := range group {
			if IsSmall(f.file.Size, c.target) {
				small = append(small, f)
			} else {
				alone = append(alone, f)
			}
		}
		for _, bin := range bins(small, c.target) {
			if len(bin) > 1 {
				merges = append(merges, merge{inputs: bin})
			} else {
				alone = append(alone, bin...)
			}
		}
	}
	return merges, alone
}

func partitionOf(file *stage.File, keys []partitioning.Key) string {
	if placed, ok := stage.Placed(file, keys); ok {
		return stage.PartitionName(placed)
	}
	return straddling
}

// byPartition yields the files of each partition, in the order of their first files.
func byPartition(files []*draftFile, keys []partitioning.Key) iter.Seq2[string, []*draftFile] {
	groups := map[string][]*draftFile{}
	var order []string
	for _, f := range files {
		name := partitionOf(f.file, keys)
		if groups[name] == nil {
			order = append(order, name)
		}
		groups[name] = append(groups[name], f)
	}

	return func(yield func(string, []*draftFile) bool) {
		for _, name := range order {
			if !yield(name, groups[name]) {
				return
			}
		}
	}
}

// bins divides files, in order, into runs of up to limit bytes. Footers do not count, since a merge leaves only one.
func bins(files []*draftFile, limit int64) (all [][]*draftFile) {
	var filled int64
	for _, f := range files {
		size := f.file.Size - f.file.FooterSize
		if len(all) == 0 || filled+size > limit {
			all = append(all, nil)
			filled = 0
		}
		all[len(all)-1] = append(all[len(all)-1], f)
		filled += size
	}
	return all
}
