package lakes

import (
	"context"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Piece is some rows that a table has during some versions: a data file less what is deleted from it, or
// rows that the lake keeps in its metadata. When a file loses more rows, its piece ends and another begins.
type Piece struct {
	Life
	Table int64
	// Signature is equal for two pieces of a table only if they have the same rows. Roots store it, and
	// a later import keeps the files whose signature the lake still has, so it must not differ between runs.
	// No two pieces that a table has at one version share it.
	Signature string

	// A piece has a File or is Inlined, unless it has a Problem, which is why its rows cannot be shown.
	File    *File
	Inlined *Inlined
	Problem error

	// Deleted returns the rows of File that the piece lacks. It is nil if there are none.
	Deleted func(context.Context, Files) (Deletes, error)
}

// File is a Parquet file. All its pieces point to the same File.
type File struct {
	Location store.Location
	// Rows may be UnknownRows.
	Size, Rows int64
	// SizeIsHint is set if the lake's own readers do not mind a file of another size.
	SizeIsHint bool
	// Seen, if set, spares the request for the file's version and footer.
	Seen *Seen
	// Interpret says how the file's columns become a table's. If it is nil, field ids alone do.
	Interpret func(*footer.Footer, *schema.Definition) (Reading, error)
}

// UnknownRows is the count of a file whose rows the lake has not counted.
const UnknownRows = -1

// Seen is what a Source has read of a file for itself.
type Seen struct {
	Object store.Info
	// Tail is the file's last bytes, with the whole footer.
	Tail []byte
}

// Reading is what a lake knows of a file that the file itself does not say.
type Reading struct {
	// Mappings say which of the file's columns is which. If they are nil, field ids do.
	Mappings []*Mapping
	// Constants are the texts of the values, or nil for NULL, of columns that the file lacks, by their ids.
	// Any other column that it lacks has its initial default.
	Constants map[int64]*string
	// HasNaN is by column id, for the columns of which that is known.
	HasNaN map[int64]bool
	// Buckets are the file's partitions by hash. Its other partitions follow from its stats.
	Buckets []*records.PartitionValue
	// AsMeant is set if the file's own metadata decides what its values mean, as for a file that a user appends.
	// Old dates in Spark's and Hive's legacy calendar are then converted.
	AsMeant bool
	// IgnoresZones is set if the table alone says whether a timestamp has a zone. The file's values are then in UTC.
	IgnoresZones bool
	// AsAppended is set for a file that no lake vouches for. It is read just as one that a user appends: its columns go
	// by their names, and mean what Arrow, pandas or Spark say in its footer. Only Constants count beside this.
	AsAppended bool
}

// Mapping gives the id of the table's column that a file has under a name.
type Mapping struct {
	Name     string
	ID       int64
	Children []*Mapping
}

// Deletes are rows of a file, given in any mixture of three ways. A row may be given more than once.
type Deletes struct {
	// Positions count from zero.
	Positions []int64
	// Query is SQL, over files that Files.Column has made, for a column of positions.
	Query string
	Keys  []Keys
}

// Keys deletes each row that is equal, in some columns, to a row of a file. NULL equals NULL.
// It is how formats such as Iceberg delete by equality. DuckLake has no such deletes.
type Keys struct {
	// Columns need no longer be the table's.
	Columns []*schema.Column
	File    *File
}

// Inlined is rows that the engine can read from a lake's metadata.
type Inlined struct {
	// Name is for messages.
	Name string
	// Query returns SQL for the value of each of a table's columns, and the FROM clause for those.
	Query func(context.Context, *schema.Definition) (values []string, from string, err error)
}

// Files reads a lake's files for its Source, so that they are pinned, cached and allowed as all others are.
type Files interface {
	// With calls use with the path of a local copy of a file, which lasts until use returns.
	With(ctx context.Context, location store.Location, use func(path string) error) error
	// Column returns the path of a local Parquet file that has only one column of a file, under the name
	// footer.SubsetName(0). It lasts as long as the import. The path is empty if the file has no such values.
	Column(ctx context.Context, file *File, name string) (string, error)
	// Each runs work for each of count items, several at once, and shows that as a step of the import.
	Each(ctx context.Context, step string, count int, work func(ctx context.Context, i int) error) error
}

// MapByName returns the mappings for a file whose columns have the same names as a table's.
func MapByName(columns []*schema.Column) (mappings []*Mapping) {
	for _, c := range columns {
		mappings = append(mappings, &Mapping{Name: c.Name, ID: c.Id, Children: MapByName(c.Children)})
	}
	return mappings
}
