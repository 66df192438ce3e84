package export

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// measurer reads the values of one table's files for their stats. Those in rlfs's catalog may be absent or loose, and never
// cover the inside of a list or a map, while DuckLake needs exact ones for a table's bounds.
type measurer struct {
	scanner *engine.Engine
	table   *description.Table
	leaves  []schema.Path
	notice  func(string)
	// noticed holds the leaves that the user has been told cannot be read.
	noticed map[int]bool
}

func newMeasurer(scanner *engine.Engine, table *description.Table, notice func(string)) *measurer {
	return &measurer{scanner: scanner, table: table, leaves: schema.Leaves(table.Columns...), notice: notice, noticed: map[int]bool{}}
}

// measure fills in the files' measurements.
func (m *measurer) measure(ctx context.Context, files []*copiedFile) error {
	if len(files) == 0 {
		return nil
	}
	for _, file := range files {
		// A file without rows is in no result, and keeps these.
		file.measurements = make([]*measurement, len(m.leaves))
		for i := range file.measurements {
			file.measurements[i] = &measurement{}
		}
	}

	const leavesAtOnce = 128
	for first := 0; first < len(m.leaves); first += leavesAtOnce {
		if err := m.measureLeaves(ctx, files, first, min(first+leavesAtOnce, len(m.leaves))); err != nil {
			return err
		}
	}
	return nil
}

// measureLeaves measures the leaves from first up to end. If DuckDB cannot read them together, it tries
// each half, so that one bad column neither stops the export nor costs the others their stats.
func (m *measurer) measureLeaves(ctx context.Context, files []*copiedFile, first, end int) error {
	err := m.scan(ctx, files, first, end)
	unreadable := fault.Invalid.Is(err) || errors.Is(err, engine.ErrMemory)
	if !unreadable {
		return err
	}
	if end-first == 1 {
		m.giveUp(files, first, err)
		return nil
	}

	middle := (first + end) / 2
	if err := m.measureLeaves(ctx, files, first, middle); err != nil {
		return err
	}
	return m.measureLeaves(ctx, files, middle, end)
}

// giveUp leaves a leaf without stats in some files.
func (m *measurer) giveUp(files []*copiedFile, leaf int, cause error) {
	for _, file := range files {
		file.measurements[leaf] = nil
	}
	if m.noticed[leaf] {
		return
	}
	m.noticed[leaf] = true

	if errors.Is(cause, engine.ErrMemory) {
		cause = fmt.Errorf("%w; give it more with ‹memory›", engine.ErrMemory)
	}
	m.notice(fmt.Sprintf("table %s: column %s has no stats in the export, since its values could not be read: %s",
		m.table.Name, m.leaves[leaf], cause))
}

// scan is one query for the measurements of some leaves in each of some files.
func (m *measurer) scan(ctx context.Context, files []*copiedFile, first, end int) error {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}

	var path string
	results := make([]measurement, end-first)
	into := []any{&path}
	for i := range results {
		into = append(into, results[i].fields()...)
	}

	query := scanSQL(paths, m.table.Columns, m.leaves[first:end])
	return m.scanner.With(ctx, func(s *engine.Session) error {
		return s.Each(query, nil, into, func() error {
			at := slices.Index(paths, path)
			if at < 0 {
				return fmt.Errorf("DuckDB read %s, which is no file of the table", path)
			}
			for i, result := range results {
				*files[at].measurements[first+i] = result
			}
			return nil
		})
	})
}

// measurement is what measurementSQL gives for one leaf.
type measurement struct {
	values int64
	hasNaN bool
	// The texts are nil if there is no value. They are empty for text and blobs, whose keys are their values.
	least, most       *string
	leastKey, mostKey []byte
}

func (m *measurement) fields() []any {
	return []any{&m.values, &m.hasNaN, &m.least, &m.leastKey, &m.most, &m.mostKey}
}

// stats needs the count of the leaf's entries in the file, which are its values and its NULLs.
func (m *measurement) stats(c *schema.Column, entries int64) description.Stats {
	stats := description.Stats{Exact: true, Values: new(m.values), Nulls: new(entries - m.values)}
	if schema.FamilyOf(c) == schema.Floats {
		stats.HasNaN = new(m.hasNaN)
	}
	if m.least != nil {
		stats.Least = description.NewBound(c, *m.least, m.leastKey)
		stats.Most = description.NewBound(c, *m.most, m.mostKey)
	}
	return stats
}
