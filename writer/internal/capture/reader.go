package capture

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/plan"
)

// reader checks the rows of a feed against their table, and hands them to a batcher. One goroutine owns it.
type reader struct {
	writer  Writer
	options *api.CaptureOptions
	reading rows.Options
	tableID uint64
	batches *batcher

	// line counts the lines of the feed, and skip is how many of them were committed before.
	line, skip int64

	// The rest is the table as of the last refresh.
	table      *catalog.Table
	definition *schema.Definition
	encoder    *rows.Encoder
	sealKey    partitioning.Key
	// openFrom is where the table's unsealed partitions begin, or the later value that this stream has rolled on to.
	openFrom scalar.Key
}

// refresh takes up the table's current columns and boundary.
func (r *reader) refresh(ctx context.Context) error {
	return r.writer.Read(ctx, func(current *catalog.Catalog) error {
		table, err := current.Table(ctx, r.tableID, current.Head.Snapshot)
		if err != nil {
			return err
		}
		if table == nil || table.Dropped {
			return fault.NotFound.Errorf("table %s has been dropped", r.options.Table)
		}

		if r.table == nil || table.Definition != r.table.Definition {
			r.definition, err = current.Definition(ctx, r.tableID, table.Definition)
			if err != nil {
				return err
			}
			r.encoder = rows.NewEncoder(r.definition, r.reading)
			r.openFrom = nil
		}
		r.table = table

		hasRolledAhead := r.options.Roll && bytes.Compare(r.openFrom, table.OpenFrom) > 0
		if !hasRolledAhead {
			r.openFrom = table.OpenFrom
		}
		if !r.checksPartitions() {
			return nil
		}
		r.sealKey, err = plan.SealKey(table.FullName(), r.definition)
		return err
	})
}

// checksPartitions reports whether it matters which partition a row is in.
func (r *reader) checksPartitions() bool { return r.options.Roll || r.openFrom != nil }

// read goes through the feed, until it ends or a row stops the stream.
func (r *reader) read(ctx context.Context, feed io.Reader) error {
	feed = timedFeed{feed: feed, batches: r.batches}
	if r.options.Arrow {
		return rows.ReadArrow(feed, r.definition.Columns, func(row rows.Row) error {
			return r.addLine(ctx, feedLine{row: row, whole: true})
		})
	}
	return rows.EachLine(feed, func(text []byte, tooLong, whole bool) error {
		return r.addLine(ctx, feedLine{row: rows.JSONRow(text), tooLong: tooLong, whole: whole})
	})
}

type feedLine struct {
	row     rows.Row
	tooLong bool
	// whole is false for a last line that has no line ending.
	whole bool
}

func (r *reader) addLine(ctx context.Context, line feedLine) error {
	r.line++
	if r.line <= r.skip {
		return nil
	}
	if r.batches.startsAnother() {
		if err := r.refresh(ctx); err != nil {
			return err
		}
	}

	item := batchItem{line: r.line, definition: r.definition}
	if line.tooLong {
		return r.reject(line, rows.ErrLongLine)
	}
	if line.row.IsBlank() {
		return r.batches.add(item)
	}

	problem := r.encode(line.row, &item)
	if problem != nil { // the table may just have been altered to suit the row
		if err := r.refresh(ctx); err != nil {
			return err
		}
		item.definition = r.definition
		problem = r.encode(line.row, &item)
	}
	if problem != nil {
		return r.reject(line, problem)
	}
	return r.batches.add(item)
}

// reject passes over a bad line if the stream may, and otherwise returns the error that ends the stream.
func (r *reader) reject(line feedLine, problem error) error {
	text, err := line.row.Text()
	if err != nil {
		return err
	}

	if !line.whole { // passing over it would make a replay skip the row that it was to be
		return fmt.Errorf("line %d, the last, is cut short or bad: %w", r.line, problem)
	}
	if !r.options.Reject {
		return fmt.Errorf("line %d, %w", r.line, problem)
	}

	reject := &api.Reject{
		Line:  r.line,
		Error: strings.ToValidUTF8(problem.Error(), "\uFFFD"),
		Text:  strings.ToValidUTF8(string(text), "\uFFFD"),
	}
	return r.batches.add(batchItem{line: r.line, definition: r.definition, reject: reject})
}

// encode checks a row and puts it in item. If the stream rolls, and the row is the first of a later
// partition, item also asks for the partitions before it to be sealed.
func (r *reader) encode(input rows.Row, item *batchItem) error {
	row, err := r.encoder.EncodeRow(input)
	if err != nil {
		return err
	}
	item.row = row
	if !r.checksPartitions() {
		return nil
	}
	value := r.encoder.Partition(0)
	if value == nil { // the partition of nulls is never sealed
		return nil
	}

	order := bytes.Compare(value, r.openFrom)
	if order < 0 && !r.options.Reopen {
		return plan.SealedError(r.table.FullName(), r.sealKey, r.openFrom)
	}
	isLater := order > 0 || r.openFrom == nil
	if r.options.Roll && isLater {
		r.openFrom = value
		item.sealBefore = value
	}
	return nil
}
