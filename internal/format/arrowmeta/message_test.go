package arrowmeta

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// streamOf is what arrow-go writes for a schema and its batches.
func streamOf(t *testing.T, layout *arrow.Schema, batches ...arrow.RecordBatch) []byte {
	t.Helper()
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(layout))
	for _, batch := range batches {
		if err := writer.Write(batch); err != nil {
			t.Fatal(err)
		}
	}

	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

// schemaMessage is what arrow-go writes for some fields.
func schemaMessage(t *testing.T, fields ...arrow.Field) []byte {
	t.Helper()
	stream := streamOf(t, arrow.NewSchema(fields, nil))
	return stream[:len(stream)-2*lengthSize] // without the mark of its end
}

func fieldOf(kind arrow.DataType) arrow.Field { return arrow.Field{Name: "a", Type: kind} }

// forger writes the messages that arrow-go will not.
type forger struct{ *flatbuffers.Builder }

type offset = flatbuffers.UOffsetT

// enoughSlots is as many as any of Arrow's tables has.
const enoughSlots = 8

func newForger() forger { return forger{Builder: flatbuffers.NewBuilder(0)} }

func (f forger) vector(tables ...offset) offset { return f.CreateVectorOfTables(tables) }

func (f forger) field(name string, kind byte, details offset, children ...offset) offset {
	text := f.CreateString(name)
	list := f.vector(children...)

	f.StartObject(enoughSlots)
	f.PrependUOffsetTSlot(fieldName, text, 0)
	f.PrependByteSlot(fieldTypeKind, kind, 0)
	f.PrependUOffsetTSlot(fieldType, details, 0)
	f.PrependUOffsetTSlot(fieldChildren, list, 0)
	return f.EndObject()
}

func (f forger) integer(name string, bits int32, isSigned bool) offset {
	f.StartObject(enoughSlots)
	f.PrependInt32Slot(typeIntBits, bits, 0)
	f.PrependBoolSlot(typeIntSigned, isSigned, false)
	return f.field(name, typeInt, f.EndObject())
}

func (f forger) structure(name string, fields ...offset) offset {
	f.StartObject(0)
	return f.field(name, typeStruct, f.EndObject(), fields...)
}

func (f forger) schema(fields ...offset) []byte {
	list := f.vector(fields...)

	f.StartObject(enoughSlots)
	f.PrependUOffsetTSlot(schemaFields, list, 0)
	return f.message(kindSchema, f.EndObject(), 0)
}

// batch has only the count of buffers for each view.
func (f forger) batch(counts ...int64) offset {
	f.StartVector(flatbuffers.SizeInt64, len(counts), flatbuffers.SizeInt64)
	for _, count := range counts {
		f.PrependInt64(count)
	}
	list := f.EndVector(len(counts))

	f.StartObject(enoughSlots)
	f.PrependUOffsetTSlot(batchVariadicCounts, list, 0)
	return f.EndObject()
}

func (f forger) message(kind byte, header offset, bodyLength int64) []byte {
	f.StartObject(enoughSlots)
	f.PrependByteSlot(messageKind, kind, 0)
	f.PrependUOffsetTSlot(messageHeader, header, 0)
	f.PrependInt64Slot(messageBodyLength, bodyLength, 0)
	f.Finish(f.EndObject())

	metadata := f.FinishedBytes()
	return append(lengthOf(len(metadata)), metadata...)
}

// lengthOf is how a message starts.
func lengthOf(size int) []byte {
	start := binary.LittleEndian.AppendUint32(nil, continuation)
	return binary.LittleEndian.AppendUint32(start, uint32(size))
}

// nestedSchema is an integer within so many structs. Each has its one child several times over, which takes no more room.
func nestedSchema(depth, repeats int) []byte {
	f := newForger()
	field := f.integer("leaf", 32, true)
	for range depth {
		children := make([]offset, repeats)
		for i := range children {
			children[i] = field
		}
		field = f.structure("level", children...)
	}
	return f.schema(field)
}

// wideSchema has a struct named "a" that holds one of Polars' integers.
func wideSchema(isSigned bool) []byte {
	f := newForger()
	return f.schema(f.structure("a", f.integer("n", 128, isSigned)))
}
