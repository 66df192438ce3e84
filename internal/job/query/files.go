package query

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/engine/feed"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/snapshots"
)

// toFeed describes a table to package feed.
func (t Table) toFeed(needs *engine.Needs) feed.Table {
	rows, _, _ := t.Totals()
	table := feed.Table{Name: t.Name.String(), Columns: t.Columns(), Rows: rows, Needs: needs}

	eachFileOf := eachAtOnce
	if needs != nil && needs.MayStop {
		eachFileOf = eachAfterAPeek
	}
	table.EachFile = func(ctx context.Context, withStats bool, visit func(feed.File) error) error {
		for _, part := range t.Parts {
			if err := eachFileOf(ctx, part, withStats, visit); err != nil {
				return err
			}
		}
		return nil
	}
	return table
}

// eachAtOnce lists a whole part, and then visits its files.
func eachAtOnce(ctx context.Context, part snapshots.Part, withStats bool, visit func(feed.File) error) error {
	entries, err := part.Files(ctx)
	if err != nil {
		return err
	}
	return eachEntry(ctx, part, entries, withStats, visit)
}

// peekedFiles is how many files a scan that may stop is given before the others are listed.
const peekedFiles = 64

// eachAfterAPeek visits a part's first files before it lists the rest, which a LIMIT seldom reaches.
func eachAfterAPeek(ctx context.Context, part snapshots.Part, withStats bool, visit func(feed.File) error) error {
	if part.State.Files <= peekedFiles {
		return eachAtOnce(ctx, part, withStats, visit)
	}

	first, err := part.FirstFiles(ctx, peekedFiles)
	if err != nil {
		return err
	}
	if err := eachEntry(ctx, part, first, withStats, visit); err != nil {
		return err
	}

	all, err := part.Files(ctx)
	if err != nil {
		return err
	}
	return eachEntry(ctx, part, all[len(first):], withStats, visit)
}

func eachEntry(ctx context.Context, part snapshots.Part, entries []catalog.Entry, withStats bool, visit func(feed.File) error) error {
	if withStats {
		return part.EachDetail(ctx, entries, func(file snapshots.Detail) error { return visit(fileOf(part, file)) })
	}

	for _, entry := range entries {
		if err := visit(fileOf(part, snapshots.Detail{Entry: entry})); err != nil {
			return err
		}
	}
	return nil
}

func fileOf(part snapshots.Part, file snapshots.Detail) feed.File {
	return feed.File{
		Columns: part.Definition.Columns,
		Size:    file.Size,
		Rows:    file.Rows,
		Stats:   file.Stats,
		Footer: func(ctx context.Context) (*footer.Footer, error) {
			return part.Data().Footer(ctx, file.Number)
		},
		Save: func(ctx context.Context, segments []footer.Segment, path string) error {
			return part.Data().SaveSegments(ctx, file.Number, segments, path)
		},
	}
}
