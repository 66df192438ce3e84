package lakes

import (
	"context"

	"github.com/rlfs/rlfs/internal/model/names"
)

// Lake is another system's lake, or a single table of one, as it goes on changing. It never writes there.
//
// Errors have these kinds, here and in a State. fault.NotFound means that the lake, or the version asked for, is not
// there. fault.Invalid means that its metadata is damaged or cannot be shown exactly. A store that fails gives neither.
type Lake interface {
	// Look returns the lake as it is now. A mount calls it every second, so when nothing has changed it costs as few
	// requests as the format allows. Its cost does not grow with the lake's history. One call runs at a time.
	Look(ctx context.Context) (State, error)
	Close(ctx context.Context)
}

// State is what one look found. It is safe for concurrent use, and goes on working after later looks.
type State interface {
	// Summary is what is known with no further request. Its Versions need have only the newest, and its tables
	// need no Redefinitions. The names are those of all versions.
	Summary() *Outline
	// Numbers returns the ids of the versions of the main line that the lake still has, in ascending order:
	// those that may have changed one table, or with EveryTable, all. Their files may be gone.
	Numbers(ctx context.Context, table int64) ([]int64, error)
	// Describe returns the versions of the main line that have some ids, which must ascend.
	Describe(ctx context.Context, ids []int64) (Versions, error)
	// Labels lists the names under which the lake's own users know a table's versions, on the main line or off it.
	Labels(ctx context.Context, table int64) ([]Label, error)
	// Find returns the version that a label names, with no listing of all. If the label is a tag or a branch,
	// the version has another Label than that asked for.
	Find(ctx context.Context, table int64, label string) (Version, error)
	// Open returns a Source whose outline has just some versions, as Summary, Describe or Find gave them. They may
	// have gaps. One that is Aside comes alone. Open reads only what those versions need.
	Open(ctx context.Context, versions Versions) (Source, error)
}

// EveryTable stands for all of a lake's tables.
const EveryTable = -1

// OnlyTable is the id of the table in a lake that is a single table.
const OnlyTable = 0

// Label is a name of a version.
type Label struct {
	Name string
	// IsAlias is set for a tag or a branch, which stands for a version that has a label of its own.
	IsAlias bool
}

// Warehouse is many tables that have no history in common. Each is a Lake that is a single table.
// It is safe for concurrent use, and asks the store at each call.
type Warehouse interface {
	// Schemas lists the schemas, and Tables those of one, each in the order of their names.
	Schemas(ctx context.Context) ([]string, error)
	Tables(ctx context.Context, schema string) ([]string, error)
	// FindSchema and FindTable take a name in any case, and return it as it is spelled. They fail with
	// fault.NotFound if it is not there. For a name that is spelled right, their cost does not grow with the warehouse.
	FindSchema(ctx context.Context, schema string) (string, error)
	FindTable(ctx context.Context, name names.Table) (names.Table, error)
	// Open takes a name as it is spelled. It fails with fault.Invalid for a table of a kind that cannot be read.
	Open(ctx context.Context, name names.Table) (Lake, error)
	Close(ctx context.Context)
}

// OutlineOfTable is the outline of a lake that is a single table, which has one name at all its versions.
// The mark is a text that no other table ever has, such as its UUID.
func OutlineOfTable(kind string, name names.Table, mark string, versions Versions) *Outline {
	always := Life{End: Open}
	return &Outline{
		Kind:     kind,
		Versions: versions,
		Marks:    []Mark{{Life: always, Text: mark}},
		Schemas:  []Schema{{Life: always, Name: name.Schema}},
		Tables:   map[int64]*Table{OnlyTable: {Names: []TableName{{Life: always, Name: name}}}},

		ColumnsMayReturn: true,
	}
}
