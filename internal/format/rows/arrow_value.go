package rows

import (
	"errors"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/format/meaning"
)

// arrowRow is the current row of an Arrow stream.
type arrowRow struct {
	// columns is the row as a struct.
	columns arrowValue
	// size is a low estimate of how long the values read so far would be as JSON. It holds the row to
	// MaxLine, since a few bytes of Arrow can stand for a list of a billion NULLs.
	size int
	// buffer is reused by text.
	buffer []byte
}

func newArrowRow(fields []arrowField) *arrowRow {
	row := &arrowRow{}
	row.columns = newArrowValue(&arrowField{children: fields}, row)
	row.columns.valueKind = objectKind
	return row
}

func (r *arrowRow) moveTo(batch arrow.RecordBatch, index int) {
	r.columns.parts = batch.Columns()
	r.columns.index = index
}

// rewind returns the row as an object of which nothing has been read.
func (r *arrowRow) rewind() *arrowValue {
	r.size = 0
	r.columns.next = 0
	r.columns.end = len(r.columns.parts)
	return &r.columns
}

// arrowValue is the source for one field of a stream. It is moved from value to value, so that reading allocates little.
type arrowValue struct {
	field    *arrowField
	row      *arrowRow
	children []arrowValue

	valueKind jsontext.Kind
	// spelt is the text of a value that is not nested.
	spelt string
	// isDocument is set if that text is JSON, which document then reads.
	isDocument bool
	document   jsonSource

	// parts has the array of each child, for a nested value.
	parts []arrow.Array
	isMap bool
	// index is where in those a struct's fields are.
	index int
	// What is left to read, from next up to end: a struct's fields, or the indexes of a list's or a map's entries.
	next, end int
}

func newArrowValue(field *arrowField, row *arrowRow) arrowValue {
	children := make([]arrowValue, len(field.children))
	for i := range children {
		children[i] = newArrowValue(&field.children[i], row)
	}
	return arrowValue{field: field, row: row, children: children}
}

// refusal is an error that names its column already.
type refusal struct{ error }

// seek moves to a value in an array.
func (v *arrowValue) seek(values arrow.Array, i int) error {
	if v.row.size > MaxLine {
		return ErrLongLine
	}

	v.spelt = ""
	v.isDocument = false
	err := v.decode(values, i)
	if err != nil {
		return err
	}

	v.row.size += len(",") + len(v.spelt)
	return nil
}

func (v *arrowValue) decode(values arrow.Array, i int) error {
	if values.DataType().ID() == arrow.NULL || values.IsNull(i) {
		v.valueKind = nullKind
		v.spelt = "null"
		return nil
	}

	switch a := values.(type) {
	case *array.Dictionary:
		return v.decode(a.Dictionary(), a.GetValueIndex(i))
	case *array.RunEndEncoded:
		return v.decode(a.Values(), a.GetPhysicalIndex(i))
	}
	if v.field.refusal != nil {
		return refusal{error: v.field.refusal}
	}

	switch a := values.(type) {
	case *array.Struct:
		v.setStruct(a, i)
		return nil
	case *array.Map:
		v.isMap = true
		v.setEntries(objectKind, a, i, a.Keys(), a.Items())
		return nil
	case array.ListLike:
		v.setEntries(arrayKind, a, i, a.ListValues())
		return nil
	case interface{ Value(int) string }:
		return v.setString(a.Value(i))
	}

	var err error
	v.valueKind, v.spelt, err = v.field.spell(values, i)
	return err
}

func (v *arrowValue) setStruct(values *array.Struct, i int) {
	v.valueKind = objectKind
	v.parts = v.parts[:0]
	for at := range v.children {
		v.parts = append(v.parts, values.Field(at))
	}

	v.index = i
	v.next = 0
	v.end = len(v.parts)
}

func (v *arrowValue) setEntries(kind jsontext.Kind, values array.ListLike, i int, parts ...arrow.Array) {
	v.valueKind = kind
	v.parts = append(v.parts[:0], parts...)

	start, end := values.ValueOffsets(i)
	v.next = int(start)
	v.end = int(end)
}

func (v *arrowValue) setString(text string) error {
	v.valueKind = stringKind
	v.spelt = text
	v.isDocument = v.field.extension == meaning.ArrowJSON

	if v.isDocument && !jsontext.Value(text).IsValid(jsonOptions) {
		return errors.New("it is an arrow.json, but not valid JSON")
	}
	if !utf8.ValidString(text) {
		_, err := jsontext.AppendQuote(nil, text) // for the error that a line of JSON would get
		return err
	}
	return nil
}

// source is what reads the current value.
func (v *arrowValue) source() source {
	if !v.isDocument {
		return v
	}
	v.document.reset([]byte(v.spelt))
	return &v.document
}

func (v *arrowValue) kind() jsontext.Kind { return v.valueKind }

func (v *arrowValue) text() (string, error) { return v.spelt, nil }

func (v *arrowValue) json() (string, error) {
	text, err := v.appendJSON(nil)
	if err != nil {
		return "", err
	}
	return string(text), nil
}

func (v *arrowValue) enter() error { return nil }

func (v *arrowValue) isDone() bool { return v.next >= v.end }

// advance moves the child that holds the next field, element or entry's value to it, and returns that child.
func (v *arrowValue) advance() (*arrowValue, error) {
	var part, index int
	switch {
	case v.isMap:
		part = 1
		index = v.next
	case v.valueKind == arrayKind:
		index = v.next
	default:
		part = v.next
		index = v.index
	}
	v.next++

	child := &v.children[part]
	err := child.seek(v.parts[part], index)
	if err != nil {
		return nil, err
	}
	return child, nil
}

// nextName returns the name of the member that advance will move to. A map's key that is not text is named by its JSON.
func (v *arrowValue) nextName() ([]byte, error) {
	if !v.isMap {
		name := v.children[v.next].field.name
		v.row.size += len(name)
		return name, nil
	}

	err := v.children[0].seek(v.parts[0], v.next)
	if err != nil {
		return nil, err
	}

	key := v.children[0].source()
	read := key.json
	if key.kind() == stringKind {
		read = key.text
	}
	name, err := read()
	if err != nil {
		return nil, err
	}
	return []byte(name), nil
}

func (v *arrowValue) nextMember() (name []byte, value source, err error) {
	if v.isDone() {
		return nil, nil, nil
	}

	name, err = v.nextName()
	if err != nil {
		return nil, nil, err
	}
	member, err := v.advance()
	if err != nil {
		return nil, nil, err
	}
	return name, member.source(), nil
}

func (v *arrowValue) nextElement() (source, error) {
	if v.isDone() {
		return nil, nil
	}

	element, err := v.advance()
	if err != nil {
		return nil, err
	}
	return element.source(), nil
}
