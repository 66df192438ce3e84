package plan

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// transition is what a snapshot does to a table, apart from its files.
type transition struct {
	id       uint64
	snapshot int64
	name     names.Table
	dropped  bool
	// redefined is set if the table's definition changes, and reshaped if its columns do.
	redefined, reshaped bool
}

// after returns the state that follows an earlier one, which is nil for a new table.
func (t transition) after(earlier *catalog.Table) *catalog.Table {
	state := &catalog.Table{ID: t.id, Since: t.snapshot, Table: &records.Table{}}
	if earlier != nil {
		state.Table = proto.CloneOf(earlier.Table)
	}

	state.Schema = t.name.Schema
	state.Name = t.name.Name
	state.Dropped = t.dropped
	if t.redefined {
		state.Definition = t.snapshot
	}
	if t.reshaped {
		state.ColumnsChanged = t.snapshot
	}
	return state
}

// addFile adds a file that a job has stored, with the records of those of its objects that are new.
func addFile(ctx context.Context, txn *catalog.Txn, job *stage.Job, state *catalog.Table, file catalog.NewFile) (catalog.Entry, error) {
	for _, use := range file.Objects {
		if err := addObject(ctx, txn, job, use); err != nil {
			return catalog.Entry{}, err
		}
	}
	return txn.AddFile(ctx, state, file)
}

func addObject(ctx context.Context, txn *catalog.Txn, job *stage.Job, use *records.ObjectUse) error {
	if owned, isNew := job.Registration(use.Name); isNew {
		return txn.Register(ctx, use.Name, &records.Object{Size: use.Size, Version: use.Version, Owned: owned})
	}
	written, isNew := job.Written(use.Name)
	if !isNew {
		return nil
	}

	known, err := txn.Object(ctx, use.Name)
	if err != nil {
		return err
	}
	if known == nil {
		txn.AddFineObject(use.Name, written.Size, written.Checksums, written.Fine)
	}
	return nil
}
