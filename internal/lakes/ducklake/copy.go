package ducklake

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// copyCatalog copies a database and its log, again if the database changed meanwhile. The log only
// grows between checkpoints, and DuckDB passes over a last entry that is not whole.
func copyCatalog(from, to string) error {
	const tries = 20
	for range tries {
		before, err := os.Stat(from)
		if err != nil {
			return fault.NotFound.Errorf("%w; give the path of a DuckLake's catalog file", errors.Unwrap(err))
		}
		if before.IsDir() {
			return fault.Invalid.Errorf("it is a folder; give the DuckLake's catalog file, whose name usually ends in .ducklake (plain files that are no DuckLake's go to rlfs append)")
		}

		if err := copyWithLogs(from, to); err != nil {
			return err
		}

		after, err := os.Stat(from)
		if err != nil {
			return err
		}
		if after.ModTime().Equal(before.ModTime()) && after.Size() == before.Size() {
			return checkIsDuckDB(to)
		}
	}
	return errors.New("it kept changing while it was copied; try again")
}

func copyWithLogs(from, to string) error {
	if err := copyFile(from, to); err != nil {
		return err
	}
	for _, log := range []string{".wal", ".wal.checkpoint"} {
		err := copyFile(from+log, to+log)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func copyFile(from, to string) error {
	_ = os.Remove(to) // an earlier try may have left one
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()

	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

func checkIsDuckDB(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	var head [16]byte
	_, _ = file.Read(head[:]) // a short file has no magic
	if bytes.HasPrefix(head[:], []byte("SQLite")) {
		return fault.Invalid.Errorf("it is a SQLite catalog, and rlfs reads only DuckDB ones; copy its tables to a DuckDB file first (COPY FROM DATABASE)")
	}
	if string(head[8:12]) != "DUCK" {
		return fault.Invalid.Errorf("it is not a DuckDB file, which a DuckLake's catalog is")
	}
	return nil
}
