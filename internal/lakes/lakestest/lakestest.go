// Package lakestest checks what lakes.Source promises of any implementation, as testing/fstest does for file systems.
package lakestest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
)

// Lake is a small lake to check. The more kinds of change its history has, the more the check finds.
type Lake struct {
	// Open opens it afresh. It does not change between calls.
	Open  func() (lakes.Source, error)
	Files lakes.Files
	// Renames are those of its top-level columns. By a source's word alone, they look like a drop and an add.
	Renames []Rename
}

// Rename says that a table's column has a new name from a version on.
type Rename struct {
	Table, Version int64
	From, To       string
}

// Check returns the first promise that a lake's source breaks.
func Check(ctx context.Context, lake Lake) error {
	source, err := lake.Open()
	if err != nil {
		return err
	}
	defer source.Close(ctx)

	outline := source.Outline()
	if err := checkOutline(outline); err != nil {
		return err
	}

	c := &checker{Lake: lake, source: source, outline: outline, tables: slices.Sorted(maps.Keys(outline.Tables))}
	if err := c.checkColumns(); err != nil {
		return err
	}
	whole, err := c.list(ctx, source, c.tables, outline.Versions)
	if err != nil {
		return err
	}
	if err := c.checkSubsets(ctx, whole); err != nil {
		return err
	}
	return c.checkSecondOpen(ctx, whole)
}

type checker struct {
	Lake
	source  lakes.Source
	outline *lakes.Outline
	tables  []int64
}

func (c *checker) checkSecondOpen(ctx context.Context, whole listing) error {
	second, err := c.Open()
	if err != nil {
		return err
	}
	defer second.Close(ctx)

	if !reflect.DeepEqual(second.Outline(), c.outline) {
		return errors.New("a second Open gives another outline")
	}
	if err := c.checkAgrees(ctx, second, c.tables, c.outline.Versions, whole); err != nil {
		return fmt.Errorf("after a second Open, %w", err)
	}
	return nil
}
