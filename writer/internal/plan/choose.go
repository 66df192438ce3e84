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
func (c *compacting) choose(members []*member) (merges []merge, alone []*member) {
	for name, group := range byPartition(members, partitioning.KeysOf(c.t.definition)) {
		rewritesAll := c.order != "" || name == straddling
		if rewritesAll {
			for _, bin := range bins(group, c.target*maxSortTargets) {
				merges = append(merges, merge{inputs: bin})
			}
			continue
		}

		var small []*member
		for _, m := range group {
			if IsSmall(m.file.Size, c.target) {
				small = append(small, m)
			} else {
				alone = append(alone, m)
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

// byPartition yields the members of each partition, in the order of their first files.
func byPartition(members []*member, keys []partitioning.Key) iter.Seq2[string, []*member] {
	groups := map[string][]*member{}
	var order []string
	for _, m := range members {
		name := partitionOf(m.file, keys)
		if groups[name] == nil {
			order = append(order, name)
		}
		groups[name] = append(groups[name], m)
	}

	return func(yield func(string, []*member) bool) {
		for _, name := range order {
			if !yield(name, groups[name]) {
				return
			}
		}
	}
}

// bins divides files, in order, into runs of up to limit bytes. Footers do not count, since a merge leaves only one.
func bins(members []*member, limit int64) (all [][]*member) {
	var filled int64
	for _, m := range members {
		size := m.file.Size - m.file.FooterSize
		if len(all) == 0 || filled+size > limit {
			all = append(all, nil)
			filled = 0
		}
		all[len(all)-1] = append(all[len(all)-1], m)
		filled += size
	}
	return all
}
