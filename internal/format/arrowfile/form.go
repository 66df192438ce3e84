package arrowfile

import (
	"fmt"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// form is how Parquet stores a type that is not nested.
type form struct {
	physical parquet.Type
	logical  schema.LogicalType
	// length is that of a value, if it is a fixed number of bytes.
	length int
	values values
}

func (f form) node(at place) (schema.Node, error) {
	return schema.NewPrimitiveNodeLogical(at.name(), at.repetition(), f.logical, f.physical, f.length, noFieldID)
}

var plain = schema.NoLogicalType{}

func formOf(kind arrow.DataType) (form, error) {
	switch kind := kind.(type) {
	case *arrow.NullType:
		return int32Form(schema.NullLogicalType{}, nil), nil
	case *arrow.BooleanType:
		return form{physical: parquet.Types.Boolean, logical: plain, values: &scalars[bool]{read: same[bool]}}, nil

	case *arrow.Int8Type:
		return int32Form(schema.NewIntLogicalType(8, true), cast[int8, int32]), nil
	case *arrow.Int16Type:
		return int32Form(schema.NewIntLogicalType(16, true), cast[int16, int32]), nil
	case *arrow.Int32Type:
		return int32Form(plain, same[int32]), nil
	case *arrow.Int64Type:
		return int64Form(plain, same[int64]), nil
	case *arrow.Uint8Type:
		return int32Form(schema.NewIntLogicalType(8, false), cast[uint8, int32]), nil
	case *arrow.Uint16Type:
		return int32Form(schema.NewIntLogicalType(16, false), cast[uint16, int32]), nil
	case *arrow.Uint32Type:
		return int32Form(schema.NewIntLogicalType(32, false), cast[uint32, int32]), nil
	case *arrow.Uint64Type:
		return int64Form(schema.NewIntLogicalType(64, false), cast[uint64, int64]), nil

	case *arrow.Float16Type:
		return fixedForm(schema.Float16LogicalType{}, arrow.Float16SizeBytes, readHalf), nil
	case *arrow.Float32Type:
		return form{physical: parquet.Types.Float, logical: plain, values: &scalars[float32]{read: same[float32]}}, nil
	case *arrow.Float64Type:
		return form{physical: parquet.Types.Double, logical: plain, values: &scalars[float64]{read: same[float64]}}, nil
	case arrow.DecimalType:
		return decimalForm(kind)

	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		return bytesForm(schema.StringLogicalType{}, readText), nil
	case *arrow.BinaryType, *arrow.LargeBinaryType, *arrow.BinaryViewType:
		return bytesForm(plain, readBytes[parquet.ByteArray]), nil
	case *arrow.FixedSizeBinaryType:
		return fixedForm(plain, kind.ByteWidth, readBytes[parquet.FixedLenByteArray]), nil
	}

	if temporal, ok := temporalForm(kind); ok {
		return temporal, nil
	}
	return form{}, fmt.Errorf("it has Arrow's type %s, which no table can hold; cast it, or leave it out", kind.Name())
}

func int32Form(logical schema.LogicalType, read reader[int32]) form {
	return form{physical: parquet.Types.Int32, logical: logical, values: &scalars[int32]{read: read}}
}

func int64Form(logical schema.LogicalType, read reader[int64]) form {
	return form{physical: parquet.Types.Int64, logical: logical, values: &scalars[int64]{read: read}}
}

func bytesForm(logical schema.LogicalType, read reader[parquet.ByteArray]) form {
	list := &blobs[parquet.ByteArray]{}
	list.read = read
	return form{physical: parquet.Types.ByteArray, logical: logical, values: list}
}

func fixedForm(logical schema.LogicalType, length int, read reader[parquet.FixedLenByteArray]) form {
	list := &blobs[parquet.FixedLenByteArray]{}
	list.read = read
	return form{physical: parquet.Types.FixedLenByteArray, logical: logical, length: length, values: list}
}

func valueAt[T any](from arrow.Array, i int) T { return from.(interface{ Value(int) T }).Value(i) }

func same[T any](from arrow.Array, i int) (T, error) { return valueAt[T](from, i), nil }

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// cast keeps every bit, since Parquet stores unsigned integers in its signed ones.
func cast[From, To integer](from arrow.Array, i int) (To, error) {
	return To(valueAt[From](from, i)), nil
}

func readHalf(from arrow.Array, i int) (parquet.FixedLenByteArray, error) {
	return from.(*array.Float16).Value(i).ToLEBytes(), nil
}

func readBytes[T ~[]byte](from arrow.Array, i int) (T, error) { return valueAt[[]byte](from, i), nil }

// readText makes no copy, since a text may be too long for one.
func readText(from arrow.Array, i int) (parquet.ByteArray, error) {
	text := valueAt[string](from, i)
	return unsafe.Slice(unsafe.StringData(text), len(text)), nil
}
