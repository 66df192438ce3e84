package engine

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// WideQuery is one whose result may have too many columns for DuckDB to hold at once. Its rows must have a fixed order.
type WideQuery struct {
	// Columns are the result's, and Values has the expression of each.
	Columns []*schema.Column
	Values  []string
	// Rest is all that follows the list of a SELECT.
	Rest string
	// Spooled, if set, is told of the bytes that are put aside on the disk, and can refuse them.
	Spooled func(bytes int) error
}

// memoryALeaf is about twice what DuckDB needs to read a leaf column and turn it into text.
const memoryALeaf = 400 << 10

// Bands divides columns into runs, each of which one query can read within the engine's memory.
func (s *Session) Bands(columns []*schema.Column) [][]*schema.Column {
	return bands(columns, leavesIn(s.memory))
}

// Bands is Session.Bands, for any of the engine's sessions.
func (e *Engine) Bands(columns []*schema.Column) [][]*schema.Column {
	return bands(columns, leavesIn(e.options.Memory))
}

func leavesIn(memory int64) int { return int(min(max(memory, leastMemory)/memoryALeaf, BandLeaves)) }

// StreamWide is StreamRows for a WideQuery. It runs it for one band of columns after another, and joins their rows.
func (s *Session) StreamWide(q WideQuery, asJSON bool, visit func([]*string) error) error {
	var spools []*bandSpool
	defer func() {
		for _, spool := range spools {
			spool.file.Close()
		}
	}()

	values := q.Values
	for _, band := range s.Bands(q.Columns) {
		query := "SELECT " + strings.Join(values[:len(band)], ", ") + " " + q.Rest
		values = values[len(band):]
		if len(band) == len(q.Columns) {
			return s.streamQuery(query, asJSON, visit)
		}

		spool, err := newBandSpool(s.dir, len(band), q.Spooled)
		if err != nil {
			return err
		}
		spools = append(spools, spool)
		if err := s.streamQuery(query, asJSON, spool.add); err != nil {
			return err
		}
		if err := spool.rewind(); err != nil {
			return err
		}
	}
	return joinBands(spools, visit)
}

func (s *Session) streamQuery(query string, asJSON bool, visit func([]*string) error) error {
	columns, err := s.Describe(query)
	if err != nil {
		return err
	}
	return s.StreamRows(query, columns, asJSON, visit)
}

func joinBands(spools []*bandSpool, visit func([]*string) error) (err error) {
	var row []*string
	for range spools[0].rows {
		row = row[:0]
		for _, spool := range spools {
			row, err = spool.appendNext(row)
			if err != nil {
				return err
			}
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// bandSpool holds the rows of one band, in a file without a name. A value is its length and its bytes, and NULL a length of -1.
type bandSpool struct {
	file          *os.File
	buffered      *bufio.ReadWriter
	columns, rows int
	spooled       func(bytes int) error
}

func newBandSpool(dir string, columns int, spooled func(int) error) (*bandSpool, error) {
	file, err := os.CreateTemp(dir, "band")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	buffered := bufio.NewReadWriter(bufio.NewReader(file), bufio.NewWriter(file))
	return &bandSpool{file: file, buffered: buffered, columns: columns, spooled: spooled}, nil
}

func (b *bandSpool) add(values []*string) error {
	encoded := b.buffered.AvailableBuffer()
	for _, value := range values {
		if value == nil {
			encoded = binary.AppendVarint(encoded, -1)
			continue
		}
		encoded = binary.AppendVarint(encoded, int64(len(*value)))
		encoded = append(encoded, *value...)
	}

	b.rows++
	if _, err := b.buffered.Write(encoded); err != nil {
		return err
	}
	if b.spooled == nil {
		return nil
	}
	return b.spooled(len(encoded))
}

func (b *bandSpool) rewind() error {
	if err := b.buffered.Flush(); err != nil {
		return err
	}
	_, err := b.file.Seek(0, io.SeekStart)
	return err
}

func (b *bandSpool) appendNext(row []*string) ([]*string, error) {
	for range b.columns {
		length, err := binary.ReadVarint(b.buffered)
		if err != nil {
			return nil, err
		}
		if length < 0 {
			row = append(row, nil)
			continue
		}

		value := make([]byte, length)
		if _, err := io.ReadFull(b.buffered, value); err != nil {
			return nil, err
		}
		row = append(row, new(string(value)))
	}
	return row, nil
}
