package catalog

import (
	"context"
	"slices"
)

// Tenure is the snapshots, both ends included, through which a name stood for one table.
type Tenure struct {
	Table       uint64
	First, Last int64
}

// Tenures returns the tables that a name stood for from one snapshot to another, oldest first, each
// cut to that range. A change of the name's case alone does not end a tenure.
func (c *Catalog) Tenures(ctx context.Context, name TableName, from, to int64) ([]Tenure, error) {
	var tenures []Tenure // newest first, as the keys are
	for item, err := range scan[NameRecord](ctx, c.kv, nameKey(name), descending(to)) {
		if err != nil {
			return nil, err
		}

		tenure := Tenure{Table: item.record.TableId, First: max(readDescending(item.suffix), from), Last: to}
		if item.record.End != 0 {
			tenure.Last = min(item.record.End-1, to)
		}
		if item.record.View == nil && tenure.First <= tenure.Last {
			tenures = appendEarlier(tenures, tenure)
		}
		if tenure.First == from { // the earlier bindings ended before the range
			break
		}
	}

	slices.Reverse(tenures)
	return tenures, nil
}

// appendEarlier adds a tenure to later ones, and joins it to the next if that continues it.
func appendEarlier(later []Tenure, tenure Tenure) []Tenure {
	if len(later) > 0 {
		next := &later[len(later)-1]
		if next.Table == tenure.Table && next.First == tenure.Last+1 {
			next.First = tenure.First
			return later
		}
	}
	return append(later, tenure)
}
