package ducklake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// database is a DuckDB or SQLite file with its logs, each of which is known by the suffix that it adds to the file's name.
//
// It is read as bytes, and only a copy is opened. DuckDB would fail on a file that a writer has open. SQLite would
// hold up the writer with its locks, or leave files of its own beside the database.
type database interface {
	// stat fails if the file itself is missing. For a missing log, it returns the zero Info.
	stat(ctx context.Context, suffix string) (store.Info, error)
	// open takes what stat returned.
	open(ctx context.Context, suffix string, info store.Info) (io.ReadCloser, error)
	// head returns a file's first headSize bytes, with zeros for those that it lacks.
	head(ctx context.Context, suffix string) ([]byte, error)
	// logs returns the suffixes of those that a file of some format may have.
	logs(format format) []string
	close()
}

// headSize covers the magic of a database, and the whole header of SQLite's write-ahead log.
const headSize = 32

type format int

const (
	unknownFormat format = iota
	duckDBFormat
	sqliteFormat
)

const (
	duckDBLog     = ".wal"
	sqliteLog     = "-wal"
	sqliteJournal = "-journal"
)

var logsOf = map[format][]string{
	duckDBFormat: {duckDBLog, duckDBLog + ".checkpoint"},
	sqliteFormat: {sqliteLog, sqliteJournal},
}

func formatOf(head []byte) format {
	const duckDBChecksumSize = 8
	switch {
	case bytes.HasPrefix(head, []byte("SQLite")):
		return sqliteFormat
	case len(head) > duckDBChecksumSize && bytes.HasPrefix(head[duckDBChecksumSize:], []byte("DUCK")):
		return duckDBFormat
	}
	return unknownFormat
}

// HasMagic reports whether a file starts as a DuckDB or a SQLite database does.
func HasMagic(head []byte) bool { return formatOf(head) != unknownFormat }

// fileStates has what stat returned, by suffix.
type fileStates map[string]store.Info

func statAll(ctx context.Context, db database, format format) (fileStates, error) {
	states := fileStates{}
	for _, suffix := range append([]string{""}, db.logs(format)...) {
		info, err := db.stat(ctx, suffix)
		if err != nil {
			return nil, err
		}
		states[suffix] = info
	}
	return states, nil
}

// version changes when any of the files does.
func (s fileStates) version() string {
	versions := map[string]string{}
	for suffix, info := range s {
		versions[suffix] = info.Version
	}
	return fmt.Sprint(versions) // which sorts the keys
}

var errKeptChanging = errors.New("it kept changing while it was copied; try again")

// copyDatabase copies a file and its logs as they were at one moment, which is no earlier than the version that it returns.
// It copies nothing of a file whose format it does not know.
func copyDatabase(ctx context.Context, db database, to string) (format format, version string, err error) {
	const tries = 40
	const longestBackoff = 4
	for try := range tries {
		format, version, err = tryCopy(ctx, db, to)
		if !errors.Is(err, errKeptChanging) {
			return format, version, err
		}
		if !store.Backoff(ctx, min(try, longestBackoff)) {
			return format, "", context.Cause(ctx)
		}
	}
	return format, "", errKeptChanging
}

func tryCopy(ctx context.Context, db database, to string) (format, string, error) {
	removeDatabase(to) // an earlier try may have left some
	head, err := db.head(ctx, "")
	if err != nil {
		return unknownFormat, "", err
	}
	format := formatOf(head)
	before, err := statAll(ctx, db, format)
	if err != nil || format == unknownFormat {
		return format, before.version(), err
	}

	before.awaitNextTick()
	copyErr := copyFiles(ctx, db, format, before, to)
	if errors.Is(copyErr, fs.ErrNotExist) { // a log has gone meanwhile
		return format, "", errKeptChanging
	}

	// A change may also be why the copy failed.
	isWhole, err := isWholeCopy(ctx, db, format, before, to)
	if err != nil {
		return format, "", err
	}
	if !isWhole {
		return format, "", errKeptChanging
	}
	return format, before.version(), copyErr
}

// awaitNextTick makes sure that a later write changes a file's time, which the system takes from a coarse clock.
func (s fileStates) awaitNextTick() {
	const tick = 12 * time.Millisecond
	for _, info := range s {
		if age := time.Since(info.Modified); age >= 0 && age < tick {
			time.Sleep(tick - age)
		}
	}
}

// copyFiles copies the file first, so that the logs have all that it lacks.
func copyFiles(ctx context.Context, db database, format format, states fileStates, to string) error {
	for _, suffix := range append([]string{""}, db.logs(format)...) {
		if states[suffix].Version == "" {
			continue
		}
		in, err := db.open(ctx, suffix, states[suffix])
		if err != nil {
			return err
		}
		if err := errors.Join(writeFile(to+suffix, in), in.Close()); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(path string, in io.Reader) error {
	out, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("cannot copy it: %s", err.Error()) // not to be taken for a missing log
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// isWholeCopy reports whether the files have changed only in ways that do a copy no harm. A write-ahead log may
// grow, since both systems pass over a last entry that is not whole. But SQLite also writes its log again from
// the start, under a new header.
func isWholeCopy(ctx context.Context, db database, format format, before fileStates, to string) (bool, error) {
	after, err := statAll(ctx, db, format)
	if err != nil {
		return false, err
	}
	for suffix, info := range before {
		now := after[suffix].Version
		mayGrow := suffix != "" && suffix != sqliteJournal && (now == "") == (info.Version == "")
		if now != info.Version && !mayGrow {
			return false, nil
		}
	}
	if after[sqliteLog].Version == "" {
		return true, nil
	}

	original, err := db.head(ctx, sqliteLog)
	if err != nil {
		return false, err
	}
	copied, err := localDatabase(to).head(ctx, sqliteLog)
	if err != nil {
		return false, err
	}
	return bytes.Equal(original, copied), nil
}

// moveDatabase renames the copy of a DuckDB file, with its logs.
func moveDatabase(from, to string) error {
	for _, suffix := range append([]string{""}, logsOf[duckDBFormat]...) {
		err := os.Rename(from+suffix, to+suffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// removeDatabase deletes a copy, with all that may lie beside it.
func removeDatabase(path string) {
	for _, suffix := range slices.Concat([]string{"", "-shm"}, logsOf[duckDBFormat], logsOf[sqliteFormat]) {
		_ = os.Remove(path + suffix) // most are not there, and the scratch folder goes in the end
	}
}
