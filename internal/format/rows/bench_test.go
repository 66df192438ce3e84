package rows

import (
	"bytes"
	"fmt"
	"io"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

const (
	tickCount   = 20_000
	tickColumns = "at TIMESTAMPTZ, symbol VARCHAR, price DOUBLE, size BIGINT, note VARCHAR"
	tickAsJSON  = `{"at":"2026-01-02T09:30:%02d.%06dZ","symbol":"S%03d","price":%d.25,"size":%d,"note":"odd lot, late"}` + "\n"
	tickAsCSV   = `2026-01-02T09:30:%02d.%06dZ,S%03d,%d.25,%d,"odd lot, late"` + "\n"
)

func ticks(format string) []byte {
	var text []byte
	for i := range tickCount {
		text = fmt.Appendf(text, format, i%60, i, i%100, i%500, i)
	}
	return text
}

func tickCSV() []byte { return append([]byte("at,symbol,price,size,note\n"), ticks(tickAsCSV)...) }

// measure reports the processor time for each row, which other work on the machine disturbs less than it does the clock.
func measure(b *testing.B, allTicks func() error) {
	used := func() time.Duration {
		var usage syscall.Rusage
		assert.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}

	start := used()
	for b.Loop() {
		assert.NoError(b, allTicks())
	}
	b.ReportMetric(float64(used()-start)/float64(b.N*tickCount), "cpu-ns/row")
}

func BenchmarkCaptureJSON(b *testing.B) {
	feed := ticks(tickAsJSON)
	encoder := NewEncoder(tableOf(b, tickColumns), Options{})
	measure(b, func() error {
		return EachLine(bytes.NewReader(feed), func(line []byte, _, _ bool) error {
			_, err := encoder.Encode(line)
			return err
		})
	})
}

func BenchmarkCaptureArrow(b *testing.B) {
	layout := arrow.NewSchema([]arrow.Field{
		{Name: "at", Type: arrow.FixedWidthTypes.Timestamp_us},
		{Name: "symbol", Type: arrow.BinaryTypes.String},
		{Name: "price", Type: arrow.PrimitiveTypes.Float64},
		{Name: "size", Type: arrow.PrimitiveTypes.Int64},
		{Name: "note", Type: arrow.BinaryTypes.String},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, layout, bytes.NewReader(ticks(tickAsJSON)), array.WithMultipleDocs())
	assert.NoError(b, err)
	var feed bytes.Buffer
	assert.NoError(b, ipc.NewWriter(&feed, ipc.WithSchema(layout)).Write(batch))

	table := tableOf(b, tickColumns)
	encoder := NewEncoder(table, Options{})
	measure(b, func() error {
		return ReadArrow(bytes.NewReader(feed.Bytes()), table.Columns, func(row Row) error {
			_, err := encoder.EncodeRow(row)
			return err
		})
	})
}

func BenchmarkAppendCSV(b *testing.B) {
	path := writeInput(b, string(tickCSV()))
	table := tableOf(b, tickColumns)
	measure(b, func() error {
		file, err := Open(path, "ticks.csv", Options{}, table.Columns)
		assert.NoError(b, err)
		return file.Convert(NewEncoder(table, Options{}), io.Discard)
	})
}

func BenchmarkCreateFromCSV(b *testing.B) {
	path := writeInput(b, string(tickCSV()))
	measure(b, func() error {
		file, err := Open(path, "ticks.csv", Options{}, nil)
		assert.NoError(b, err)
		columns, err := file.Columns()
		assert.NoError(b, err)

		table := schema.NewDefinition(columns)
		file, err = file.Reopen(table.Columns)
		assert.NoError(b, err)
		return file.Convert(NewEncoder(table, Options{}), io.Discard)
	})
}
