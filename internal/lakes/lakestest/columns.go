package lakestest

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (c *checker) checkColumns() error {
	for _, table := range c.tables {
		if err := c.checkDefinitions(table); err != nil {
			return fmt.Errorf("table %d: %w", table, err)
		}
	}
	for _, rename := range c.Renames {
		if err := c.checkRename(rename); err != nil {
			return fmt.Errorf("table %d: %w", rename.Table, err)
		}
	}
	return nil
}

// define returns nil if the table is not there at the version, or cannot be shown then.
func (c *checker) define(table, version int64) (*schema.Definition, error) {
	if _, exists := c.outline.Tables[table].NameAt(version); !exists {
		return nil, nil
	}
	definition, err := c.source.Define(table, version, func(string, ...any) {})
	if fault.Invalid.Is(err) {
		return nil, nil
	}
	return definition, err
}

func (c *checker) checkDefinitions(table int64) error {
	var before *schema.Definition
	for position, version := range c.outline.Versions {
		now, err := c.define(table, version.ID)
		if err != nil {
			return err
		}
		if err := checkIDs(now.GetColumns()); err != nil {
			return fmt.Errorf("at version %d, %w", version.ID, err)
		}

		isSeenHere := func(changed int64) bool { return c.outline.Versions.Position(changed) == position }
		announced := slices.ContainsFunc(c.outline.Tables[table].Redefinitions, isSeenHere)
		changed := before != nil && now != nil && !proto.Equal(before, now)
		if changed && !announced {
			return fmt.Errorf("it changes at version %d, which is not among its redefinitions", version.ID)
		}
		before = now
	}
	return nil
}

func checkIDs(columns []*schema.Column) error {
	taken := map[int64]bool{}
	for path := range schema.All(columns) {
		id := path.Column().Id
		if id < 1 || taken[id] {
			return fmt.Errorf("column %s has the id %d, which is taken or is not positive", path, id)
		}
		taken[id] = true
	}
	return nil
}

func (c *checker) checkRename(rename Rename) error {
	earlier := c.outline.Versions[c.outline.Versions.Position(rename.Version)-1]
	before, err := c.columnID(rename.Table, earlier.ID, rename.From)
	if err != nil {
		return err
	}
	after, err := c.columnID(rename.Table, rename.Version, rename.To)
	if err != nil {
		return err
	}

	if before != after {
		return fmt.Errorf("column %s has the id %d, and %d once it is renamed", rename.From, before, after)
	}
	return nil
}

func (c *checker) columnID(table, version int64, name string) (int64, error) {
	definition, err := c.define(table, version)
	if err != nil {
		return 0, err
	}
	at := schema.Index(definition.GetColumns(), name)
	if at < 0 {
		return 0, fmt.Errorf("it has no column %s at version %d", name, version)
	}
	return definition.Columns[at].Id, nil
}
