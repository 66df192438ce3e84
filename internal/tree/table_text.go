package tree

import (
	"context"

	"github.com/rlfs/rlfs/internal/job/describe"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

type columnJSON struct {
	ID       int64        `json:"id"`
	Name     string       `json:"name"`
	Type     string       `json:"type"`
	Nullable bool         `json:"nullable"`
	Default  *string      `json:"default"`
	Comment  string       `json:"comment"`
	Fields   []columnJSON `json:"fields,omitempty"`
}

// schemaJSON is schema.json.
func schemaJSON(table *snapshots.Table) vfs.PageFunc {
	return vfs.OnePage(func(context.Context) ([]byte, error) {
		return jsonFile(map[string]any{"columns": describeColumns(table.Columns())})
	})
}

func describeColumns(columns []*schema.Column) []columnJSON {
	var described []columnJSON
	for _, c := range columns {
		described = append(described, columnJSON{
			ID:       c.Id,
			Name:     c.Name,
			Type:     schema.TypeSQL(c),
			Nullable: !c.NotNull,
			Default:  c.Default,
			Comment:  c.Comment,
			Fields:   describeColumns(c.Children),
		})
	}
	return described
}

// schemaSQL is schema.sql.
func schemaSQL(table *snapshots.Table) vfs.PageFunc {
	return vfs.OnePage(func(context.Context) ([]byte, error) { return []byte(describe.CreateTable(table)), nil })
}

type tableJSON struct {
	Schema       string   `json:"schema"`
	Name         string   `json:"name"`
	Snapshot     any      `json:"snapshot"`
	Version      string   `json:"version,omitempty"`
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

// tableJSON is table.json.
func (p tablePlace) tableJSON(table *snapshots.Table) vfs.PageFunc {
	return vfs.OnePage(func(context.Context) ([]byte, error) { return jsonFile(p.describeTable(table)) })
}

func (p tablePlace) describeTable(table *snapshots.Table) tableJSON {
	definition := table.Parts[0].Definition
	rows, files, bytes := table.Totals()
	described := tableJSON{
		Schema:       table.Name().Schema,
		Name:         table.Name().Name,
		Snapshot:     labelJSON(table.Point),
		Modified:     snapshots.FormatTime(table.Time()),
		Rows:         rows,
		Files:        files,
		Bytes:        bytes,
		Partitioning: []string{},
		OpenFrom:     partitionValueJSON(table.Boundary()),
		Comment:      definition.Comment,
	}

	described.Version, _ = table.Label()
	for _, key := range partitioning.KeysOf(definition) {
		described.Partitioning = append(described.Partitioning, key.String())
	}
	for _, c := range p.children() {
		if c.unlisted {
			described.Unlisted = append(described.Unlisted, c.name)
		}
	}
	if p.lake.IsUnion() {
		for _, part := range table.Parts {
			described.Roots = append(described.Roots, part.Root.Name)
		}
	}
	return described
}
