package arrowmeta

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rlfs/rlfs/test/assert"
)

// kindsIn lists the messages that follow the schema.
func kindsIn(data []byte) (kinds []byte, err error) {
	whole, err := OpenWhole(data)
	if err != nil {
		return nil, err
	}
	for {
		message, err := whole.Next()
		if errors.Is(err, io.EOF) {
			return kinds, nil
		}
		if err != nil {
			return nil, err
		}
		kinds = append(kinds, message.kind())
	}
}

func batchOfNulls() arrow.RecordBatch {
	return array.NewRecordBatch(arrow.NewSchema([]arrow.Field{fieldOf(arrow.Null)}, nil), []arrow.Array{array.NewNull(3)}, 3)
}

func TestAWholeStreamMustEndWithItsMark(t *testing.T) {
	batch := batchOfNulls()
	stream := streamOf(t, batch.Schema(), batch, batch)

	assert.Equal(t, "the messages", assert.Must(kindsIn(stream)), []byte{kindBatch, kindBatch})
	assert.FailsAs(t, assert.ErrOf(kindsIn(stream[:len(stream)-2*lengthSize])), errNoEnd, "")
	assert.FailsAs(t, assert.ErrOf(kindsIn(slices.Concat(stream, stream))), errTrailing, "")
}

func TestAFileIsReadByItsFooter(t *testing.T) {
	batch := batchOfNulls()
	var out bytes.Buffer
	writer := assert.Must(ipc.NewFileWriter(&out, ipc.WithSchema(batch.Schema())))
	assert.NoError(t, writer.Write(batch))
	assert.NoError(t, writer.Close())
	file := out.Bytes()

	clear(file[len(fileHead):][:2*lengthSize]) // Polars has no length there
	assert.Equal(t, "the messages", assert.Must(kindsIn(file)), []byte{kindBatch})
	fields, _ := Fields(assert.Must(OpenWhole(file)).Schema.Framed())
	assert.Equal(t, "the fields", fields, []Field{{Name: "a"}})

	assert.FailsAs(t, assert.ErrOf(kindsIn(file[:len(file)-1])), errNoFooter, "")
	assert.FailsAs(t, assert.ErrOf(kindsIn(slices.Concat(file, file))), errFooter, "")
}
