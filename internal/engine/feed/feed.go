// Package feed gives DuckDB the rows of tables whose files are not local, in a bounded room on the disk.
//
// DuckDB reads only local files, so it is given copies of the columns and row groups that a query needs. Tables that
// fit in the room are copied first, since DuckDB is fastest on files that it scans itself. Any other, and any whose
// scan a LIMIT may end, is streamed: each scan copies a window ahead of itself, and deletes what it has read.
package feed

import (
	"cmp"
	"context"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/scratch"
)

// Options say where copies are kept, and bound them.
type Options struct {
	// Dir is a folder that the engine may read. Some copies stay there until it is closed.
	Dir *scratch.Dir
	// Room is the most disk that the copies take. A scan is never refused its next row group, so each of
	// DuckDB's threads may hold one more. RoomIn gives the usual figure.
	Room int64
	// Memory bounds the bytes that a scan has on their way from the store.
	Memory int64
}

// Queries returns, for each table, a query for its rows that is good until the session ends. It may leave out rows
// that fail the table's Needs.Condition, and give NULL for columns that its Needs lack.
func Queries(ctx context.Context, s *engine.Session, tables []Table, options Options) ([]string, error) {
	inputs := make([]*input, len(tables))
	for i, table := range tables {
		inputs[i] = &input{Table: table, options: options}
		if err := inputs[i].measure(ctx); err != nil {
			return nil, table.blame(err)
		}
	}
	window := shareRoom(inputs, options.Room)

	queries := make([]string, len(tables))
	for i, in := range inputs {
		var err error
		queries[i], err = in.query(ctx, s, window)
		if err != nil {
			return nil, err
		}
	}
	return queries, nil
}

// shareRoom chooses the tables to copy whole, smallest first. It returns the window of each scan of the others.
func shareRoom(inputs []*input, room int64) (window int64) {
	leastForWindows := room / 4
	left := room
	scans := 0

	bySize := slices.SortedFunc(slices.Values(inputs), func(a, b *input) int { return cmp.Compare(a.candidateBytes, b.candidateBytes) })
	for _, in := range bySize {
		if !in.needsData() {
			continue
		}
		in.isStreamed = in.Needs.MayStop || in.candidateBytes > left-leastForWindows
		if in.isStreamed {
			scans += in.Needs.Scans
			continue
		}
		left -= in.candidateBytes
	}
	return left / int64(max(scans, 1))
}
