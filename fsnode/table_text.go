package fsnode

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
)

// pages is kernel.Text's Page.
type pages = func(context.Context, int) ([]byte, bool, error)

// text is a file that describes the table at one point.
func (p tablePlace) text(name string, render func(*snapshots.Table) pages) child {
	return child{name: name, node: func(ctx context.Context) (kernel.Node, error) {
		table, err := p.table(ctx, current)
		if err != nil {
			return nil, err
		}
		return &kernel.Text{Live: p.isLive(), Version: table.Point.Label() + table.Version(), ModTime: table.Time(), Page: render(table)}, nil
	}}
}

// perFile is a text with a line for each file in data/, the one of no rows included.
func perFile(table *snapshots.Table, lines func(ctx context.Context, part snapshots.Part, entries []catalog.Entry) ([]byte, error)) pages {
	if _, files, _ := table.Totals(); files == 0 {
		return short(func(ctx context.Context) ([]byte, error) {
			id, data, err := emptyFile(table.Columns())
			if err != nil {
				return nil, err
			}
			return lines(ctx, table.Parts[0], []catalog.Entry{{FileID: id, Begin: table.Parts[0].State.Since, Size: int64(len(data))}})
		})
	}
	return paged(len(table.Parts),
		func(ctx context.Context, part int) ([]catalog.Entry, error) { return table.Parts[part].Files(ctx) },
		func(ctx context.Context, part int, entries []catalog.Entry) ([]byte, error) {
			return lines(ctx, table.Parts[part], entries)
		})
}

func (p tablePlace) filesText(table *snapshots.Table) pages {
	folder := p.pinned(table.Point, table.Name())
	return perFile(table, func(_ context.Context, _ snapshots.Part, entries []catalog.Entry) (out []byte, _ error) {
		for _, entry := range entries {
			out = fmt.Appendf(out, "%s/%s\n", folder, entry.FileID)
		}
		return out, nil
	})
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

func (p tablePlace) filesJSON(table *snapshots.Table) pages {
	return perFile(table, func(ctx context.Context, part snapshots.Part, entries []catalog.Entry) (out []byte, err error) {
		partitions, leaves := partitioning.KeysOf(part.Definition), map[int64]schema.Path{}
		for _, leaf := range schema.Leaves(part.Definition.Columns...) {
			leaves[leaf.Column().Id] = leaf
		}
		line := func(file snapshots.Detail) error {
			described := fileJSON{Name: file.String(), Rows: file.Rows, Bytes: file.Size, Snapshot: file.Begin, Partition: partitionJSON(partitions, file), Stats: map[string]statsJSON{}}
			if p.lake.IsUnion() {
				described.Root = part.Root.Name
			}
			for _, stats := range file.Stats.GetColumns() {
				if leaf := leaves[stats.ColumnId]; leaf != nil {
					described.Stats[leaf.String()] = describeStats(leaf.Column(), stats)
				}
			}
			out, err = appendJSON(out, described, false)
			return err
		}
		if entries[0].Number == 0 {
			err = line(snapshots.Detail{Entry: entries[0]})
		} else {
			err = part.EachDetail(ctx, entries, line)
		}
		return out, err
	})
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

// partitionJSON is nil for a file that straddles partitions.
func partitionJSON(partitions []partitioning.Key, file snapshots.Detail) map[string]any {
	values := map[string]any{}
	for _, key := range partitions {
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
	}
	return key.Format(value)
}

type columnJSON struct {
	ID       int64        `json:"id"`
	Name     string       `json:"name"`
	Type     string       `json:"type"`
	Nullable bool         `json:"nullable"`
	Default  *string      `json:"default"`
	Comment  string       `json:"comment"`
	Fields   []columnJSON `json:"fields,omitempty"`
}

func describeColumns(columns []*schema.Column) (described []columnJSON) {
	for _, c := range columns {
		described = append(described, columnJSON{c.Id, c.Name, schema.TypeSQL(c), !c.NotNull, c.Default, c.Comment, describeColumns(c.Children)})
	}
	return described
}

func schemaJSON(table *snapshots.Table) pages {
	return short(func(context.Context) ([]byte, error) {
		return appendJSON(nil, map[string]any{"columns": describeColumns(table.Columns())}, true)
	})
}

func schemaSQL(table *snapshots.Table) pages {
	return short(func(context.Context) ([]byte, error) {
		var text strings.Builder
		name := table.Name()
		if name.Schema != names.DefaultSchema {
			fmt.Fprintf(&text, "CREATE SCHEMA IF NOT EXISTS %s;\n", names.Identifier(name.Schema))
		}
		fmt.Fprintf(&text, "CREATE TABLE %s (\n%s\n);\n", name.SQL(), schema.ColumnsSQL(table.Columns()))
		if comment := table.Parts[0].Definition.Comment; comment != "" {
			fmt.Fprintf(&text, "COMMENT ON TABLE %s IS %s;\n", name.SQL(), names.Literal(comment))
		}
		for _, c := range table.Columns() {
			if c.Comment != "" {
				fmt.Fprintf(&text, "COMMENT ON COLUMN %s.%s IS %s;\n", name.SQL(), names.Identifier(c.Name), names.Literal(c.Comment))
			}
		}
		return []byte(text.String()), nil
	})
}

type tableJSON struct {
	Schema       string   `json:"schema"`
	Name         string   `json:"name"`
	Snapshot     any      `json:"snapshot"`
	Modified     string   `json:"modified"`
	Rows         int64    `json:"rows"`
	Files        int64    `json:"files"`
	Bytes        int64    `json:"bytes"`
	Partitioning []string `json:"partitioning"`
	OpenFrom     any      `json:"open_from"`
	Comment      string   `json:"comment"`
	Unlisted     []string `json:"unlisted"`
	Roots        []string `json:"roots,omitempty"`
}

func (p tablePlace) tableJSON(table *snapshots.Table) pages {
	return short(func(context.Context) ([]byte, error) {
		described := tableJSON{
			Schema: table.Name().Schema, Name: table.Name().Name, Snapshot: labelJSON(table.Point), Modified: snapshots.FormatTime(table.Time()),
			Partitioning: []string{}, OpenFrom: partitionValueJSON(table.Boundary()), Comment: table.Parts[0].Definition.Comment,
		}
		described.Rows, described.Files, described.Bytes = table.Totals()
		for _, key := range partitioning.KeysOf(table.Parts[0].Definition) {
			described.Partitioning = append(described.Partitioning, key.String())
		}
		for _, c := range p.children() {
			if c.unlisted {
				described.Unlisted = append(described.Unlisted, c.name)
			}
		}
		for i := 0; p.lake.IsUnion() && i < len(table.Parts); i++ {
			described.Roots = append(described.Roots, table.Parts[i].Root.Name)
		}
		return appendJSON(nil, described, true)
	})
}

func (p tablePlace) history(table *snapshots.Table) pages {
	return paged(len(table.Parts),
		func(ctx context.Context, part int) ([]int64, error) { return table.Parts[part].History(ctx) },
		func(ctx context.Context, part int, numbers []int64) ([]byte, error) {
			return commitLines(ctx, table.Parts[part].Snapshot, p.lake.IsUnion(), table.Parts[part].State.ID, numbers)
		})
}
