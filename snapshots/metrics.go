package snapshots

import (
	"github.com/rlfs/rlfs/internal/storage/metrics"
)

// Sample reports each root's head, lag, requests, link and traffic, and the cache's counts.
func (r *Roots) Sample(sample Sample) {
	for _, root := range r.All() {
		if head := root.Head(); head != nil {
			age, _ := root.Health()
			sample("head_snapshot", "The newest snapshot.", float64(head.Snapshot), "root", root.Name)
			sample("sync_lag_seconds", "How long ago the head was last confirmed.", age.Seconds(), "root", root.Name)
		}
		metrics.Store(sample, root.Name, &root.places.Root.Counts)
		metrics.Link(sample, root.Name, root.places.Link())
		metrics.Tables(sample, root.Name, root.Traffic())
	}
	metrics.Cache(sample, r.Cache.Counts())
}
