package rows

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Encoder checks rows against a table's columns, and writes each as a JSON line that the engine reads
// exactly: columns by position, every value in schema.Format's spelling. It is not safe for concurrent use.
type Encoder struct {
	columns    []*schema.Column
	partitions []partitioning.Key
	options    Options
	spelling   spelling
	// dateOrders has what a JSON file's own dates show. While that is found out, they go to observeDate, and not into the row.
	dateOrders  map[*schema.Column]string
	observeDate func(*schema.Column, string)
	// Constants has, by column id, the text of a value that every row lacks and is to have, or nil for NULL.
	Constants map[int64]*string

	positions map[string]int
	labels    []string
	fields    map[*schema.Column]map[string]int
	decoder   jsontext.Decoder
	input     bytes.Buffer

	tally Tally
	given []bool
	patch *patch

	row  []byte
	seen []bool
	keys []scalar.Key
}

// NewEncoder returns an encoder for a table.
func NewEncoder(definition *schema.Definition, options Options) *Encoder {
	e := &Encoder{
		columns: definition.Columns, partitions: partitioning.KeysOf(definition), options: options, spelling: newSpelling(options),
		positions: positionsOf(definition.Columns), fields: map[*schema.Column]map[string]int{}, given: make([]bool, len(definition.Columns)),
		seen: make([]bool, len(definition.Columns)), keys: make([]scalar.Key, len(definition.Columns)),
	}
	for i := range e.columns {
		e.labels = append(e.labels, `"`+strconv.Itoa(i)+`":`)
	}
	return e
}

// SelectSQL is a query for the rows that an Encoder for these columns wrote to a file.
func SelectSQL(columns []*schema.Column, path string, tally Tally) string {
	values, source := ReadSQL(columns, path, tally)
	for i, c := range columns {
		values[i] += " AS " + names.Identifier(c.Name)
	}
	return "SELECT " + strings.Join(values, ", ") + " FROM " + source
}

// ReadSQL is SelectSQL in parts. The longest row sets the size of DuckDB's buffers.
func ReadSQL(columns []*schema.Column, path string, tally Tally) (values []string, source string) {
	types := make([]string, len(columns))
	for i, c := range columns {
		types[i] = fmt.Sprintf("'%d': %s", i, names.Literal(readType(c)))
		values = append(values, fmt.Sprintf(`CAST("%d" AS %s)`, i, schema.EngineSQL(c)))
	}
	return values, fmt.Sprintf("read_json(%s, format = 'newline_delimited', records = true, hive_partitioning = false, columns = {%s}, maximum_object_size = %d)",
		names.Literal(names.Glob(path)), strings.Join(types, ", "), tally.longest+1<<20)
}

// maxEncodedRow leaves room for a line whose every byte needs an escape.
const maxEncodedRow = MaxLine + MaxLine/2

// readType is the type in which a column leaves the JSON reader: text, which the cast then reads as
// it reads a constant, for all but booleans and integers.
func readType(c *schema.Column) string {
	parts := make([]string, len(c.Children))
	for i, child := range c.Children {
		if parts[i] = readType(child); c.Kind == schema.Struct {
			parts[i] = names.Identifier(child.Name) + " " + parts[i]
		}
	}
	switch {
	case c.Kind == schema.List:
		return parts[0] + "[]"
	case c.Kind == schema.Map:
		return "MAP(VARCHAR, " + parts[1] + ")"
	case c.Kind == schema.Struct:
		return "STRUCT(" + strings.Join(parts, ", ") + ")"
	case isBare(c):
		return schema.TypeSQL(c)
	}
	return "VARCHAR"
}

func isBare(c *schema.Column) bool {
	return c.Kind == schema.Boolean || schema.FamilyOf(c) == schema.Integers
}

// Tally describes encoded rows.
type Tally struct {
	Rows    int64
	longest int
}

// Add counts a row.
func (t *Tally) Add(row []byte) { t.Rows, t.longest = t.Rows+1, max(t.longest, len(row)) }

// Tally covers every row written.
func (e *Encoder) Tally() Tally { return e.tally }

// Partition returns the value of one of the table's partition keys in the last row.
func (e *Encoder) Partition(key int) scalar.Key {
	p := e.partitions[key]
	return p.Of(e.keys[e.positions[p.Column.Name]])
}

func (e *Encoder) begin() {
	e.row = append(e.row[:0], '{')
	clear(e.seen)
	clear(e.keys)
	if e.patch != nil {
		e.patch.row = e.patch.row[:0]
	}
}

func (e *Encoder) comma() {
	if last := e.row[len(e.row)-1]; last != '{' && last != '[' {
		e.row = append(e.row, ',')
	}
}

// column writes one column's value with write, which reports whether it was NULL.
func (e *Encoder) column(at int, write func(*schema.Column) (scalar.Key, bool, error)) (err error) {
	c := e.columns[at]
	if e.seen[at] {
		return fmt.Errorf("column %s: the row has it twice", c.Name)
	}
	e.comma()
	e.seen[at], e.row = true, append(e.row, e.labels[at]...)
	var isNull bool
	if e.keys[at], isNull, err = write(c); err == nil && isNull && c.NotNull {
		err = errors.New("it is NOT NULL, but has no value here")
	}
	if err != nil {
		return fmt.Errorf("column %s: %w", c.Name, err)
	}
	return nil
}

// cell writes a CSV field. That of a nested column holds JSON.
func (e *Encoder) cell(at int, text string, isNull bool, s spelling) error {
	return e.column(at, func(c *schema.Column) (scalar.Key, bool, error) {
		if isNull {
			return e.constant(c, nil)
		}
		if !schema.IsNested(c) {
			key, err := e.leaf(c, text, s)
			return key, false, err
		}
		if !jsontext.Value(text).IsValid() {
			return nil, false, fmt.Errorf("%q is not JSON, which a field of type %s must be", names.Abbreviate(text), schema.TypeSQL(c))
		}
		e.read([]byte(text))
		return e.value(c)
	})
}

func (e *Encoder) constant(c *schema.Column, text *string) (scalar.Key, bool, error) {
	if text == nil {
		e.row = append(e.row, "null"...)
		return nil, true, nil
	}
	key, err := e.leaf(c, *text, spelling{zone: utc})
	return key, false, err
}

func (e *Encoder) leaf(c *schema.Column, text string, s spelling) (scalar.Key, error) {
	key, err := s.value(c, text)
	if err != nil {
		return nil, err
	}
	if c.Kind != schema.Varchar {
		text = scalar.Format(c, key)
	}
	if isBare(c) {
		e.row = append(e.row, text...)
		return key, nil
	}
	e.row, err = jsontext.AppendQuote(e.row, text)
	return key, err
}

// fill writes a column that the row lacks.
func (e *Encoder) fill(at int) error {
	c := e.columns[at]
	text, isConstant := e.Constants[c.Id]
	if isConstant {
		e.noteGiven(c)
	} else {
		text = c.Default
	}

	mayBeStored := e.patch != nil && !isConstant && text == nil
	if mayBeStored {
		return nil // the engine reads what a line lacks as NULL
	}
	return e.column(at, func(c *schema.Column) (scalar.Key, bool, error) { return e.constant(c, text) })
}

// end gives the columns that the row lacked their defaults.
func (e *Encoder) end() error {
	for at, seen := range e.seen {
		if seen {
			e.given[at] = true
			e.noteGiven(e.columns[at])
			continue
		}
		err := e.fill(at)
		if err != nil {
			return err
		}
	}
	err := e.checkPartitions()
	if err != nil {
		return err
	}

	if e.patch != nil {
		e.writeGiven()
	}
	e.row = append(e.row, '}', '\n')
	if len(e.row) > maxEncodedRow {
		return errors.New("the row is over the limit of 16 MiB once its text is escaped")
	}
	e.tally.Add(e.row)
	return nil
}

func (e *Encoder) checkPartitions() error {
	const surelyShort = 40
	for i, p := range e.partitions {
		key := e.keys[e.positions[p.Column.Name]]
		if len(key)+len(p.Folder) <= surelyShort {
			continue
		}
		err := p.CheckValue(e.Partition(i))
		if err != nil {
			return fmt.Errorf("column %s: %w", p.Column.Name, err)
		}
	}
	return nil
}
