package rows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

var (
	utc = time.UTC
	// Duplicate names are looked for here, where names that differ in case are duplicates too.
	jsonOptions = jsontext.AllowDuplicateNames(true)
)

func (e *Encoder) read(text []byte) {
	e.input = *bytes.NewBuffer(text)
	e.decoder.Reset(&e.input, jsonOptions)
}

// Encode checks one JSON object and returns its line, which is valid until the next call.
func (e *Encoder) Encode(object []byte) ([]byte, error) {
	e.begin()
	e.read(object)
	err := e.members(func(name []byte) error {
		at, ok := position(e.positions, name)
		if !ok {
			return e.extra(string(name), e.columns)
		}
		return e.column(at, e.value)
	})
	if err == nil {
		if _, end := e.decoder.ReadToken(); end != io.EOF { //nolint:errorlint // only the plain end of the text
			err = errors.New("there is more after the JSON object")
		}
	}
	if err == nil {
		err = e.end()
	}
	if err != nil {
		return nil, fault.Invalid.Errorf("%w", describeJSON(err))
	}
	return e.row, nil
}

func (e *Encoder) extra(name string, columns []*schema.Column) error {
	if e.options.IsStream {
		return extraColumn(name, columns, "add it with rlfs alter add-column")
	}
	return ExtraColumn(name, columns)
}

func describeJSON(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if cause := syntax.Err.Error(); strings.Contains(cause, "'N' at start") || strings.Contains(cause, "character 'I'") {
			return fmt.Errorf(`it is not valid JSON, which has no bare NaN or Infinity; write "NaN", in quotes, or null (%w)`, syntax.Err)
		}
		return fmt.Errorf("it is not valid JSON: %w", syntax.Err)
	}
	if errors.Is(err, io.EOF) {
		return errors.New("it is not valid JSON: it ends early")
	}
	return err
}

var kindNames = map[jsontext.Kind]string{'{': "an object", '[': "an array", '"': "text", '0': "a number", 't': "true", 'f': "false", 'n': "null"}

func (e *Encoder) open(kind jsontext.Kind) error {
	token, err := e.decoder.ReadToken()
	if err == nil && token.Kind() != kind {
		return fmt.Errorf("expected %s, but found %s", kindNames[kind], kindNames[token.Kind()])
	}
	return err
}

// members calls visit with each name of the next object. It must read the value, which ends the life of the name.
func (e *Encoder) members(visit func(name []byte) error) error {
	err := e.open('{')
	for err == nil {
		var name []byte
		if e.decoder.PeekKind() != '"' {
			_, err = e.decoder.ReadToken()
			break
		} else if name, err = e.name(); err == nil {
			err = visit(name)
		}
	}
	return err
}

// name reads a member's name, without a copy unless it has escapes.
func (e *Encoder) name() ([]byte, error) {
	quoted, err := e.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], nil
	}
	return jsontext.AppendUnquote(nil, quoted)
}

// value reads the next value as a column's, and reports whether it is NULL.
func (e *Encoder) value(c *schema.Column) (key scalar.Key, isNull bool, err error) {
	kind := e.decoder.PeekKind()
	switch {
	case kind == 'n' || kind == 0:
		e.row = append(e.row, "null"...)
		return nil, true, e.decoder.SkipValue()
	case c.Kind == schema.JSON:
		return e.raw(c)
	case kind != '{' && kind != '[':
		return e.scalar(c)
	case c.Kind == schema.List:
		return nil, false, e.list(c.Children[0])
	case c.Kind == schema.Struct:
		return nil, false, e.structure(c)
	case c.Kind == schema.Map:
		return nil, false, e.entries(c)
	}
	return nil, false, fmt.Errorf("%s does not fit %s", kindNames[kind], schema.TypeSQL(c))
}

func (e *Encoder) raw(c *schema.Column) (key scalar.Key, isNull bool, err error) {
	raw, err := e.decoder.ReadValue()
	if err != nil {
		return nil, false, err
	}
	key, err = e.leaf(c, string(raw), e.spelling)
	return key, false, err
}

// scalar reads a number, a boolean or a string. A string is read as a CSV field would be.
func (e *Encoder) scalar(c *schema.Column) (key scalar.Key, isNull bool, err error) {
	token, err := e.decoder.ReadToken()
	if err != nil {
		return nil, false, err
	}
	kind, text := token.Kind(), token.String()

	switch {
	case e.options.meansNull(text, c):
		return e.constant(c, nil)
	case schema.IsNested(c):
		return nil, false, fmt.Errorf("%s does not fit %s", kindNames[kind], schema.TypeSQL(c))
	case kind != '"':
		key, err = e.leaf(c, text, e.spelling)
		return key, false, err
	case e.observeDate != nil && holdsDates(c):
		e.observeDate(c, strings.TrimSpace(text))
		return nil, false, nil
	}

	s := e.spelling
	s.decimal = e.options.decimal()
	s.dateOrder = cmp.Or(s.dateOrder, e.dateOrders[c])
	key, err = e.leaf(c, text, s)
	if err != nil && s.decimal == 0 && schema.IsNumber(c) && !isNumeral(text) {
		err = fmt.Errorf("%w; see ‹decimal› and ‹null›", err)
	}
	return key, false, err
}

func isNumeral(text string) bool {
	_, ok := plainNumber(strings.TrimSpace(text), 0)
	return ok
}

func (e *Encoder) list(element *schema.Column) error {
	err := e.open('[')
	for e.row = append(e.row, '['); err == nil && e.decoder.PeekKind() != ']'; {
		e.comma()
		_, _, err = e.value(element)
	}
	if e.row = append(e.row, ']'); err == nil {
		_, err = e.decoder.ReadToken()
	}
	return err
}

func (e *Encoder) structure(c *schema.Column) error {
	if e.fields[c] == nil {
		e.fields[c] = positionsOf(c.Children)
	}
	seen := make([]bool, len(c.Children))
	field := func(at int) {
		e.comma()
		e.row, _ = jsontext.AppendQuote(e.row, c.Children[at].Name) // a column's name is UTF-8
		e.row, seen[at] = append(e.row, ':'), true
	}
	e.row = append(e.row, '{')
	err := e.members(func(name []byte) error {
		at, ok := position(e.fields[c], name)
		if !ok {
			return e.extra(string(name), c.Children)
		}
		if seen[at] {
			return fmt.Errorf("field %s: the object has it twice", c.Children[at].Name)
		}
		field(at)
		e.noteGiven(c.Children[at])
		if _, _, err := e.value(c.Children[at]); err != nil {
			return fmt.Errorf("field %s: %w", c.Children[at].Name, err)
		}
		return nil
	})
	for at, child := range c.Children {
		if err == nil && !seen[at] && child.Default != nil {
			field(at)
			_, _, err = e.constant(child, child.Default)
		}
	}
	e.row = append(e.row, '}')
	return err
}

func (e *Encoder) entries(c *schema.Column) error {
	seen := map[string]bool{}
	e.row = append(e.row, '{')
	err := e.members(func(name []byte) error {
		key, err := e.spelling.value(c.Children[0], string(name))
		if err != nil {
			return err
		}
		if seen[string(key)] {
			return fmt.Errorf("the map has the key %q twice", names.Abbreviate(string(name)))
		}
		e.comma()
		e.row, _ = jsontext.AppendQuote(e.row, scalar.Format(c.Children[0], key)) // Format gives UTF-8
		e.row, seen[string(key)] = append(e.row, ':'), true
		_, _, err = e.value(c.Children[1])
		return err
	})
	e.row = append(e.row, '}')
	return err
}
