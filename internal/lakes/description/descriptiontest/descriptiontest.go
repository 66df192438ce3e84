// Package descriptiontest makes descriptions for tests.
package descriptiontest

import (
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Table is a table without files.
func Table(t *testing.T, name, columns, partitionBy string) *description.Table {
	t.Helper()
	parsed, err := ddl.ParseColumns(columns)
	if err != nil {
		t.Fatal(err)
	}
	definition := schema.NewDefinition(parsed)
	definition.PartitionBy, err = ddl.ParsePartitions(definition.Columns, partitionBy)
	if err != nil {
		t.Fatal(err)
	}

	return &description.Table{
		Name:         names.Table{Schema: "main", Name: name},
		Columns:      definition.Columns,
		Partitioning: partitioning.KeysOf(definition),
	}
}

// Snapshot has some tables in the schema main.
func Snapshot(tables ...*description.Table) *description.Snapshot {
	main := description.Schema{Name: "main"}
	for _, table := range tables {
		main.Members = append(main.Members, description.Member{Table: table})
	}
	return &description.Snapshot{Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Schemas: []description.Schema{main}}
}
