package rows

import (
	"bytes"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Row is one row of a stream: a line of JSON, or a row of an Arrow batch.
type Row struct {
	line  []byte
	arrow *arrowRow
}

// JSONRow is the row on a line.
func JSONRow(line []byte) Row { return Row{line: line} }

// IsBlank is true of a line with nothing but white space.
func (r Row) IsBlank() bool { return r.arrow == nil && len(bytes.TrimSpace(r.line)) == 0 }

// Text is the row as JSON that loses nothing of it, by which to report it if an Encoder refuses it.
// An error here is the stream's and not just the row's, as for a type that cannot be read, so it must end the stream.
func (r Row) Text() ([]byte, error) {
	if r.arrow == nil {
		return r.line, nil
	}
	return r.arrow.text()
}

// Encode checks one JSON object and returns its line, which is valid until the next call.
func (e *Encoder) Encode(object []byte) ([]byte, error) { return e.EncodeRow(JSONRow(object)) }

// EncodeRow is Encode for a row of either sort.
func (e *Encoder) EncodeRow(row Row) ([]byte, error) {
	e.begin()
	err := e.read(row)
	if err != nil {
		return nil, fault.Invalid.Errorf("%w", describeJSON(err))
	}

	err = e.end()
	if err != nil {
		return nil, fault.Invalid.Errorf("%w", err)
	}
	return e.row, nil
}

func (e *Encoder) read(row Row) error {
	if row.arrow != nil {
		return e.members(row.arrow.rewind())
	}

	e.input.reset(row.line)
	err := e.members(&e.input)
	if err != nil {
		return err
	}
	return e.input.checkEnd()
}
