package arrowfile

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

const noFieldID = -1

// place is where a column stands in the schema. Parquet stores only the leaves, and with each value two
// levels: how many of the parts around it are there, and in which of the lists around it a new entry begins.
type place struct {
	path []string
	// defined is the first level, for a value here that is not NULL. lists counts those around it.
	defined, lists int16
	// isKey is set for a map's key, which alone cannot be NULL.
	isKey bool
	held  *tally
}

func (p place) field(name string) place {
	return place{path: append(slices.Clip(p.path), name), defined: p.defined + 1, lists: p.lists, held: p.held}
}

// entry is the place of what a list or a map repeats.
func (p place) entry() place {
	return place{path: p.path, defined: p.defined + 1, lists: p.lists + 1, held: p.held}
}

func (p place) key() place {
	key := p.field("key")
	key.defined = p.defined
	key.isKey = true
	return key
}

func (p place) name() string { return p.path[len(p.path)-1] }

func (p place) repetition() parquet.Repetition {
	if p.isKey {
		return parquet.Repetitions.Required
	}
	return parquet.Repetitions.Optional
}

func (p place) refuse(cause error) error {
	return fault.Invalid.Errorf("column %s: %w", names.Join(p.path...), cause)
}

// adder takes one value of an array, with the second of its levels.
type adder func(values arrow.Array, i int, repeated int16) error

// column takes values apart into their leaves.
type column struct {
	place
	node   schema.Node
	leaves []*leaf
	// addPresent is for a value that is not NULL, in an array that holds it plainly.
	addPresent adder
}

func newColumn(at place, kind arrow.DataType) (*column, error) {
	switch kind := kind.(type) {
	case *arrow.DictionaryType:
		return newColumn(at, kind.ValueType)
	case *arrow.RunEndEncodedType:
		return newColumn(at, kind.Encoded())
	case *arrow.StructType:
		return newStruct(at, kind)
	case *arrow.MapType:
		return newMap(at, kind)
	case arrow.ListLikeType:
		return newList(at, kind)
	}
	return newLeafColumn(at, kind)
}

func (c *column) add(values arrow.Array, i int, repeated int16) error {
	values, i, isNull := lookUp(values, i)
	if !isNull {
		return c.addPresent(values, i, repeated)
	}

	if c.isKey {
		return c.refuse(errors.New("a map's key is NULL"))
	}
	c.addAbsent(c.defined-1, repeated)
	return nil
}

// addAbsent notes a NULL or an empty list in each leaf.
func (c *column) addAbsent(defined, repeated int16) {
	for _, leaf := range c.leaves {
		leaf.addLevels(defined, repeated)
	}
}

// lookUp follows a value to the array that holds it plainly.
func lookUp(values arrow.Array, i int) (plain arrow.Array, at int, isNull bool) {
	switch a := values.(type) {
	case *array.Null:
		return nil, 0, true
	case *array.RunEndEncoded:
		return lookUp(a.Values(), a.GetPhysicalIndex(i))
	case *array.Dictionary:
		if a.IsValid(i) {
			return lookUp(a.Dictionary(), a.GetValueIndex(i))
		}
	}
	return values, i, values.IsNull(i)
}
