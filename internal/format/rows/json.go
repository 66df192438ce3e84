package rows

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// jsonFile is objects one after another, or in one array.
type jsonFile struct {
	file    *textFile
	options Options
	// columns are the table's, if it exists.
	columns []*schema.Column
	*notices
}

func openJSON(file *textFile, options Options, columns []*schema.Column) jsonFile {
	told := file.encodingNotices()
	if option := options.csvOnly(); option != "" {
		told.add("it is JSON, on which %s has no effect", option)
	}
	return jsonFile{file: file, options: options, columns: columns, notices: &told}
}

func (f jsonFile) Reopen(columns []*schema.Column) (File, error) {
	return openJSON(f.file, f.options, columns), nil
}

// ErrLongLine is the error for a row past MaxLine.
var ErrLongLine = fault.Invalid.Errorf("it is over the limit of 16 MiB for one JSON line")

func (f jsonFile) Columns() ([]*schema.Column, error) {
	found := shapes{options: f.options}
	err := f.each(found.addRow)
	if err != nil {
		return nil, err
	}
	return found.columns(f.columns, f.notices), nil
}

func (f jsonFile) Convert(encoder *Encoder, out io.Writer) error {
	knowsDateOrders := false
	return f.each(func(_ int, row []byte) error {
		encoded, err := encoder.Encode(row)
		if errors.Is(err, errDateOrder) && !knowsDateOrders { // few files need it, and it costs a second reading
			knowsDateOrders = true
			encoder.dateOrders, err = f.findDateOrders(encoder.columns)
			if err != nil {
				return located{error: err}
			}
			encoded, err = encoder.Encode(row)
		}
		if err != nil {
			return err
		}

		_, err = out.Write(encoded)
		return err
	})
}

// findDateOrders reads the whole file for the order of day and month in each column, as in a CSV file.
func (f jsonFile) findDateOrders(columns []*schema.Column) (map[*schema.Column]string, error) {
	signs := map[*schema.Column]*dateSigns{}
	for _, leaf := range schema.Leaves(columns...) {
		signs[leaf.Column()] = &dateSigns{}
	}

	var wholeFile dateSigns
	watcher := NewEncoder(&schema.Definition{Columns: columns}, f.options)
	err := f.each(func(line int, row []byte) error {
		watcher.observeDate = func(c *schema.Column, text string) {
			signs[c].observe(line, text)
			wholeFile.merge(*signs[c])
		}
		_, _ = watcher.Encode(row) // the conversion reports a bad row when it comes to it
		return nil
	})
	if err != nil {
		return nil, err
	}

	orders := map[*schema.Column]string{}
	for _, leaf := range schema.Leaves(columns...) {
		orders[leaf.Column()], err = signs[leaf.Column()].order(leaf.String(), wholeFile)
		if err != nil {
			return nil, err
		}
	}
	return orders, nil
}

// located is an error that names its own lines.
type located struct{ error }

func (e located) Unwrap() error { return e.error }

// each calls visit with every row. Its errors, and visit's of kind fault.Invalid, name the line.
func (f jsonFile) each(visit func(line int, row []byte) error) error {
	return f.file.read(func(text *bufio.Reader) error {
		input := &jsonInput{Reader: text}
		decoder := jsontext.NewDecoder(input, jsonOptions)
		for {
			input.ration = MaxLine + readBuffer
			line, row, err := nextRow(decoder, input)
			if err != nil {
				return atLine(line, ignoreEOF(err))
			}

			err = visit(line, row)
			if err != nil {
				return atLine(line, err)
			}
		}
	})
}

// atLine adds the line to an error that is the input's fault, unless it has its own.
func atLine(line int, err error) error {
	_, isLocated := errors.AsType[located](err)
	if isLocated || !fault.Invalid.Is(err) {
		return err
	}
	return fault.Invalid.Errorf("line %d, %w", line, err)
}

// nextRow returns the next row with the line that it starts on, which it also gives for a broken one.
func nextRow(decoder *jsontext.Decoder, input *jsonInput) (line int, row []byte, err error) {
	skipBrackets(decoder)
	row, err = decoder.ReadValue()
	if err != nil {
		line = brokenRowLine(decoder, input)
		return line, nil, describeBrokenRow(err, line, input)
	}

	line = input.lineAt(decoder.InputOffset() - int64(len(row)))
	if len(row) > MaxLine {
		return line, nil, ErrLongLine
	}
	return line, row, nil
}

// brokenRowLine is where the row starts that the decoder could not read. The decoder stands at the end of the row before.
func brokenRowLine(decoder *jsontext.Decoder, input *jsonInput) int {
	unread := decoder.UnreadBuffer()
	gap := len(unread) - len(bytes.TrimLeft(unread, " \t\r\n,"))
	return input.lineAt(decoder.InputOffset() + int64(gap))
}

func describeBrokenRow(err error, firstLine int, input *jsonInput) error {
	if errors.Is(err, ErrLongLine) {
		return ErrLongLine
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if !isSyntax {
		return err
	}

	if badLine := input.lineAt(syntax.ByteOffset); badLine > firstLine {
		return fault.Invalid.Errorf("%w, as line %d shows", describeJSON(err), badLine)
	}
	return fault.Invalid.Errorf("%w", describeJSON(err))
}

// skipBrackets passes over those of an array that holds the rows. ReadValue reports one that is out of place.
func skipBrackets(decoder *jsontext.Decoder) {
	for {
		kind := decoder.PeekKind()
		opensRows := kind == arrayKind && decoder.StackDepth() == 0
		if !opensRows && kind != ']' {
			return
		}
		_, err := decoder.ReadToken()
		if err != nil {
			return
		}
	}
}

// jsonInput stops a decoder from buffering a value without end, and knows the lines of what it has buffered.
type jsonInput struct {
	io.Reader
	// ration is how many more bytes the current row may read.
	ration int
	offset int64
	// passed counts the line endings before the last offset that was asked for, and ahead has the offsets of the rest.
	passed int
	ahead  []int64
}

func (in *jsonInput) Read(p []byte) (int, error) {
	if in.ration <= 0 {
		return 0, ErrLongLine
	}

	n, err := in.Reader.Read(p[:min(len(p), readBuffer)])
	for line := range bytes.Lines(p[:n]) {
		in.offset += int64(len(line))
		if line[len(line)-1] == '\n' {
			in.ahead = append(in.ahead, in.offset-1)
		}
	}
	in.ration -= n
	return n, err
}

// lineAt returns the line of a byte. The offsets that it is asked for must not go back.
func (in *jsonInput) lineAt(offset int64) int {
	for len(in.ahead) > 0 && in.ahead[0] < offset {
		in.ahead = in.ahead[1:]
		in.passed++
	}
	return in.passed + 1
}
