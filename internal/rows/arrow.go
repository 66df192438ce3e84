package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/arrowmeta"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/schema"
)

const (
	// maxArrowBatch is the limit on one record batch as it is sent.
	maxArrowBatch = 64 << 20
	// maxArrowMemory holds a batch, the one before it or what it decompresses to, and the dictionaries.
	maxArrowMemory = 3 * maxArrowBatch
)

// cappedAllocator refuses what a damaged stream may ask for. The reader turns its panic into an error.
type cappedAllocator struct{ held int }

func (a *cappedAllocator) Allocate(size int) []byte { return a.Reallocate(size, nil) }

func (a *cappedAllocator) Reallocate(size int, old []byte) []byte {
	if size < 0 || size-len(old) > maxArrowMemory-a.held {
		panic(errors.New("a record batch and its dictionaries are over the limit of 192 MiB in memory; send smaller ones"))
	}
	a.held += size - len(old)
	return memory.DefaultAllocator.Reallocate(size, old)
}

func (a *cappedAllocator) Free(buffer []byte) { a.held -= len(buffer) }

// EachArrowRow calls visit with each row of an Arrow IPC stream, as a JSON object that loses nothing
// of it. That way its rows are checked, counted and rejected just as JSON lines are.
func EachArrowRow(stream io.Reader, visit func(row []byte) error) (err error) {
	defer func() { // arrow-go trusts the offsets in a batch
		if problem := recover(); problem != nil {
			err = fault.Invalid.Errorf("the Arrow stream is damaged: %v", problem)
		}
	}()
	reader, err := ipc.NewReader(arrowmeta.Checked(stream), ipc.WithAllocator(&cappedAllocator{}), ipc.WithBodySizeLimit(maxArrowBatch))
	if err != nil {
		return fault.Invalid.Errorf("the input is not an Arrow IPC stream: %w", err)
	}
	defer reader.Release()
	var row []byte
	for reader.Next() {
		batch := reader.RecordBatch()
		fields := batch.Schema().Fields()
		for i := range int(batch.NumRows()) {
			if row, err = appendArrowObject(row[:0], fields, batch.Column, i); err != nil {
				return fault.Invalid.Errorf("%w", err)
			}
			if err := visit(row); err != nil {
				return err
			}
		}
	}
	if reader.Err() != nil {
		return fault.Invalid.Errorf("the Arrow stream is truncated or damaged: %w", reader.Err())
	}
	return nil
}

func appendArrowObject(out []byte, fields []arrow.Field, column func(int) arrow.Array, i int) (_ []byte, err error) {
	out = append(out, '{')
	for f, field := range fields {
		if f > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, field.Name) // a name that is not UTF-8 matches no column
		if out, err = appendArrow(append(out, ':'), column(f), i); err != nil {
			return nil, fmt.Errorf("column %s: %w", field.Name, err)
		}
	}
	return append(out, '}'), nil
}

var blobColumn = &schema.Column{Kind: schema.Blob}

func appendArrow(out []byte, values arrow.Array, i int) ([]byte, error) {
	const wallClock = "2006-01-02 15:04:05.999999999"
	if len(out) > MaxLine {
		return nil, ErrLongLine
	}
	if values.DataType().ID() == arrow.NULL || values.IsNull(i) {
		return append(out, "null"...), nil
	}
	switch a := values.(type) {
	case *array.Boolean, *array.Int8, *array.Int16, *array.Int32, *array.Int64, *array.Uint8, *array.Uint16, *array.Uint32, *array.Uint64:
		return append(out, a.ValueStr(i)...), nil
	case *array.Float32:
		return appendFloat(out, float64(a.Value(i))), nil
	case *array.Float64:
		return appendFloat(out, a.Value(i)), nil
	case *array.Decimal128:
		return fmt.Appendf(out, "%se%d", a.Value(i).BigInt(), -a.DataType().(*arrow.Decimal128Type).Scale), nil
	case *array.Date32:
		return jsontext.AppendQuote(out, a.Value(i).ToTime().Format(time.DateOnly))
	case *array.Time32, *array.Time64, *array.Date64:
		return jsontext.AppendQuote(out, a.ValueStr(i))
	case *array.Timestamp:
		kind := a.DataType().(*arrow.TimestampType)
		text := a.Value(i).ToTime(kind.Unit).Format(wallClock)
		if kind.TimeZone != "" {
			text += "Z"
		}
		return jsontext.AppendQuote(out, text)
	case interface{ Value(int) string }:
		return jsontext.AppendQuote(out, a.Value(i))
	case interface{ Value(int) []byte }:
		return jsontext.AppendQuote(out, schema.Format(blobColumn, a.Value(i)))
	case *array.Dictionary:
		return appendArrow(out, a.Dictionary(), a.GetValueIndex(i))
	case *array.Struct:
		return appendArrowObject(out, a.DataType().(*arrow.StructType).Fields(), a.Field, i)
	case array.ListLike:
		return appendArrowList(out, a, i)
	case array.ExtensionArray:
		if a.ExtensionType().ExtensionName() == "arrow.uuid" {
			return jsontext.AppendQuote(out, a.ValueStr(i))
		}
	}
	return nil, fmt.Errorf("the Arrow type %s is not supported", values.DataType())
}

func appendFloat(out []byte, f float64) []byte {
	text := strconv.FormatFloat(f, 'e', -1, 64)
	if f-f != 0 { // JSON has no NaN or infinity
		text = strconv.Quote(text)
	}
	return append(out, text...)
}

func appendArrowList(out []byte, list array.ListLike, i int) (_ []byte, err error) {
	entries, isMap := list.(*array.Map)
	brackets := map[bool]string{false: "[]", true: "{}"}[isMap]
	out = append(out, brackets[0])
	start, end := list.ValueOffsets(i)
	for j := int(start); j < int(end) && err == nil; j++ {
		if j > int(start) {
			out = append(out, ',')
		}
		if !isMap {
			out, err = appendArrow(out, list.ListValues(), j)
			continue
		}
		var key []byte
		if key, err = appendArrow(nil, entries.Keys(), j); err == nil {
			if !bytes.HasPrefix(key, []byte(`"`)) {
				key, _ = jsontext.AppendQuote(nil, key) // JSON is UTF-8
			}
			out, err = appendArrow(append(append(out, key...), ':'), entries.Items(), j)
		}
	}
	return append(out, brackets[1]), err
}
