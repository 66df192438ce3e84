package arrowfile

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/rlfs/rlfs/internal/format/arrowmeta"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// A row group ends at whichever of these it reaches first. The rows are as many as DuckDB puts in one.
const (
	groupRows  = 122_880
	groupBytes = 32 << 20
)

// dictionaryBytes is where a column gives up its dictionary. arrow-go's own limit would hold a row group of distinct numbers.
const dictionaryBytes = 128 << 10

// writer gathers rows into row groups, whatever the sizes of their batches.
type writer struct {
	file    *file.Writer
	columns []*column
	// held is the memory of the open row group, and heldRows its rows.
	held     tally
	heldRows int
	// rows counts all so far.
	rows int64
}

// newWriter takes the schema both as arrow-go has read it, and as it was written.
func newWriter(out io.Writer, layout *arrow.Schema, written arrowmeta.Message) (*writer, error) {
	if layout.NumFields() == 0 {
		return nil, fault.Invalid.Errorf("it has no columns")
	}

	w := &writer{}
	var nodes schema.FieldList
	for _, field := range layout.Fields() {
		c, err := newColumn(place{held: &w.held}.field(field.Name), field.Type)
		if err != nil {
			return nil, err
		}
		w.columns = append(w.columns, c)
		nodes = append(nodes, c.node)
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, noFieldID)
	if err != nil {
		return nil, err
	}

	pairs, err := footerMetadata(layout, written)
	if err != nil {
		return nil, damaged(err)
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Zstd), parquet.WithDictionaryPageSizeLimit(dictionaryBytes))
	unclosable := struct{ io.Writer }{out} // arrow-go closes what it can
	w.file, err = file.NewParquetWriterWithError(unclosable, root, file.WithWriterProps(properties), file.WithWriteMetadata(pairs))
	if err != nil {
		return nil, err
	}
	return w, nil
}

// footerMetadata has what says more of the columns than their types: the schema, and the notes of pandas and GeoPandas.
func footerMetadata(layout *arrow.Schema, written arrowmeta.Message) (metadata.KeyValueMetadata, error) {
	pairs := metadata.NewKeyValueMetadata()
	for _, key := range []string{footer.PandasKey, footer.GeoKey} {
		value, has := layout.Metadata().GetValue(key)
		if !has {
			continue
		}
		if err := pairs.Append(key, value); err != nil {
			return nil, err
		}
	}

	err := pairs.Append(footer.ArrowKey, base64.StdEncoding.EncodeToString(written.Framed()))
	return pairs, err
}

func (w *writer) add(ctx context.Context, batch arrow.RecordBatch) error {
	arrays := batch.Columns()
	for row := range int(batch.NumRows()) {
		w.rows++
		w.heldRows++
		w.held.beginRow()
		for i, c := range w.columns {
			if err := c.add(arrays[i], row, 0); err != nil {
				return fmt.Errorf("row %d, %w", w.rows, err)
			}
		}

		if w.heldRows < groupRows && w.held.bytes < groupBytes {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := w.writeGroup(); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) writeGroup() error {
	group, err := w.file.AppendRowGroupChecked()
	if err != nil {
		return err
	}
	for _, c := range w.columns {
		for _, leaf := range c.leaves {
			if err := leaf.writeTo(group); err != nil {
				return err
			}
		}
	}

	w.held = tally{}
	w.heldRows = 0
	return group.Close()
}

func (w *writer) close() error {
	if w.heldRows > 0 {
		if err := w.writeGroup(); err != nil {
			return err
		}
	}
	return w.file.Close()
}
