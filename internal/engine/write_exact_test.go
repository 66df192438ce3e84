package engine

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rlfs/rlfs/test/assert"
)

const wideSum = "SELECT sum(n) AS n, [sum(n)] AS n, {HUGEINT: '101'::BIT} AS s FROM (VALUES (9223372036854775807), (2)) t(n)"

func TestParquetHoldsASumExactly(t *testing.T) {
	inSession(t, func(s *Session, dir string) {
		var file bytes.Buffer
		assert.NoError(t, s.WriteParquet(wideSum, &file))

		path := filepath.Join(dir, "out.parquet")
		assert.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
		wantRows(t, s, "SELECT concat_ws(' ', n, typeof(n), n_1::VARCHAR, s) FROM "+ReadSQL([]string{path}),
			"9223372036854775809 DECIMAL(38,0) [9223372036854775809] {'HUGEINT': 101}")
	})
}

func TestArrowHoldsASumExactly(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		var stream bytes.Buffer
		assert.NoError(t, s.WriteArrow(wideSum, &stream, false))

		batch := assert.Must(assert.Must(ipc.NewReader(&stream)).Read())
		assert.Equal(t, "the type", batch.Column(0).DataType().String(), "decimal(38, 0)")
		assert.Equal(t, "the value", batch.Column(0).ValueStr(0), "9223372036854775809")
		assert.Equal(t, "the second name", batch.ColumnName(1), "n_1")
	})
}

func TestAnArrowFileHasEveryRowInOrderOrOnlyItsColumns(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		for _, count := range []int{0, 300_000} {
			var file bytes.Buffer
			assert.NoError(t, s.WriteArrow(fmt.Sprintf("FROM range(%d)", count), &file, true))

			reader := assert.Must(ipc.NewFileReader(bytes.NewReader(file.Bytes())))
			assert.Equal(t, "the column", reader.Schema().Field(0).Name, "range")
			rows := 0
			for i := range reader.NumRecords() {
				batch := assert.Must(reader.RecordBatch(i))
				assert.Equal(t, "a batch's first row", batch.Column(0).ValueStr(0), fmt.Sprint(rows))
				rows += int(batch.NumRows())
			}
			assert.Equal(t, "the rows", rows, count)
		}
	})
}

func TestAValueThatTheFormatWouldChangeIsRefused(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		const tinyInterval, withOffset = "SELECT [INTERVAL 1 MICROSECOND] AS i", "SELECT TIMETZ '10:00:00+02' AS t"

		assert.Fails(t, s.WriteParquet(tinyInterval, io.Discard), "whole milliseconds")
		assert.NoError(t, s.WriteArrow(tinyInterval, io.Discard, false))
		assert.Fails(t, s.WriteParquet(withOffset, io.Discard), "has an offset")
		assert.Fails(t, s.WriteArrow(withOffset, io.Discard, false), "has an offset")
		assert.Fails(t, s.WriteParquet("SELECT 170141183460469231731687303715884105727::HUGEINT", io.Discard), "DECIMAL(38,0)")
	})
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestAWriterThatFailsEndsAnEndlessQuery(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		const endless = "SELECT hash(range) FROM range(1000000000000)"
		full := errors.New("the disk is full")

		assert.Fails(t, s.WriteParquet(endless, failingWriter{full}), full.Error())
		assert.Fails(t, s.WriteArrow(endless, failingWriter{full}, false), full.Error())
	})
}
