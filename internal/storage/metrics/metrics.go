// Package metrics names what stores and the block cache count, for Prometheus.
package metrics

import (
	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/platform/telemetry"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Store reports the requests to one root's store.
func Store(sample telemetry.Sample, root string, counts *store.Counts) {
	byMethod := map[string]int64{
		"get":    counts.Gets.Load(),
		"list":   counts.Lists.Load(),
		"put":    counts.Puts.Load(),
		"delete": counts.Deletes.Load(),
	}
	for method, count := range byMethod {
		sample("store_requests_total", "Requests to the store, retries included.", float64(count), "root", root, "method", method)
	}

	sample("store_failures_total", "Requests to the store that failed.", float64(counts.Failures.Load()), "root", root)
	sample("store_read_bytes_total", "Bytes read from the store.", float64(counts.BytesRead.Load()), "root", root)
	sample("store_written_bytes_total", "Bytes written to the store.", float64(counts.BytesWritten.Load()), "root", root)
}

// Link reports what is known of the way to a root's data.
func Link(sample telemetry.Sample, root string, link store.Link) {
	if link.Latency > 0 {
		sample("store_latency_seconds", "The usual time until a read's reply begins.", link.Latency.Seconds(), "root", root)
	}
	if link.Bandwidth > 0 {
		sample("store_bandwidth_bytes_per_second", "What the latest long replies got, while any was due.", link.Bandwidth, "root", root)
	}
}

// Tables reports what the reads of a root's tables have cost.
func Tables(sample telemetry.Sample, root string, tables map[string]blockcache.Traffic) {
	for name, traffic := range tables {
		labels := []string{"root", root, "table", name}
		sample("table_fetched_bytes_total", "Bytes of a table's files that came from the store.", float64(traffic.Fetched), labels...)
		sample("table_read_bytes_total", "Bytes of a table's files that readers were given.", float64(traffic.Read), labels...)
		sample("table_wasted_bytes", "Fetched bytes of a table's files that nobody has read.", float64(traffic.Wasted), labels...)
	}
}

// Cache reports where blocks came from.
func Cache(sample telemetry.Sample, counts blockcache.Counts) {
	bySource := map[string]int64{"memory": counts.Memory, "disk": counts.Disk, "store": counts.Store}
	for source, count := range bySource {
		sample("cache_reads_total", "Blocks read, by where they came from.", float64(count), "source", source)
	}

	sample("cache_prefetched_blocks_total", "Blocks fetched before anyone asked.", float64(counts.Prefetched))
	sample("cache_hedged_requests_total", "Slow requests that were sent a second time.", float64(counts.Hedged))
	sample("cache_damaged_blocks_total", "Blocks of the disk cache that failed their checksum.", float64(counts.Damaged))
	sample("cache_unsaved_blocks_total", "Blocks that the disk cache could not take.", float64(counts.Unsaved))
}
