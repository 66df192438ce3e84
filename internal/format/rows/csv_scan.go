package rows

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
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

func (r record) hasBareCell() bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return !c.quoted })
}

// csvScanner splits text into records. It stands in for encoding/csv, which turns CRLF inside quotes
// into LF, takes no lone CR for a line ending, drops empty lines, knows only doubled quotes, has no
// limit on a record, and allows an inch mark in a bare field only along with a quote that never closes.
type csvScanner struct {
	text *bufio.Reader
	syntax

	// line counts the line endings that have been read.
	line int
	// The record in progress: its fields end to end, where each ends, and whether it was quoted.
	bytes  []byte
	ends   []int
	quoted []bool
}

// syntax is how a file sets its fields apart.
type syntax struct {
	delimiter byte
	quoting
	// padded is set if a space follows each delimiter.
	padded bool
}

// skip passes over the next byte if it is the given one.
func (s *csvScanner) skip(b byte) bool {
	next, _ := s.text.Peek(1)
	if len(next) == 0 || next[0] != b {
		return false
	}
	_, _ = s.text.Discard(1) // it has just been peeked
	return true
}

// read returns the next byte, with every line ending as one newline.
func (s *csvScanner) read() (byte, error) {
	b, err := s.text.ReadByte()
	if b == '\r' {
		s.skip('\n')
		b = '\n'
	}
	if b == '\n' {
		s.line++
	}
	return b, err
}

// next returns the next record, or io.EOF.
func (s *csvScanner) next() (record, error) {
	_, err := s.text.Peek(1)
	if err != nil {
		return record{}, err
	}

	line := s.line + 1
	s.bytes = s.bytes[:0]
	s.ends = s.ends[:0]
	s.quoted = s.quoted[:0]
	for more := true; more; {
		more, err = s.field()
		if err != nil {
			return record{}, fault.Invalid.Errorf("line %d: %w", line, err)
		}
	}
	return record{line: line, cells: s.cells()}, nil
}

// cells cuts the record's fields from one string, which saves an allocation for each.
func (s *csvScanner) cells() []cell {
	all := string(s.bytes)
	cells := make([]cell, len(s.ends))
	start := 0
	for i, end := range s.ends {
		cells[i] = cell{text: all[start:end], quoted: s.quoted[i]}
		start = end
	}
	return cells
}

var (
	errLongRecord = errors.New("the record is over the limit of 16 MiB or 10000 columns; a quote may have been left open")
	errOpenQuote  = errors.New("a quoted field is never closed; the file may be truncated, or if its quotes are plain text, pass ‹quote› none")
	errAfterQuote = errors.New("text follows a closing quote; if the file's quotes are plain text, pass ‹quote› none, " +
		"or give the character that stands before a quote inside a field with ‹escape›")
)

// field reads one field, and reports whether the record has another.
func (s *csvScanner) field() (more bool, err error) {
	if len(s.ends) > schema.MaxColumns {
		return false, errLongRecord
	}
	if s.padded && len(s.ends) > 0 {
		s.skip(' ')
	}

	quoted := false
	if s.quoting != unquoted {
		quoted = s.skip(s.quote)
	}
	if quoted {
		err = s.insideQuotes()
		if err != nil {
			return false, err
		}
	}

	for len(s.bytes) <= MaxLine {
		b, err := s.read()
		if err != nil {
			s.endField(quoted)
			return false, ignoreEOF(err)
		}

		switch {
		case b == s.delimiter || b == '\n':
			s.endField(quoted)
			return b == s.delimiter, nil
		case !quoted:
			s.bytes = append(s.bytes, b)
		case b != ' ':
			return false, errAfterQuote
		}
	}
	return false, errLongRecord
}

func (s *csvScanner) endField(quoted bool) {
	s.ends = append(s.ends, len(s.bytes))
	s.quoted = append(s.quoted, quoted)
}

// insideQuotes reads up to a field's closing quote. Line endings there are part of the value, byte for byte.
func (s *csvScanner) insideQuotes() error {
	var previous byte
	for len(s.bytes) <= MaxLine {
		b, err := s.text.ReadByte()
		if err == io.EOF {
			return errOpenQuote
		}
		if err != nil {
			return err
		}

		escapesQuote := false
		if b == s.escape {
			escapesQuote = s.skip(s.quote)
		}

		switch {
		case escapesQuote:
			b = s.quote
		case b == s.quote:
			return nil
		case b == s.escape: // two stand for one, and one before anything else stands for itself
			s.skip(s.escape)
		case b == '\r', b == '\n' && previous != '\r':
			s.line++
		}
		s.bytes = append(s.bytes, b)
		previous = b
	}
	return errLongRecord
}
