package snapshots

import (
	"bytes"
	"context"
	"fmt"

	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Filter is a column's values from Low to High, as text, both included. A nil end is open.
type Filter struct {
	Column    string
	Low, High *string
}

func (f Filter) String() string {
	end := func(text *string) string {
		if text == nil {
			return ""
		}
		return fmt.Sprintf("%q", *text)
	}
	return fmt.Sprintf("%q %s..%s", f.Column, end(f.Low), end(f.High))
}

// CheckFilter fails if the table lacks a filter's column, or the filter's ends are not of its type.
func (t *Table) CheckFilter(filter Filter) error {
	_, err := filter.bind(t.Parts[0].Definition)
	return err
}

// Prune lists the files whose stats allow a row that passes every filter.
func (t *Table) Prune(ctx context.Context, filters []Filter) (Listing, error) {
	return t.selectFiles(ctx, fmt.Sprint("prune ", filters), func(part Part) (fileTest, error) {
		var all boundFilters
		for _, filter := range filters {
			bound, err := filter.bind(part.Definition)
			if err != nil {
				return nil, err
			}
			if bound != nil {
				all = append(all, bound)
			}
		}
		return func(file Detail) (bool, error) { return all.mayMatch(file), nil }, nil
	})
}

// boundFilter is a Filter in the terms of one definition.
type boundFilter struct {
	column *Column
	values scalar.Range
	// buckets are the keys that hash the column, if the filter is for one value, which can only be in its own bucket.
	buckets []Partitioning
}

// bind returns nil for a column that has no stats to exclude a file by.
func (f Filter) bind(definition *schema.Definition) (*boundFilter, error) {
	path, err := schema.Find(definition.Columns, f.Column)
	if err != nil {
		return nil, err
	}
	column := path.Column()
	if !schema.IsOrdered(column) || path.Repeats() {
		return nil, nil
	}
	values, err := f.parseEnds(column)
	if err != nil {
		return nil, fault.Invalid.Errorf("column %s: %w", path, err)
	}

	bound := &boundFilter{column: column, values: values}
	isOneValue := values.Low != nil && values.High != nil && bytes.Equal(values.Low, values.High)
	if !isOneValue {
		return bound, nil
	}
	for _, key := range partitioning.KeysOf(definition) {
		if key.Transform == partitioning.Bucket && key.ColumnId == column.Id {
			bound.buckets = append(bound.buckets, key)
		}
	}
	return bound, nil
}

func (f Filter) parseEnds(column *Column) (values scalar.Range, err error) {
	if f.Low != nil {
		values.Low, err = scalar.ParseBound(column, *f.Low, false)
		if err != nil {
			return scalar.Range{}, err
		}
	}
	if f.High != nil {
		values.High, err = scalar.ParseBound(column, *f.High, true)
		if err != nil {
			return scalar.Range{}, err
		}
	}
	return values, nil
}

// mayMatch reports whether a file's records allow a row that passes.
func (b *boundFilter) mayMatch(file Detail) bool {
	if !b.values.MayHold(b.column, scalar.StatsOf(file.Stats, b.column.Id), file.Rows) {
		return false
	}
	for _, key := range b.buckets {
		bucket, known := key.Recorded(file.Partition)
		if known && !bytes.Equal(bucket, key.Of(b.values.Low)) {
			return false
		}
	}
	return true
}

type boundFilters []*boundFilter

func (all boundFilters) mayMatch(file Detail) bool {
	for _, filter := range all {
		if !filter.mayMatch(file) {
			return false
		}
	}
	return true
}
