package snapshots

import (
	"maps"
	"slices"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
)

// Traffic returns what the reads of each table have cost, by the newest of its names that has been seen. It lacks the
// tables that have not been read.
func (r *Root) Traffic() map[string]blockcache.Traffic {
	byName := map[string]blockcache.Traffic{}
	for _, data := range r.allTableData() {
		state := data.newest.Load()
		traffic := data.scan.Traffic()
		if state == nil || traffic == (blockcache.Traffic{}) {
			continue
		}

		name := state.FullName().String()
		sum := byName[name]
		byName[name] = blockcache.Traffic{Fetched: sum.Fetched + traffic.Fetched, Read: sum.Read + traffic.Read, Wasted: sum.Wasted + traffic.Wasted}
	}
	return byName
}

// allTableData includes that of a source's mirrors, of which a table may have several.
func (r *Root) allTableData() []*TableData {
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.tables))
	mirrors := slices.Collect(maps.Values(r.mirrors))
	r.mu.Unlock()

	for _, mirror := range mirrors {
		all = append(all, mirror.allTableData()...)
	}
	return all
}

// noteState keeps the newest state that the table has been seen in. A race can only keep an older one.
func (d *TableData) noteState(state *catalog.Table) {
	known := d.newest.Load()
	if known == nil || known.Since < state.Since {
		d.newest.Store(state)
	}
}
