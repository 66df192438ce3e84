package stage

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/test/assert"
)

// arrowStream has one column, a, with the values of a JSON array.
func arrowStream(t *testing.T, kind arrow.DataType, values string) string {
	t.Helper()
	column, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(values))
	assert.NoError(t, err)
	layout := arrow.NewSchema([]arrow.Field{{Name: "a", Type: kind}}, nil)

	var out bytes.Buffer
	writer := ipc.NewWriter(&out, ipc.WithSchema(layout))
	assert.NoError(t, writer.Write(array.NewRecordBatch(layout, []arrow.Array{column}, int64(column.Len()))))
	assert.NoError(t, writer.Close())
	return out.String()
}

func TestArrowIsReadWithItsMeaningAndConvertedOnce(t *testing.T) {
	x := newFixture(t)
	in := x.upload("frame", arrowStream(t, arrow.FixedWidthTypes.Duration_s, "[90]"))

	columns := assert.Must(x.job.Describe(t.Context(), in, nil))
	assert.Equal(t, "the comment", columns[0].Comment, "duration in seconds")

	assert.NoError(t, os.Truncate(in.uploadPath(), 8)) // enough to be known as Arrow
	x.wantRows(x.ingest(in, x.table("a INTERVAL")), "SELECT INTERVAL 90 SECONDS AS a")
}

func TestTheSchemaOfArrowIsNotStored(t *testing.T) {
	x := newFixture(t)
	file := x.only(x.ingest(x.upload("frame", arrowStream(t, arrow.PrimitiveTypes.Int64, "[1]")), x.table("a BIGINT")))

	x.wantRows([]*File{file}, "SELECT 1::BIGINT AS a")
	assert.Equal(t, "the schema", assert.Must(x.job.Footer(t.Context(), file)).Metadata(footer.ArrowKey), nil)
}

func TestArrowIsNotUsedInPlace(t *testing.T) {
	x := newFixture(t)
	assert.NoError(t, os.WriteFile(filepath.Join(x.root, "frame"), []byte(arrowStream(t, arrow.PrimitiveTypes.Int64, "[1]")), 0o600))
	object := assert.Must(x.job.Register(t.Context(), "frame", false))

	_, err := x.job.Take(t.Context(), Input{Name: "frame", File: object}, x.table("a BIGINT"))
	x.wantRefusal(err, "frame: it is Arrow, and only Parquet can be used in place")
}
