package replica

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/private"
	"github.com/rlfs/rlfs/snapshots"
)

// Files are copied to the local disk, loaded and deleted this many bytes, or files, at a time.
const (
	loadBytes = 256 << 20
	loadFiles = 2048
)

func (w *syncing) errTooBig() error {
	return fault.Invalid.Errorf("it is too big for the %s that replicas may take; raise ‹replica_size›, or use rlfs sql, or the table's @prune/<column>/<value>/ in a mount",
		humanize.IBytes(uint64(w.options.DiskSize)))
}

// checkSize gives up a replica that does not fit even alone, and otherwise makes room for it.
func (w *syncing) checkSize() error {
	if sizeOf(w.file) <= w.options.DiskSize {
		w.makeRoom(w.home, 0)
		return nil
	}
	_, _, bytes := w.table.Totals()
	w.mu.Lock()
	w.tooBig[w.file] = bytes
	w.mu.Unlock()
	return lakeError{errors.Join(w.errTooBig(), w.discard())}
}

func (w *syncing) discard() error {
	if err := w.detach(w.session); err != nil {
		if !w.session.Invalidated() { // a damaged file fails the checkpoint that a detach begins with
			err = w.detach(w.session)
		}
		if err != nil {
			remove(w.file)
			return err
		}
	}
	remove(w.file)
	return nil
}

// rebuild makes the replica afresh. It has no watermark until it is whole.
func (w *syncing) rebuild() error {
	rows, _, bytes := w.table.Totals()
	w.mu.Lock()
	failedAt, failed := w.tooBig[w.file]
	w.mu.Unlock()
	if err := w.discard(); err != nil {
		return err
	}
	if bytes > w.options.DiskSize || failed && bytes >= failedAt {
		return w.errTooBig()
	}
	w.makeRoom(w.home, bytes)
	if err := errors.Join(private.MakeDir(w.home.dir), w.attach(w.session)); err != nil {
		return err
	}
	columns := make([]string, len(w.table.Columns()))
	for i, c := range w.table.Columns() {
		columns[i] = physical(c) + " " + engine.ReadType(c)
	}
	err := w.session.Exec(fmt.Sprintf("CREATE TABLE %s (%s); CREATE TABLE %s.main.watermark AS SELECT '' AS mark", w.rows(), strings.Join(columns, ", "), names.Identifier(w.alias)))
	for i := 0; err == nil && i < len(w.table.Parts); i++ {
		err = w.load(w.table.Parts[i])
	}
	if err != nil {
		return err
	}
	w.mark, w.result.RowsInserted = markOf(w.table.Table), rows
	if err := w.save(w.session, w.mark); err != nil {
		w.mark = nil
		return err
	}
	return w.finish()
}

func (w *syncing) load(part snapshots.Part) error {
	entries, err := part.Files(w.ctx)
	for err == nil && len(entries) > 0 {
		count, size := 0, int64(0)
		for ; count < len(entries) && count < loadFiles && size < loadBytes; count++ {
			size += entries[count].Size
		}
		paths, cleanUp, fetchErr := w.fetch(w.ctx, part.Data(), entries[:count])
		if err, entries = fetchErr, entries[count:]; err == nil {
			err = w.session.Exec("INSERT INTO " + w.rows() + " SELECT * FROM " + engine.ReadSQL(paths))
		}
		if cleanUp(); err == nil {
			err = w.checkSize()
		}
	}
	return err
}

// fetch copies files to the local disk, since DuckDB can read nothing else.
func (w *syncing) fetch(ctx context.Context, data *snapshots.TableData, entries []catalog.Entry) (paths []string, cleanUp func(), err error) {
	dir := w.home.scratch.Name()
	cleanUp = func() { _ = os.RemoveAll(dir) } // the whole folder goes with the process
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, cleanUp, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.String())
		paths = append(paths, path)
		group.Go(func() error { return data.Save(ctx, entry.Number, path) })
	}
	return paths, cleanUp, group.Wait()
}
