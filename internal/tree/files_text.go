package tree

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// fileLines renders a line for each of some files of one of a table's parts.
type fileLines = func(ctx context.Context, base vfs.Base, part int, entries []catalog.Entry) ([]byte, error)

// perFile is a text with a line for each file in data/, the one of no rows included.
func perFile(table *snapshots.Table, lines fileLines) vfs.PageFunc {
	if _, files, _ := table.Totals(); files == 0 {
		return emptyFileLine(table, lines)
	}
	text := longText[catalog.Entry]{
		parts: len(table.Parts),
		items: func(ctx context.Context, part int) ([]catalog.Entry, error) {
			files, err := table.Parts[part].Files(ctx)
			if err != nil {
				return nil, err
			}
			return table.Parts[part].Data().InNameOrder(files), nil
		},
		lines: lines,
	}
	return text.page
}

func emptyFileLine(table *snapshots.Table, lines fileLines) vfs.PageFunc {
	return func(ctx context.Context, base vfs.Base, _ int) ([]byte, bool, error) {
		id, data, err := emptyFile(table.Columns())
		if err != nil {
			return nil, false, err
		}
		entry := catalog.Entry{FileID: id, Begin: table.Parts[0].State.Since, Size: int64(len(data))}
		line, err := lines(ctx, base, 0, []catalog.Entry{entry})
		return line, false, err
	}
}

// filesText is files.txt.
func (p tablePlace) filesText(table *snapshots.Table) vfs.PageFunc {
	return perFile(table, func(_ context.Context, base vfs.Base, part int, entries []catalog.Entry) ([]byte, error) {
		folder := p.lastingData(base, table)
		data := table.Parts[part].Data()
		var out []byte
		for _, entry := range entries {
			out = fmt.Appendf(out, "%s/%s\n", folder, nameOf(data, entry))
		}
		return out, nil
	})
}

// nameOf also takes the entry of the file of no rows.
func nameOf(data *snapshots.TableData, entry catalog.Entry) string {
	if isEmptyFile(entry.FileID) {
		return entry.String()
	}
	return data.NameOf(entry).String()
}

type fileJSON struct {
	Name      string               `json:"name"`
	Root      string               `json:"root,omitempty"`
	Rows      int64                `json:"rows"`
	Bytes     int64                `json:"bytes"`
	Snapshot  int64                `json:"snapshot"`
	Partition map[string]any       `json:"partition"`
	Stats     map[string]statsJSON `json:"stats"`
}

type statsJSON struct {
	Min    jsontext.Value `json:"min,omitempty"`
	Max    jsontext.Value `json:"max,omitempty"`
	Nulls  *int64         `json:"nulls,omitempty"`
	HasNaN *bool          `json:"has_nan,omitempty"`
}

// filesJSON is files.jsonl.
func (p tablePlace) filesJSON(table *snapshots.Table) vfs.PageFunc {
	return perFile(table, func(ctx context.Context, _ vfs.Base, at int, entries []catalog.Entry) ([]byte, error) {
		part := table.Parts[at]
		describer := p.newFileDescriber(part)
		if isEmptyFile(entries[0].FileID) { // it has no records
			return appendJSONLine(nil, describer.describe(snapshots.Detail{Entry: entries[0]}))
		}

		var out []byte
		err := part.EachDetail(ctx, entries, func(file snapshots.Detail) (err error) {
			out, err = appendJSONLine(out, describer.describe(file))
			return err
		})
		if err != nil {
			return nil, err
		}
		return out, nil
	})
}

// fileDescriber has what the lines of one part's files have in common.
type fileDescriber struct {
	// root is empty outside a union.
	root   string
	data   *snapshots.TableData
	keys   []partitioning.Key
	leaves map[int64]schema.Path
}

func (p tablePlace) newFileDescriber(part snapshots.Part) fileDescriber {
	d := fileDescriber{data: part.Data(), keys: partitioning.KeysOf(part.Definition), leaves: map[int64]schema.Path{}}
	if p.lake.IsUnion() {
		d.root = part.Root.Name
	}
	for _, leaf := range schema.Leaves(part.Definition.Columns...) {
		d.leaves[leaf.Column().Id] = leaf
	}
	return d
}

func (d fileDescriber) describe(file snapshots.Detail) fileJSON {
	described := fileJSON{
		Name:      nameOf(d.data, file.Entry),
		Root:      d.root,
		Rows:      file.Rows,
		Bytes:     file.Size,
		Snapshot:  file.Begin,
		Partition: partitionJSON(d.keys, file),
		Stats:     map[string]statsJSON{},
	}
	for _, stats := range file.Stats.GetColumns() {
		if leaf := d.leaves[stats.ColumnId]; leaf != nil {
			described.Stats[leaf.String()] = describeStats(leaf.Column(), stats)
		}
	}
	return described
}

func describeStats(c *schema.Column, stats *records.ColumnStats) statsJSON {
	described := statsJSON{Nulls: stats.Nulls, HasNaN: stats.HasNan}
	if stats.Min != nil {
		described.Min = scalar.FormatJSON(c, stats.Min)
	}
	if stats.Max != nil {
		described.Max = scalar.FormatJSON(c, stats.Max)
	}
	return described
}

// partitionJSON is nil for a file that may hold rows of several partitions.
func partitionJSON(keys []partitioning.Key, file snapshots.Detail) map[string]any {
	values := map[string]any{}
	for _, key := range keys {
		value, known := key.OfFile(file.Partition, file.Stats, file.Rows)
		if !known {
			return nil
		}
		values[key.Folder] = partitionValueJSON(key, value)
	}
	return values
}

func partitionValueJSON(key partitioning.Key, value scalar.Key) any {
	switch {
	case value == nil:
		return nil
	case key.Transform == partitioning.Identity:
		return scalar.FormatJSON(key.Column, value)
	case key.Transform == partitioning.Bucket:
		return value.Int()
	default:
		return key.Format(value)
	}
}
