package describe

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"

	"github.com/rlfs/rlfs/internal/lakes/description"
)

// Spool has the files of an outline's tables on the local disk, so that they can be visited with no wait for a store.
type Spool struct {
	file   *os.File
	tables map[*description.Table]spooledTable
}

// spooledTable is where the descriptions of a table's files lie in a spool.
type spooledTable struct {
	start, end int64
	count      int
}

// Spool reads the files of all of an outline's tables into an empty file, which the caller keeps open.
func (o Outliner) Spool(ctx context.Context, outline *description.Snapshot, file *os.File) (*Spool, error) {
	spool := &Spool{file: file, tables: map[*description.Table]spooledTable{}}
	for _, s := range outline.Schemas {
		for _, member := range s.Members {
			if member.Table == nil {
				continue
			}
			eachFile := func(visit func(description.File) error) error { return o.EachFile(ctx, member.Table, visit) }
			if err := spool.add(member.Table, eachFile); err != nil {
				return nil, fmt.Errorf("table %s: %w", member.Table.Name, err)
			}
		}
	}
	return spool, nil
}

func (s *Spool) add(table *description.Table, eachFile func(visit func(description.File) error) error) error {
	start, err := s.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}

	out := bufio.NewWriter(s.file)
	encoder := gob.NewEncoder(out)
	count := 0
	err = eachFile(func(file description.File) error {
		count++
		return encoder.Encode(spooled(file))
	})
	if err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}

	end, err := s.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	s.tables[table] = spooledTable{start: start, end: end, count: count}
	return nil
}

// EachFile visits the files of one of the outline's tables.
func (s *Spool) EachFile(table *description.Table, visit func(description.File) error) error {
	at, isSpooled := s.tables[table]
	if !isSpooled {
		return fmt.Errorf("table %s is not in the outline", table.Name)
	}

	decoder := gob.NewDecoder(io.NewSectionReader(s.file, at.start, at.end-at.start))
	for range at.count {
		var file spooledFile
		if err := decoder.Decode(&file); err != nil {
			return err
		}
		if err := visit(file.described()); err != nil {
			return err
		}
	}
	return nil
}
