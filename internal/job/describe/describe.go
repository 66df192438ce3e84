// Package describe makes the neutral description of a snapshot, or of one table, from the catalog alone. It reads no data file.
package describe

import (
	"context"
	"fmt"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/snapshots"
)

// Options say how much to describe.
type Options struct {
	// WithoutStats leaves out the files' stats, which take memory for each column of each file.
	// The DuckLake export sets it, since it measures exact stats. The catalog's are for a format whose metadata
	// is served without reading any data file.
	WithoutStats bool
}

// Snapshot describes every table and view of a point. A union has no author and no message.
func Snapshot(ctx context.Context, point snapshots.Point, options Options) (*description.Snapshot, error) {
	described, err := commitOf(ctx, point)
	if err != nil {
		return nil, err
	}

	schemas, err := point.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range schemas {
		members, err := membersOf(ctx, point, s.GetName(), options)
		if err != nil {
			return nil, err
		}
		described.Schemas = append(described.Schemas, description.Schema{Name: s.GetName(), Members: members})
	}
	return described, nil
}

// commitOf describes a point without its schemas.
func commitOf(ctx context.Context, point snapshots.Point) (*description.Snapshot, error) {
	if len(point.Parts) > 1 {
		newest, err := point.Time(ctx)
		if err != nil {
			return nil, err
		}
		return &description.Snapshot{Time: newest}, nil
	}

	record, err := point.Parts[0].Record(ctx)
	if err != nil {
		return nil, err
	}
	return &description.Snapshot{Time: record.Time(), Author: record.Author, Message: record.Message}, nil
}

func membersOf(ctx context.Context, point snapshots.Point, schemaName string, options Options) ([]description.Member, error) {
	bindings, err := point.Names(ctx, schemaName)
	if err != nil {
		return nil, err
	}

	members := make([]description.Member, len(bindings))
	for i, bound := range bindings {
		name := names.Table{Schema: schemaName, Name: bound.GetName()}
		if view := bound.View; view != nil {
			members[i].View = &description.View{Name: name, Query: view.Query, Comment: view.Comment, ColumnNames: view.ColumnNames}
			continue
		}

		members[i].Table, err = tableNamed(ctx, point, name, options)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", name, err)
		}
	}
	return members, nil
}

func tableNamed(ctx context.Context, point snapshots.Point, name names.Table, options Options) (*description.Table, error) {
	table, err := point.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	return Table(ctx, table, options)
}
