package rows

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/schema"
)

// jsonFile is objects one after another, or in one array.
type jsonFile struct {
	file textFile
	*notices
}

// ErrLongLine is the error for a row past MaxLine.
var ErrLongLine = fault.Invalid.Errorf("it is over the limit of 16 MiB for one JSON line")

// rationed stops a decoder from buffering a value without end.
type rationed struct {
	io.Reader
	left int
}

func (r *rationed) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, ErrLongLine
	}
	n, err := r.Reader.Read(p[:min(len(p), readBuffer)])
	r.left -= n
	return n, err
}

// each calls visit with every row. Its errors, and visit's of kind fault.Invalid, name the line.
func (f jsonFile) each(visit func(row []byte) error) error {
	var offset, brokenAt int64
	err := f.file.read(func(text *bufio.Reader) error {
		input := &rationed{text, MaxLine}
		decoder := jsontext.NewDecoder(input, jsonOptions)
		for {
			input.left = MaxLine + readBuffer
			if kind := decoder.PeekKind(); kind == '[' && decoder.StackDepth() == 0 || kind == ']' {
				if _, err := decoder.ReadToken(); err == nil {
					continue
				}
			}
			offset = decoder.InputOffset()
			row, err := decoder.ReadValue()
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				brokenAt = syntax.ByteOffset
				return fault.Invalid.Errorf("%w", describeJSON(err))
			} else if err != nil {
				return ignoreEOF(err)
			}
			if offset = decoder.InputOffset() - int64(len(row)); len(row) > MaxLine {
				return ErrLongLine
			}
			if err := visit(row); err != nil {
				return err
			}
		}
	})
	if !fault.Invalid.Is(err) {
		return err
	}
	if errors.Is(err, ErrLongLine) {
		err = ErrLongLine
	}
	first := f.lineAt(offset)
	if last := f.lineAt(brokenAt); last > first {
		err = fmt.Errorf("%w, as line %d shows", err, last)
	}
	return fault.Invalid.Errorf("line %d, %w", first, err)
}

// lineAt returns the line of the first byte, from an offset on, that is not between rows.
func (f jsonFile) lineAt(offset int64) int {
	line := 1
	_ = f.file.read(func(text *bufio.Reader) error { // it has been read this far before
		for ; ; offset-- {
			b, err := text.ReadByte()
			if err != nil || offset <= 0 && !strings.ContainsRune(" \t\r\n,", rune(b)) {
				return err
			}
			line += count(b == '\n')
		}
	})
	return line
}

func (f jsonFile) Convert(encoder *Encoder, out io.Writer) error {
	return f.each(func(row []byte) error {
		encoded, err := encoder.Encode(row)
		if err == nil {
			_, err = out.Write(encoded)
		}
		return err
	})
}

func (f jsonFile) Columns() ([]*schema.Column, error) {
	var shapes Shapes
	if err := f.each(shapes.Add); err != nil {
		return nil, err
	}
	return shapes.Columns(), nil
}

// Shapes infers columns from JSON objects.
type Shapes struct {
	root    shape
	nodes   int
	decoder jsontext.Decoder
}

// shape is what has been seen at one place in the rows.
type shape struct {
	guess
	name            string
	objects, arrays bool
	fields          []*shape
	byName          map[string]*shape
	element         *shape
}

// Add takes one row.
func (s *Shapes) Add(row []byte) error {
	s.decoder.Reset(bytes.NewBuffer(row), jsonOptions)
	if kind := s.decoder.PeekKind(); kind != '{' && kind != 0 {
		return fault.Invalid.Errorf("expected an object, but found %s", kindNames[kind])
	}
	if err := s.add(&s.root); err != nil {
		return fault.Invalid.Errorf("%w", describeJSON(err))
	}
	return nil
}

func (s *Shapes) add(at *shape) error {
	token, err := s.decoder.ReadToken()
	if err != nil {
		return err
	}
	if s.decoder.StackDepth() > schema.MaxDepth+1 {
		return errors.New("it is nested deeper than the limit of 64")
	}
	switch token.Kind() {
	case '{':
		at.objects = true
		return s.addMembers(at)
	case '[':
		if at.arrays = true; at.element == nil {
			at.element = &shape{}
		}
		for err == nil && s.decoder.PeekKind() != ']' {
			err = s.add(at.element)
		}
		if err == nil {
			_, err = s.decoder.ReadToken()
		}
	case '"':
		at.addText(1, token.String(), token.String())
	case '0':
		at.addNumber(1, token.String())
	case 't', 'f':
		at.values, at.booleans = at.values+1, at.booleans+1
	default:
	}
	return err
}

func (s *Shapes) addMembers(at *shape) error {
	for {
		token, err := s.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		name := token.String()
		field := at.byName[names.Fold(name)]
		if field == nil {
			if s.nodes++; s.nodes > 2*schema.MaxColumns {
				return errors.New("the rows have more distinct keys than the limit of 10000 columns; create the table first, with a MAP or JSON column")
			}
			if field = (&shape{name: name}); at.byName == nil {
				at.byName = map[string]*shape{}
			}
			at.byName[names.Fold(name)], at.fields = field, append(at.fields, field)
		}
		if err := s.add(field); err != nil {
			return err
		}
	}
}

// Columns are those of the rows so far.
func (s *Shapes) Columns() []*schema.Column { return s.root.children() }

func (s *shape) children() (columns []*schema.Column) {
	for _, field := range s.fields {
		columns = append(columns, field.asColumn())
	}
	return columns
}

func (s *shape) asColumn() (c *schema.Column) {
	switch sorts := count(s.objects) + count(s.arrays) + count(s.values > 0); {
	case sorts > 1, s.objects && (len(s.fields) == 0 || s.byName[""] != nil):
		c = &schema.Column{Kind: schema.JSON}
	case s.objects:
		c = &schema.Column{Kind: schema.Struct, Children: s.children()}
	case s.arrays:
		c = schema.ListOf(s.element.asColumn())
	default:
		c = s.column()
	}
	c.Name = s.name
	return c
}
