package rows

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// maxEncodedRow leaves room for the escapes that a line of MaxLine bytes may need.
const maxEncodedRow = MaxLine + MaxLine/2

// Encoder checks rows against a table's columns, and writes each as a JSON line that the engine reads
// exactly: columns by position, every value as scalar.Format spells it. It is not safe for concurrent use.
type Encoder struct {
	// Constants has, by column id, the text of a value that every row lacks and is to have, or nil for NULL.
	Constants map[int64]*string

	columns    []*schema.Column
	partitions []partitioning.Key
	options    Options
	spelling   spelling
	// positions finds a column by its name, and fields does so for the fields of each struct.
	positions map[string]int
	fields    map[*schema.Column]map[string]int
	// labels has what stands before each column's value in a line.
	labels []string

	// dateOrders has the order of day and month that a JSON file's own dates show, for each column.
	dateOrders map[*schema.Column]string
	// observeDate is set while those are found out. Dates then go to it, and not into the row.
	observeDate func(*schema.Column, string)

	// What is known of the rows so far.
	tally Tally
	given []bool
	patch *patch

	// The row in progress: the JSON that it is read from, its line, and which columns it has had, with their values.
	input jsonSource
	row   []byte
	seen  []bool
	keys  []scalar.Key
}

// NewEncoder returns an encoder for a table.
func NewEncoder(definition *schema.Definition, options Options) *Encoder {
	columns := definition.Columns
	labels := make([]string, len(columns))
	for i := range labels {
		labels[i] = label(i)
	}

	return &Encoder{
		columns:    columns,
		partitions: partitioning.KeysOf(definition),
		options:    options,
		spelling:   newSpelling(options),
		positions:  positionsOf(columns),
		fields:     map[*schema.Column]map[string]int{},
		labels:     labels,
		given:      make([]bool, len(columns)),
		seen:       make([]bool, len(columns)),
		keys:       make([]scalar.Key, len(columns)),
	}
}

func label(position int) string { return `"` + strconv.Itoa(position) + `":` }

// Tally describes encoded rows.
type Tally struct {
	Rows    int64
	longest int
}

// Add counts a row.
func (t *Tally) Add(row []byte) {
	t.Rows++
	t.longest = max(t.longest, len(row))
}

// Tally covers every row written.
func (e *Encoder) Tally() Tally { return e.tally }

// Partition returns the value of one of the table's partition keys in the last row.
func (e *Encoder) Partition(key int) scalar.Key {
	p := e.partitions[key]
	return p.Of(e.keys[e.positions[p.Column.Name]])
}

// written is a value that has been added to the row.
type written struct {
	// key is nil for NULL, and for a nested value.
	key    scalar.Key
	isNull bool
}

func (e *Encoder) begin() {
	e.row = append(e.row[:0], '{')
	clear(e.seen)
	clear(e.keys)
	if e.patch != nil {
		e.patch.row = e.patch.row[:0]
	}
}

// comma writes one, unless an object or an array has just begun.
func (e *Encoder) comma() {
	if last := e.row[len(e.row)-1]; last != '{' && last != '[' {
		e.row = append(e.row, ',')
	}
}

// column adds one of the table's columns to the row, with the value that write adds.
func (e *Encoder) column(at int, write func(*schema.Column) (written, error)) error {
	c := e.columns[at]
	if e.seen[at] {
		return fmt.Errorf("column %s: the row has it twice", c.Name)
	}
	e.seen[at] = true

	e.comma()
	e.row = append(e.row, e.labels[at]...)
	value, err := write(c)
	if err != nil {
		return fmt.Errorf("column %s: %w", c.Name, err)
	}
	if value.isNull && c.NotNull {
		return fmt.Errorf("column %s: it is NOT NULL, but has no value here", c.Name)
	}

	e.keys[at] = value.key
	return nil
}

// cell writes a CSV field. That of a nested column holds JSON.
func (e *Encoder) cell(at int, text string, isNull bool, s spelling) error {
	return e.column(at, func(c *schema.Column) (written, error) {
		if isNull {
			return e.null(), nil
		}
		if !schema.IsNested(c) {
			return e.leaf(c, text, s)
		}

		if !jsontext.Value(text).IsValid() {
			return written{}, fmt.Errorf("%q is not JSON, which a field of type %s must be", names.Abbreviate(text), schema.TypeSQL(c))
		}
		e.input.reset([]byte(text))
		return e.value(c, &e.input)
	})
}

func (e *Encoder) null() written {
	e.row = append(e.row, "null"...)
	return written{isNull: true}
}

// constant writes a default or a key from a path, which rlfs has spelled itself. It is nil for NULL.
func (e *Encoder) constant(c *schema.Column, text *string) (written, error) {
	if text == nil {
		return e.null(), nil
	}
	return e.leaf(c, *text, spelling{zone: time.UTC})
}

func (e *Encoder) leaf(c *schema.Column, text string, s spelling) (written, error) {
	key, err := s.value(c, text)
	if err != nil {
		return written{}, err
	}
	if c.Kind != schema.Varchar {
		text = scalar.Format(c, key)
	}

	if isBare(c) {
		e.row = append(e.row, text...)
		return written{key: key}, nil
	}
	e.row, err = jsontext.AppendQuote(e.row, text)
	if err != nil {
		return written{}, err
	}
	return written{key: key}, nil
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
	return e.column(at, func(c *schema.Column) (written, error) { return e.constant(c, text) })
}

// end gives the columns that the row lacked their defaults, and completes its line.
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

// checkPartitions refuses a value that is too long for the name of a folder.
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
