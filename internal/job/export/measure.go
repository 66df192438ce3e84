package export

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// measure reads the files' values for their stats. Those in rlfs's catalog may be absent or loose,
// and never cover the inside of a list or a map.
func (t *tableExport) measure(ctx context.Context, files []*copiedFile) error {
	if len(files) == 0 {
		return nil
	}
	for _, file := range files {
		file.stats = make([]columnStats, len(t.leaves))
	}

	const leavesAtOnce = 128
	for first := 0; first < len(t.leaves); first += leavesAtOnce {
		if err := t.measureLeaves(ctx, files, first, min(first+leavesAtOnce, len(t.leaves))); err != nil {
			return err
		}
	}
	return nil
}

// measureLeaves measures the leaves from first up to end. If DuckDB cannot read them together, it tries
// each half, so that one bad column neither stops the export nor costs the others their stats.
func (t *tableExport) measureLeaves(ctx context.Context, files []*copiedFile, first, end int) error {
	err := t.scan(ctx, files, first, end)
	unreadable := fault.Invalid.Is(err) || errors.Is(err, engine.ErrMemory)
	if !unreadable {
		return err
	}

	if end-first > 1 {
		middle := (first + end) / 2
		if err := t.measureLeaves(ctx, files, first, middle); err != nil {
			return err
		}
		return t.measureLeaves(ctx, files, middle, end)
	}

	if errors.Is(err, engine.ErrMemory) {
		err = fmt.Errorf("%w; give it more with ‹memory›", engine.ErrMemory)
	}
	if !t.overall[first].unknown {
		t.notice("table %s: column %s has no stats in the export, since its values could not be read: %s", t.name, t.leaves[first], err)
	}
	for _, file := range files {
		file.stats[first] = columnStats{unknown: true}
	}
	return nil
}

// scan is one query for the stats of some leaves in each of some files.
func (t *tableExport) scan(ctx context.Context, files []*copiedFile, first, end int) error {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}

	var path string
	list, into := []string{footer.SubsetName(len(t.columns))}, []any{&path}
	results := make([]measurement, end-first)
	for i, leaf := range t.leaves[first:end] {
		list = append(list, measurementSQL(footer.SubsetName(slices.Index(t.columns, leaf[0])), leaf)...)
		into = append(into, results[i].fields()...)
	}

	// The file's path is one more column, after the table's.
	source := engine.ReadSQL(paths, "filename = "+names.Literal(engine.UnusedName(t.columns, "rlfs_path"))) + engine.ByPosition(len(t.columns)+1)
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + source + " GROUP BY 1"
	return t.scanner.With(ctx, func(s *engine.Session) error {
		return s.Each(query, nil, into, func() error {
			at := slices.Index(paths, path)
			if at < 0 {
				return fmt.Errorf("DuckDB read %s, which is no file of the table", path)
			}
			for i, result := range results {
				files[at].stats[first+i] = result.stats(t.leaves[first+i].Column())
			}
			return nil
		})
	})
}

// measurement is what measurementSQL gives for one leaf.
type measurement struct {
	values            int64
	hasNaN            bool
	least, most       *string
	leastKey, mostKey []byte
}

func (m *measurement) fields() []any {
	return []any{&m.values, &m.hasNaN, &m.least, &m.leastKey, &m.most, &m.mostKey}
}

func (m measurement) stats(c *schema.Column) columnStats {
	stats := columnStats{values: m.values, hasNaN: m.hasNaN}
	switch {
	case m.least == nil:
	case isBytes(c):
		stats.least, stats.most = byteBounds(c, m.leastKey, m.mostKey)
	default:
		stats.least, stats.most = &bound{*m.least, m.leastKey}, &bound{*m.most, m.mostKey}
	}
	return stats
}

func isBytes(c *schema.Column) bool {
	return c.Kind == schema.Varchar || c.Kind == schema.JSON || c.Kind == schema.Blob
}

// measurementSQL returns the aggregates for a measurement's fields, given the leaf's outermost column.
func measurementSQL(column string, leaf schema.Path) []string {
	c, value := leaf.Column(), valuesSQL(column, leaf)
	count, least, most := "count("+value+")", "min("+value+")", "max("+value+")"
	if leaf.Repeats() {
		count, least, most = "coalesce(sum(list_count("+value+")), 0)::BIGINT", "min(list_min("+value+"))", "max(list_max("+value+"))"
	}

	hasNaN := "false"
	if schema.FamilyOf(c) == schema.Floats {
		hasNaN = "coalesce(isnan(" + most + "), false)" // NaN sorts last
		least = "nullif(" + least + ", 'nan')"
		most = "max(nullif(" + value + ", 'nan'))"
		if leaf.Repeats() {
			most = "max(list_max(list_filter(" + value + ", lambda item: NOT isnan(item))))"
		}
	}
	return slices.Concat([]string{count, hasNaN}, boundSQL(c, least), boundSQL(c, most))
}

// boundSQL returns the expressions for a bound's text and key. Text and blobs are their own keys.
func boundSQL(c *schema.Column, value string) []string {
	present := "CASE WHEN " + value + " IS NOT NULL THEN '' END"
	// The empty text makes the key a blob; that of a narrow value alone is an integer.
	key := "create_sort_key(" + value + ", 'ASC NULLS LAST', '', 'ASC NULLS LAST')"
	switch c.Kind {
	case schema.Geometry:
		return []string{"NULL", "NULL"}
	case schema.Blob:
		return []string{present, value}
	case schema.Varchar, schema.JSON:
		return []string{present, "encode(" + value + "::VARCHAR)"}
	case schema.Boolean:
		value += "::INTEGER"
	default:
	}
	return []string{value + "::VARCHAR", key}
}

// valuesSQL is a leaf's value in a row or, if the leaf is inside a list or a map, a flat list of its values.
func valuesSQL(value string, leaf schema.Path) string {
	inList := false
	for i, child := range leaf[1:] {
		parent := leaf[i]
		position := slices.Index(parent.Children, child)
		if !inList {
			value = partSQL(value, parent, position)
			inList = parent.Kind != schema.Struct
			continue
		}

		value = "list_transform(" + value + ", lambda item: " + partSQL("item", parent, position) + ")"
		if parent.Kind != schema.Struct {
			value = "flatten(" + value + ")"
		}
	}
	return value
}

// partSQL is a struct's field, or the list of a list's elements, a map's keys or its values.
func partSQL(value string, parent *schema.Column, position int) string {
	switch {
	case parent.Kind == schema.Struct:
		return fmt.Sprintf("struct_extract_at(%s, %d)", value, position+1)
	case parent.Kind == schema.List:
		return value
	case position == 0:
		return "map_keys(" + value + ")"
	}
	return "map_values(" + value + ")"
}
