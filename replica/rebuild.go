package replica

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/private"
	"github.com/rlfs/rlfs/snapshots"
)

// Files are copied to the local disk, loaded and deleted this many bytes, or files, at a time.
const (
	loadBytes = 256 << 20
	loadFiles = 2048
)

// fetchesAtOnce is how many files are copied side by side.
const fetchesAtOnce = 16

// rebuild makes the replica afresh. It has no watermark until it is whole.
func (s *syncer) rebuild() error {
	rows, _, bytes := s.table.Totals()
	s.report.Cache = rebuild
	s.report.Sync = &api.SyncResult{To: s.table.Point.Label(), RowsInserted: rows}

	if err := s.replica.discard(s.session); err != nil {
		return err
	}
	if !s.pool.mayFit(s.replica.file, bytes) {
		return s.pool.errTooBig()
	}
	s.pool.makeRoom(s.home, bytes)

	if err := s.createEmpty(); err != nil {
		return err
	}
	for _, part := range s.table.Parts {
		if err := s.loadPart(part); err != nil {
			return err
		}
	}

	mark := markOf(s.table.Table)
	if err := s.replica.writeMark(s.session, mark); err != nil {
		return err
	}
	s.replica.mark = mark
	return s.finish()
}

// createEmpty makes and attaches a file with no rows and a blank watermark.
func (s *syncer) createEmpty() error {
	if err := private.MakeDir(s.home.dir); err != nil { // the cache may have been cleared
		return err
	}
	if err := s.replica.attach(s.session); err != nil {
		return err
	}

	columns := make([]string, len(s.table.Columns()))
	for i, c := range s.table.Columns() {
		columns[i] = storedName(c) + " " + engine.ReadType(c)
	}
	return s.session.Exec(fmt.Sprintf("CREATE TABLE %s (%s); CREATE TABLE %s AS SELECT '' AS mark",
		s.replica.rowsTable(), strings.Join(columns, ", "), s.replica.watermarkTable()))
}

func (s *syncer) loadPart(part snapshots.Part) error {
	entries, err := part.Files(s.ctx)
	if err != nil {
		return err
	}

	for len(entries) > 0 {
		count := batchLength(entries)
		if err := s.loadBatch(part, entries[:count]); err != nil {
			return err
		}
		if err := s.keepInBudget(); err != nil {
			return err
		}
		entries = entries[count:]
	}
	return nil
}

// batchLength is how many of some files to load next. It is at least one, however big that file is.
func batchLength(entries []catalog.Entry) int {
	var bytes int64
	for i, entry := range entries {
		if i == loadFiles || bytes >= loadBytes {
			return i
		}
		bytes += entry.Size
	}
	return len(entries)
}

func (s *syncer) loadBatch(part snapshots.Part, entries []catalog.Entry) error {
	dir := s.home.scratch.Name()
	defer os.RemoveAll(dir) // what stays goes with the process

	paths, err := s.fetch(part, entries, dir)
	if err != nil {
		return err
	}
	return s.session.Exec("INSERT INTO " + s.replica.rowsTable() + " SELECT * FROM " + engine.ReadSQL(paths))
}

// fetch copies files into a new local folder, since DuckDB can read nothing else. The caller removes the folder.
func (s *syncer) fetch(part snapshots.Part, entries []catalog.Entry, dir string) (paths []string, err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}

	data := part.Data()
	group, ctx := errgroup.WithContext(s.ctx)
	group.SetLimit(fetchesAtOnce)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.String())
		paths = append(paths, path)
		group.Go(func() error { return data.Save(ctx, entry.Number, path) })
	}

	if err := group.Wait(); err != nil {
		return nil, err
	}
	return paths, nil
}
