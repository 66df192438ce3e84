package excerpt

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
)

// piece is the rows of an excerpt that lie in one file.
type piece struct {
	snapshots.PartFile
	// skip is how many of the file's rows come before them. Once it is saved, that is of the copy's.
	skip, count int64
}

// fetch copies the row groups that hold the rows, and returns the FROM and the LIMIT of a query for just those.
// Its columns are named by position. It is empty if there are no rows.
func (e Excerpt) fetch(ctx context.Context, dir *scratch.Dir) (string, error) {
	pieces, err := e.pieces(ctx)
	if err != nil || len(pieces) == 0 {
		return "", err
	}

	const atOnce = 32
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	paths := make([]string, len(pieces))
	for i := range pieces {
		paths[i] = dir.Name()
		group.Go(func() error { return pieces[i].save(ctx, paths[i]) })
	}
	if err := group.Wait(); err != nil {
		return "", err
	}

	source := engine.ReadSQL(paths) + engine.ByPosition(len(e.Table.Columns()))
	return fmt.Sprintf("FROM %s LIMIT %d OFFSET %d", source, e.present(), pieces[0].skip), nil
}

// pieces goes by the catalog's count of each file's rows.
func (e Excerpt) pieces(ctx context.Context) (pieces []piece, err error) {
	files, err := e.Table.FilesByName(ctx)
	if err != nil {
		return nil, err
	}

	skip := e.Skip
	left := e.present()
	var stored float64
	for file := range files {
		if left == 0 {
			break
		}
		if skip >= file.Rows {
			skip -= file.Rows
			continue
		}

		count := min(left, file.Rows-skip)
		pieces = append(pieces, piece{PartFile: file, skip: skip, count: count})
		stored += float64(file.Size) * float64(count) / float64(file.Rows)
		left -= count
		skip = 0
	}

	if stored > maxStored {
		return nil, e.newAllowance().excess
	}
	return pieces, nil
}

func (p *piece) save(ctx context.Context, path string) error {
	_, err := p.Part.SaveEdited(ctx, p.Number, path, func(edit *footer.Edit) {
		edit.Groups, p.skip = groupsWith(edit.Groups, p.skip, p.count)
	})
	return err
}

// groupsWith returns the row groups that hold some rows, and how many rows of the first of those come before them.
func groupsWith(groups []footer.Group, skip, count int64) ([]footer.Group, int64) {
	for len(groups) > 0 && skip >= groups[0].Rows {
		skip -= groups[0].Rows
		groups = groups[1:]
	}

	end := 0
	for rows := int64(0); end < len(groups) && rows < skip+count; end++ {
		rows += groups[end].Rows
	}
	return groups[:end], skip
}
