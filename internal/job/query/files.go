package query

import (
	"context"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/engine/feed"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/snapshots"
)

// toFeed describes a table to package feed.
func (t Table) toFeed(needs *engine.Needs) feed.Table {
	rows, _, _ := t.Totals()
	return feed.Table{Name: t.Name.String(), Columns: t.Columns(), Rows: rows, Needs: needs, EachFile: t.eachFile}
}

func (t Table) eachFile(ctx context.Context, withStats bool, visit func(feed.File) error) error {
	for _, part := range t.Parts {
		if err := eachFileOf(ctx, part, withStats, visit); err != nil {
			return err
		}
	}
	return nil
}

func eachFileOf(ctx context.Context, part snapshots.Part, withStats bool, visit func(feed.File) error) error {
	entries, err := part.Files(ctx)
	if err != nil {
		return err
	}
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
