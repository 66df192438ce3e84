package snapshots

import (
	"bytes"
	"context"
	"fmt"
	"slices"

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

// test returns what a file's records must allow for it to hold a match.
func (f Filter) test(definition *schema.Definition) (func(Detail) bool, error) {
	path, err := schema.Find(definition.Columns, f.Column)
	if err != nil {
		return nil, err
	}
	c := path.Column()
	if !schema.IsOrdered(c) || path.Repeats() { // which has no stats to exclude a file
		return func(Detail) bool { return true }, nil
	}
	var values scalar.Range
	if f.Low != nil {
		values.Low, err = scalar.ParseBound(c, *f.Low, false)
	}
	if f.High != nil && err == nil {
		values.High, err = scalar.ParseBound(c, *f.High, true)
	}
	if err != nil {
		return nil, fault.Invalid.Errorf("column %s: %w", path, err)
	}
	// One value can only be in its own bucket.
	buckets := slices.DeleteFunc(partitioning.KeysOf(definition), func(p partitioning.Key) bool {
		return p.Transform != partitioning.Bucket || p.ColumnId != c.Id || values.Low == nil || values.High == nil || !bytes.Equal(values.Low, values.High)
	})
	return func(file Detail) bool {
		return values.MayHold(c, scalar.StatsOf(file.Stats, c.Id), file.Rows) && !slices.ContainsFunc(buckets, func(p partitioning.Key) bool {
			bucket, known := p.Recorded(file.Partition)
			return known && !bytes.Equal(bucket, p.Of(values.Low))
		})
	}, nil
}

// CheckFilter fails if the table lacks a filter's column, or the filter's ends are not of its type.
func (t *Table) CheckFilter(filter Filter) error {
	_, err := filter.test(t.Parts[0].Definition)
	return err
}

// Prune lists the files whose stats allow a row that passes every filter.
func (t *Table) Prune(ctx context.Context, filters []Filter) (Listing, error) {
	return t.selectFiles(ctx, fmt.Sprint("prune ", filters), func(part Part) (func(Detail) (bool, error), error) {
		tests := make([]func(Detail) bool, len(filters))
		for i, filter := range filters {
			var err error
			if tests[i], err = filter.test(part.Definition); err != nil {
				return nil, err
			}
		}
		return func(file Detail) (bool, error) {
			return !slices.ContainsFunc(tests, func(test func(Detail) bool) bool { return !test(file) }), nil
		}, nil
	})
}
