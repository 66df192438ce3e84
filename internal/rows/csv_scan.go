package rows

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/schema"
)

type cell struct {
	text   string
	quoted bool
}

func (c cell) isBlank() bool { return strings.TrimSpace(c.text) == "" }

// record is one row of a CSV file, with the line that it starts on.
type record struct {
	line  int
	cells []cell
}

func (r record) filled() (n int) {
	for _, c := range r.cells {
		if !c.isBlank() {
			n++
		}
	}
	return n
}

// csvScanner splits text into records. Unlike encoding/csv it tells "" from nothing, takes any line
// ending, and allows an inch mark in a bare field without also allowing a quote that never closes.
type csvScanner struct {
	text      *bufio.Reader
	delimiter byte
	// padded is set if a space follows each delimiter.
	padded bool

	line   int
	bytes  []byte
	ends   []int
	quoted []bool
}

// read returns the next byte, with every line ending as one newline.
func (s *csvScanner) read() (byte, error) {
	b, err := s.text.ReadByte()
	if b == '\r' {
		if next, _ := s.text.Peek(1); len(next) == 1 && next[0] == '\n' {
			_, _ = s.text.Discard(1) // it has just been peeked
		}
		b = '\n'
	}
	if b == '\n' {
		s.line++
	}
	return b, err
}

// next returns the next record, or io.EOF.
func (s *csvScanner) next() (record, error) {
	if _, err := s.text.Peek(1); err != nil {
		return record{}, err
	}
	r := record{line: s.line + 1}
	s.bytes, s.ends, s.quoted = s.bytes[:0], s.ends[:0], s.quoted[:0]
	for more := true; more; {
		var err error
		if more, err = s.field(); err != nil {
			return r, fault.Invalid.Errorf("line %d: %w", r.line, err)
		}
	}
	all, start := string(s.bytes), 0
	r.cells = make([]cell, len(s.ends))
	for i, end := range s.ends {
		r.cells[i], start = cell{all[start:end], s.quoted[i]}, end
	}
	return r, nil
}

var errLongRecord = errors.New("the record is over the limit of 16 MiB or 10000 columns; a quote may have been left open")

// field reads one field, and reports whether the record has another.
func (s *csvScanner) field() (more bool, err error) {
	start, quoted, inQuotes := len(s.bytes), false, false
	if next, _ := s.text.Peek(1); s.padded && len(s.ends) > 0 && string(next) == " " {
		_, _ = s.text.Discard(1) // it has just been peeked
	}
	for len(s.bytes) <= MaxLine && len(s.ends) <= schema.MaxColumns {
		b, err := s.read()
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return false, err
		case err != nil && inQuotes:
			return false, errors.New("a quoted field is never closed; the file may be truncated")
		case inQuotes && b == '"':
			if next, _ := s.text.Peek(1); string(next) != `"` {
				inQuotes = false
				continue
			}
			_, _ = s.text.Discard(1) // it has just been peeked
		case inQuotes:
		case err != nil || b == '\n' || b == s.delimiter:
			s.ends, s.quoted = append(s.ends, len(s.bytes)), append(s.quoted, quoted)
			return err == nil && b == s.delimiter, nil
		case quoted && b == ' ':
			continue
		case quoted:
			return false, errors.New(`text follows a closing quote; a quote inside a quoted field is written ""`)
		case b == '"' && len(s.bytes) == start:
			quoted, inQuotes = true, true
			continue
		}
		s.bytes = append(s.bytes, b)
	}
	return false, errLongRecord
}
