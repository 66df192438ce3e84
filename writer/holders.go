package writer

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer/internal/holders"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// RowHolder is one reason for which a root still has some rows: its Kind, the Table, the Name of a tag, a branch or a file,
// and whether it IsCertain. Its String says how to make it let go.
type RowHolder = holders.Holder

// FindRowHolders says where a root still has the rows of a table that meet a condition, in DuckDB's SQL. It looks at
// every snapshot, tag, branch and clone, within a budget of memory. It only reads.
func FindRowHolders(ctx context.Context, root *snapshots.Root, table, where string, memory int64) ([]RowHolder, error) {
	dir, err := scratch.New("")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	shop := stage.NewWorkshop(root.Data(), dir, memory/2, nil)
	defer shop.Close()
	job := shop.NewJob()
	defer job.Close()

	found, err := catalog.Ask(ctx, root.Read, func(current *catalog.Catalog) ([]RowHolder, error) {
		return holders.Find(ctx, job, current, table, where)
	})
	return found, dir.Hide(err)
}
