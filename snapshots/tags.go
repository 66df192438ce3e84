package snapshots

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
)

// Tag is a name for a snapshot, as rlfs tag lists it. Fields are only ever added.
type Tag struct {
	Name     string `json:"name"`
	Snapshot int64  `json:"snapshot"`
	// Time and Message are the snapshot's.
	Time    string `json:"time"`
	Message string `json:"message"`
}

// Tags lists the root's tags by name. A source has none.
func (r *Root) Tags(ctx context.Context) ([]Tag, error) {
	if err := r.follower.Fresh(ctx); err != nil {
		return nil, err
	}
	if r.IsSource() {
		return nil, nil
	}

	return catalog.Ask(ctx, r.Read, func(c *catalog.Catalog) ([]Tag, error) {
		records, err := c.Tags(ctx)
		if err != nil {
			return nil, err
		}

		tags := make([]Tag, len(records))
		for i, record := range records {
			tagged, err := c.Snapshot(ctx, record.Snapshot)
			if err != nil {
				return nil, err
			}
			tags[i] = Tag{Name: record.Name, Snapshot: record.Snapshot, Time: FormatTime(tagged.Time()), Message: tagged.Message}
		}
		return tags, nil
	})
}
