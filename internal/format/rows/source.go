package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A source is a value for an Encoder to read, once and in order: a piece of JSON, or a value in an Arrow batch.
// Both are seen in JSON's terms, so that one set of rules checks them.
type source interface {
	// kind is zero if the value is broken. Reading it then says how.
	kind() jsontext.Kind
	// text reads a string, a number, a boolean or null.
	text() (string, error)
	// json reads a value of any kind, as JSON.
	json() (string, error)

	// enter begins to read an object or an array.
	enter() error
	// nextMember returns a nil value at the end of an object. The name lasts only until the value is read.
	nextMember() (name []byte, value source, err error)
	// nextElement returns nil at the end of an array.
	nextElement() (source, error)
}

// The kinds of value.
const (
	brokenKind jsontext.Kind = 0
	nullKind   jsontext.Kind = 'n'
	trueKind   jsontext.Kind = 't'
	falseKind  jsontext.Kind = 'f'
	numberKind jsontext.Kind = '0'
	stringKind jsontext.Kind = '"'
	objectKind jsontext.Kind = '{'
	arrayKind  jsontext.Kind = '['
)

var kindNames = map[jsontext.Kind]string{
	nullKind: "null", trueKind: "true", falseKind: "false", numberKind: "a number", stringKind: "text",
	objectKind: "an object", arrayKind: "an array",
}

// jsonOptions leave duplicate names to the Encoder, for which names that differ in case are duplicates too.
var jsonOptions = jsontext.AllowDuplicateNames(true)

// jsonSource is whichever value comes next in a JSON text.
type jsonSource struct {
	decoder jsontext.Decoder
	// input is a bytes.Buffer since the decoder reads one of those in place.
	input bytes.Buffer
}

func (s *jsonSource) reset(text []byte) {
	s.input = *bytes.NewBuffer(text)
	s.decoder.Reset(&s.input, jsonOptions)
}

func (s *jsonSource) kind() jsontext.Kind { return s.decoder.PeekKind() }

func (s *jsonSource) text() (string, error) {
	token, err := s.decoder.ReadToken()
	if err != nil {
		return "", err
	}
	return token.String(), nil
}

func (s *jsonSource) json() (string, error) {
	value, err := s.decoder.ReadValue()
	if err != nil {
		return "", err
	}
	return string(value), nil
}

func (s *jsonSource) enter() error { return s.skipToken() }

func (s *jsonSource) skipToken() error {
	_, err := s.decoder.ReadToken()
	return err
}

func (s *jsonSource) nextMember() (name []byte, value source, err error) {
	if s.kind() != stringKind {
		return nil, nil, s.skipToken() // the decoder refuses anything here but the closing brace
	}

	quoted, err := s.decoder.ReadValue()
	if err != nil {
		return nil, nil, err
	}
	if bytes.IndexByte(quoted, '\\') < 0 { // the usual name needs no copy
		return quoted[1 : len(quoted)-1], s, nil
	}

	name, err = jsontext.AppendUnquote(nil, quoted)
	if err != nil {
		return nil, nil, err
	}
	return name, s, nil
}

func (s *jsonSource) nextElement() (source, error) {
	if s.kind() == ']' {
		return nil, s.skipToken()
	}
	return s, nil
}

// checkEnd refuses whatever follows the value that has been read.
func (s *jsonSource) checkEnd() error {
	err := s.skipToken()
	if err != io.EOF { //nolint:errorlint // only the plain end of the text
		return errors.New("there is more after the JSON object")
	}
	return nil
}

// describeJSON puts the decoder's errors in the user's terms, and leaves others as they are.
func describeJSON(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if !isSyntax && errors.Is(err, io.EOF) {
		return errors.New("it is not valid JSON: it ends early")
	}
	if !isSyntax {
		return err
	}

	cause := syntax.Err.Error()
	if strings.Contains(cause, "'N' at start") || strings.Contains(cause, "character 'I'") { // as Python writes them
		return fmt.Errorf(`it is not valid JSON, which has no bare NaN or Infinity; write "NaN", in quotes, or null (%w)`, syntax.Err)
	}
	return fmt.Errorf("it is not valid JSON: %w", syntax.Err)
}
