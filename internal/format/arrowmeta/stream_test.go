package arrowmeta

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var dictionaryOfViews = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.StringView}

func TestASoundStreamPassesUnchanged(t *testing.T) {
	layout := arrow.NewSchema([]arrow.Field{
		{Name: "view", Type: arrow.BinaryTypes.StringView},
		{Name: "kind", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, layout, strings.NewReader(`[{"view": "longer than twelve bytes", "kind": "x"}]`))
	if err != nil {
		t.Fatal(err)
	}
	stream := streamOf(t, layout, batch, batch)

	got, err := io.ReadAll(iotest.OneByteReader(Checked(iotest.HalfReader(bytes.NewReader(stream)))))
	if err != nil || !bytes.Equal(got, stream) {
		t.Errorf("got %d bytes of %d, and %v", len(got), len(stream), err)
	}
}

func TestAFeedIsNotReadAhead(t *testing.T) {
	message := schemaMessage(t, fieldOf(arrow.BinaryTypes.String))
	feed := bytes.NewReader(slices.Concat(message, message))

	n, err := Checked(feed).Read(make([]byte, 2*len(message)))
	if err != nil || n != len(message) || feed.Len() != len(message) {
		t.Errorf("it gave %d bytes and %v, and left %d; a message has %d", n, err, feed.Len(), len(message))
	}
}

func batchMessage(bodyLength int64, counts ...int64) []byte {
	f := newForger()
	return f.message(kindBatch, f.batch(counts...), bodyLength)
}

func dictionaryMessage(id int64, counts ...int64) []byte {
	f := newForger()
	data := f.batch(counts...)

	f.StartObject(enoughSlots)
	f.PrependInt64Slot(dictionaryID, id, 0)
	f.PrependUOffsetTSlot(dictionaryData, data, 0)
	return f.message(kindDictionary, f.EndObject(), 0)
}

// repeatedName is a small schema with one long name many times over.
func repeatedName(times int) []byte {
	f := newForger()
	field := f.integer(strings.Repeat("x", 1<<20), 32, true)
	return f.schema(slices.Repeat([]offset{field}, times)...)
}

func TestWhichMessagesPass(t *testing.T) {
	view := fieldOf(arrow.BinaryTypes.StringView)
	// A batch of this has two views, and its dictionary has one.
	views := schemaMessage(t, view, fieldOf(arrow.ListOfField(view)), fieldOf(dictionaryOfViews))

	for _, c := range []struct {
		about string
		// before passes in any case.
		before, message []byte
		want            error
	}{
		{about: "no stream at all"},
		{about: "half a length", message: views[:2], want: io.ErrUnexpectedEOF},
		{about: "half the metadata", message: views[:len(views)/2], want: io.ErrUnexpectedEOF},
		{about: "a length past the limit", message: lengthOf(maxMetadata + 1), want: errMetadata},
		{about: "an offset that leads outside", message: append(lengthOf(4), 0xff, 0, 0, 0), want: errMetadata},
		{about: "a length with no mark before it", message: views[lengthSize:]},

		{about: "nested to the limit", message: nestedSchema(maxDepth, 1)},
		{about: "nested past it", message: nestedSchema(maxDepth+1, 1), want: errMetadata},
		{about: "a trillion fields in a few bytes", message: nestedSchema(40, 2), want: errMetadata},
		{about: "31 MiB of names", message: repeatedName(31)},
		{about: "32 MiB of names", message: repeatedName(32), want: errMetadata},

		{about: "a count for each view", before: views, message: batchMessage(0, 1, 1)},
		{about: "one too few", before: views, message: batchMessage(0, 1), want: errMetadata},
		{about: "a count of a billion", before: views, message: batchMessage(0, 1, 1<<30), want: errMetadata},
		{about: "a negative count", before: views, message: batchMessage(0, -1, 1), want: errMetadata},
		{about: "a body of negative length", before: views, message: batchMessage(-8, 1, 1), want: errMetadata},
		{about: "a dictionary with its count", before: views, message: dictionaryMessage(0, 1)},
		{about: "a dictionary without", before: views, message: dictionaryMessage(0), want: errMetadata},
		{about: "a dictionary of no field", before: views, message: dictionaryMessage(7, 1), want: errMetadata},
	} {
		t.Run(c.about, func(t *testing.T) {
			stream := slices.Concat(c.before, c.message)
			passed := stream
			if c.want != nil {
				passed = c.before
			}

			got, err := io.ReadAll(Checked(bytes.NewReader(stream)))
			if !errors.Is(err, c.want) {
				t.Errorf("got the error %v, want %v", err, c.want)
			}
			if !bytes.Equal(got, passed) {
				t.Errorf("%d bytes passed, want %d", len(got), len(passed))
			}
		})
	}
}

func TestARefusalSaysWhatToDo(t *testing.T) {
	for want, stream := range map[string][]byte{
		"the input is an Arrow file, not a stream; write it with pyarrow's ipc.new_stream or Polars' write_ipc_stream": []byte("ARROW1\x00\x00"),
		"column a holds Polars' 128-bit integers, which Arrow does not define; cast it to Decimal(38, 0)":              wideSchema(false),
	} {
		_, err := io.ReadAll(Checked(bytes.NewReader(stream)))
		if !errors.Is(err, Refusal(want)) {
			t.Errorf("got %v, want the refusal %q", err, want)
		}
	}
}
