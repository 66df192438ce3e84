// Package delta reads a Delta table by its log, as Delta's PROTOCOL.md describes it.
//
// The log is the folder _delta_log. It has a commit for each version, which is a file of JSON actions that add and
// remove data files, and for some versions a checkpoint, which has the sum of all commits so far. A version can be
// rebuilt from a checkpoint at or before it, or from version 0, if the commits in between are still there.
package delta

import (
	"context"
	"errors"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

const kind = "Delta table"

// table is what never changes about a table: where it is, and what it is read with.
type table struct {
	access lakes.Access
	folder *store.Store
	name   names.Table
}

type lake struct {
	*table
	// last is what the last look found, or nil.
	last *state
}

// New returns the Delta table in a folder. It makes no request.
func New(ctx context.Context, access lakes.Access, folder store.Location, name names.Table) (lakes.Lake, error) {
	opened, err := access.Folder(ctx, folder)
	if err != nil {
		return nil, err
	}
	return &lake{table: &table{access: access, folder: opened, name: name}}, nil
}

// Look lists the end of the log, and reads the newest commit if that is new.
func (l *lake) Look(ctx context.Context) (lakes.State, error) {
	found, err := l.lookFromLast(ctx)
	if errors.Is(err, errChanged) {
		found, err = l.lookAfresh(ctx)
	}
	if err != nil {
		return nil, err
	}

	l.last = found
	return found, nil
}

func (l *lake) lookFromLast(ctx context.Context) (*state, error) {
	if l.last == nil {
		return l.lookAfresh(ctx)
	}

	known := l.last.history
	newest, err := known.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	if newest == l.last.head.ID {
		return l.last, nil
	}
	return newState(ctx, known, newest)
}

func (l *lake) lookAfresh(ctx context.Context) (*state, error) {
	hint, err := l.lastCheckpoint(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := l.list(ctx, hint, longPage)
	if err != nil {
		return nil, err
	}

	hintIsPastTheEnd := listed.isEmpty() && hint > 0
	if hintIsPastTheEnd {
		listed, err = l.list(ctx, 0, longPage)
		if err != nil {
			return nil, err
		}
	}
	if listed.isEmpty() {
		return nil, fault.NotFound.Errorf("there is no Delta table at %s: its folder _delta_log has no commit", l.folder.Location)
	}
	return newState(ctx, newHistory(l.table, listed), listed.newest())
}

// Close has nothing to release, since the stores belong to the Access.
func (l *lake) Close(context.Context) {}
