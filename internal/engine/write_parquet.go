package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/rlfs/rlfs/internal/model/names"
)

var lossyInParquet = regexp.MustCompile(`\b(INTERVAL|TIME WITH TIME ZONE)\b`)

// WriteParquet writes the result of a query that has passed Parse as one file. It goes through a pipe, and so needs no
// room on the disk. After a failure, what has been written has no footer.
func (s *Session) WriteParquet(query string, out io.Writer) error {
	exact, err := s.exactSQL(query, lossyInParquet)
	if err != nil {
		return err
	}
	path := filepath.Join(s.dir, rand.Text())
	reader, writer, err := openPipe(path)
	if err != nil {
		return err
	}
	defer reader.Close()

	ctx, stop := context.WithCancel(s.ctx)
	defer stop()
	passed := make(chan error, 1)
	go func() { passed <- passOn(out, reader, stop) }()

	options := "FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false, " + s.groupOptions(Output{})
	_, copyErr := s.conn.ExecContext(ctx, "COPY ("+exact+") TO "+names.Literal(path)+" ("+options+")")
	writer.Close()
	if err := <-passed; err != nil {
		return err
	}
	return s.explain(copyErr)
}

// SaveParquet is WriteParquet to a path that does not exist. With a size, it begins a new file whenever one has reached
// that, and does not keep the order of rows. It returns the files, of which there is always one.
func (s *Session) SaveParquet(query, path string, fileSize int64) ([]string, error) {
	exact, err := s.exactSQL(query, lossyInParquet)
	if err != nil {
		return nil, err
	}

	options := "COMPRESSION zstd, " + s.groupOptions(Output{})
	if fileSize > 0 {
		options += fmt.Sprint(", FILE_SIZE_BYTES ", fileSize)
	}
	return s.copyTo(exact, path, options)
}

// openPipe makes a named pipe. Its reader sees no end while its writer is open, whether or not DuckDB ever opens it.
func openPipe(path string) (reader, writer *os.File, err error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	writer, err = os.OpenFile(path, os.O_RDWR, 0) // which does not wait for the other end
	if err != nil {
		return nil, nil, err
	}
	reader, err = os.Open(path)
	if err != nil {
		writer.Close()
		return nil, nil, err
	}
	return reader, writer, nil
}

// passOn empties a pipe even after a failure, since DuckDB cannot be interrupted while it waits to write.
func passOn(out io.Writer, pipe io.Reader, stopWriter func()) error {
	_, err := io.Copy(out, pipe)
	if err != nil {
		stopWriter()
		_, _ = io.Copy(io.Discard, pipe)
	}
	return err
}
