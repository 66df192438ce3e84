package rows

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rlfs/rlfs/internal/format/arrowmeta"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/meaning"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// arrowField is a field of a stream, with what its values are to become.
type arrowField struct {
	// name is UTF-8, with U+FFFD for any bad bytes.
	name []byte
	// column is the table's, or nil if it has none.
	column *schema.Column
	// extension names its extension type, unless the column wants the values as they are stored.
	extension string
	// refusal, if set, is the error for any value but NULL.
	refusal error
	// children are a struct's fields, a list's element, or a map's key and value.
	children []arrowField
}

var arrowUnits = map[arrow.TimeUnit]schema.Unit{
	arrow.Second:      schema.Seconds,
	arrow.Millisecond: schema.Milliseconds,
	arrow.Microsecond: schema.Microseconds,
	arrow.Nanosecond:  schema.Nanoseconds,
}

// checkPandasIndex refuses a stream whose index has nowhere to go, or is not among its columns.
func checkPandasIndex(layout *arrow.Schema, table []*schema.Column) error {
	metadata, _ := layout.Metadata().GetValue(footer.PandasKey)
	frame := meaning.OfFrame(metadata)
	for _, field := range layout.Fields() {
		if frame.IsIndex(field.Name) && schema.Index(table, field.Name) < 0 {
			return fault.Invalid.Errorf("column %s is a pandas index, and %w; give from_pandas preserve_index=False, or run rlfs alter add-column",
				names.Abbreviate(field.Name), ErrExtraColumn)
		}
	}

	// The column cannot be made from the range: that covers only the first frame, and nothing shows where the next begins.
	index := frame.Range
	if index != nil && index.Name != "" && !layout.HasField(index.Name) {
		return fault.Invalid.Errorf("the pandas index %s is only in the stream's metadata; give from_pandas preserve_index=True to send it, or False to leave it out",
			names.Abbreviate(index.Name))
	}
	return nil
}

// bindArrowFields matches the fields of a stream or a struct with columns, by name.
func bindArrowFields(fields []arrow.Field, columns []*schema.Column, parent schema.Path) []arrowField {
	positions := positionsOf(columns)
	bound := make([]arrowField, len(fields))
	for i, field := range fields {
		var column *schema.Column
		if at, found := position(positions, []byte(field.Name)); found {
			column = columns[at]
		}
		bound[i] = bindArrowField(field, column, parent)
	}
	return bound
}

func bindArrowField(field arrow.Field, column *schema.Column, parent schema.Path) arrowField {
	f := arrowField{name: bytes.ToValidUTF8([]byte(field.Name), []byte("\uFFFD")), column: column}
	f.extension, _ = field.Metadata.GetValue(arrowmeta.ExtensionKey)
	kind := decodedType(field.Type)
	path := append(slices.Clip(parent), column)
	if column != nil {
		f.interpret(field, kind, path)
	}

	switch kind := kind.(type) {
	case *arrow.StructType:
		f.children = bindArrowFields(kind.Fields(), column.GetChildren(), path)
	case *arrow.MapType:
		f.children = []arrowField{
			bindArrowField(kind.KeyField(), partOf(column, schema.Map, 0), path),
			bindArrowField(kind.ItemField(), partOf(column, schema.Map, 1), path),
		}
	case arrow.ListLikeType:
		f.children = []arrowField{bindArrowField(kind.ElemField(), partOf(column, schema.List, 0), path)}
	}
	return f
}

// decodedType is the type of the values in a dictionary or in runs.
func decodedType(kind arrow.DataType) arrow.DataType {
	switch kind := kind.(type) {
	case *arrow.DictionaryType:
		return decodedType(kind.ValueType)
	case *arrow.RunEndEncodedType:
		return decodedType(kind.Encoded())
	}
	return kind
}

// partOf returns a part of a column, or nil if the column is of another kind.
func partOf(c *schema.Column, kind schema.Kind, position int) *schema.Column {
	if c.GetKind() != kind {
		return nil
	}
	return c.Children[position]
}

// interpret compares what a field means with its column, and sets the refusal if they clash. It drops
// the extension if the column has the type that the values are stored as.
func (f *arrowField) interpret(field arrow.Field, kind arrow.DataType, path schema.Path) {
	if m, isDuration := durationOf(kind); isDuration {
		f.refusal = refuseDurations(m, path)
		return
	}

	var wantsStored bool
	switch f.extension {
	case "":
	case meaning.ArrowJSON:
		wantsStored = f.column.Kind != schema.JSON && !schema.IsNested(f.column)
	case meaning.ArrowUUID:
		wantsStored = f.column.Kind == schema.Blob
	case meaning.ArrowBool8:
		wantsStored = schema.IsNumber(f.column)
	default:
		parameters, _ := field.Metadata.GetValue(ipc.ExtensionMetadataKeyName)
		f.refusal = refuseForeign(meaning.OfForeignType(f.extension, parameters), path)
	}

	if wantsStored {
		f.extension = ""
	}
}

// refuseDurations keeps durations out of a column of numbers that does not count in a unit like theirs.
func refuseDurations(m meaning.Meaning, path schema.Path) error {
	column := path.Column()
	if !schema.IsNumber(column) || m.Unit.ConvertsTo(schema.UnitOf(column)) {
		return nil
	}
	return unrecorded(m, path)
}

func durationOf(kind arrow.DataType) (meaning.Meaning, bool) {
	switch kind := kind.(type) {
	case *arrow.DurationType:
		return meaning.Meaning{Sort: meaning.Duration, Unit: arrowUnits[kind.Unit]}, true
	case *arrow.MonthIntervalType:
		return meaning.Meaning{Sort: meaning.Duration, Unit: schema.Months}, true
	}
	return meaning.Meaning{}, false
}

// refuseForeign is for an extension type that rlfs lacks. Its values pass as they are stored, unless the
// column records another meaning, or they are periods, which would be counts of nobody knows what.
func refuseForeign(m meaning.Meaning, path schema.Path) error {
	column := path.Column()
	if m.IsRecordedOn(column) {
		return nil
	}
	if m.IsPeriod() || meaning.IsRecorded(column) {
		return unrecorded(m, path)
	}
	return nil
}

func unrecorded(m meaning.Meaning, path schema.Path) error {
	if meaning.IsRecorded(path.Column()) {
		return m.Clash(path, path.Column())
	}
	return fmt.Errorf("column %s is a %s, and the table's does not say what it counts; if its other rows are the same, %s",
		path, m.Comment(), m.HowToRecord(path))
}
