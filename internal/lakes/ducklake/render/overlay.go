package render

import (
	"fmt"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Overlay describes a catalog that is only ever read, over files that stay where and as they are. It has one snapshot,
// and matches the files' columns by name. Given an engine with one thread, the same description gives the same bytes.
type Overlay struct {
	// Snapshot is the number of the only snapshot. AT (VERSION => n) fails for any other, and so cannot mislead.
	Snapshot int64
	// Identity tells the catalog from all others. Its UUIDs follow from that.
	Identity string
	// SchemaFolder starts at the data path, and TableFolder at the schema's folder. Each ends in a slash.
	SchemaFolder func(schema string) string
	TableFolder  func(table string) string
	// EachFile stands for a table's Files, so that they need not all be in memory. It may be called twice for a table.
	EachFile func(table *description.Table, visit func(description.File) error) error
}

func (o *Overlay) uuidOf(id int64) uuid.UUID {
	return uuid.NewSHA1(uuid.NameSpaceURL, fmt.Append(nil, id, " ", o.Identity))
}

// FailingView stands in for a table that cannot be shown. Its error comes when a query is bound, and so also
// for one that would read no column or no row.
func FailingView(name names.Table, reason string) *description.View {
	message := fmt.Sprintf("rlfs cannot show the table %s: %s", name, reason)
	query := "SELECT * FROM range(CAST(error(" + names.Literal(message) + ") AS BIGINT))"
	return &description.View{Name: name, Query: query, Comment: message}
}

// listElementName is what DuckDB calls a list's element in a Parquet file, whatever the file calls it.
const listElementName = "list"

// addNameMapping has DuckLake find each column and field by its name. Otherwise it would go by the files' field ids,
// which are their writers' own. A name that a file lacked would silently read as NULL.
func (t *tableRenderer) addNameMapping() {
	t.mappingID = new(t.newFileID())
	t.out.add("column_mapping", t.mappingID, t.id, "map_by_name")

	for path := range schema.All(t.columns) {
		c := path.Column()
		name := c.Name
		var parentID *int64
		if len(path) > 1 {
			parent := path[len(path)-2]
			parentID = &parent.Id
			if parent.Kind == schema.List {
				name = listElementName
			}
		}
		t.out.add("name_mapping", t.mappingID, c.Id, name, c.Id, parentID, false)
	}
}
