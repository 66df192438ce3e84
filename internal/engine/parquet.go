package engine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/footer"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/schema"
)

// ReadSQL is a table function over local Parquet files, with any further options.
func ReadSQL(paths []string, options ...string) string {
	list := make([]string, len(paths))
	for i, path := range paths {
		list[i] = names.Literal(names.Glob(path))
	}
	options = append(options, "hive_partitioning = false", "can_have_nan = true")
	return "read_parquet([" + strings.Join(list, ", ") + "], " + strings.Join(options, ", ") + ")"
}

// ByPosition is an alias that gives a table's first columns the names that footer.Subset would.
// All of them are named, so that none of the file's own names can clash.
func ByPosition(columns int) string {
	list := make([]string, columns)
	for i := range list {
		list[i] = footer.SubsetName(i)
	}
	return " AS file(" + strings.Join(list, ", ") + ")"
}

const bucketFunction = "rlfs_bucket"

// groupSQL is an expression that is equal for the rows of one partition, and fit for a folder's name.
func groupSQL(p schema.Partition) string {
	column := names.Identifier(p.Column.Name)
	switch family := schema.FamilyOf(p.Column); {
	case p.Transform == schema.Bucket:
		return fmt.Sprintf("%s(%s::VARCHAR, %d, %d, %d)", bucketFunction, column, p.Column.Kind, p.Column.Scale, p.Buckets)
	case p.Transform != schema.Identity && p.Column.Kind == schema.TimestampNS: // a cast would round up to the next period
		return fmt.Sprintf("date_trunc('%s', CASE WHEN isfinite(%[2]s) THEN make_timestamp((epoch_ns(%[2]s) - (epoch_ns(%[2]s) %% 1000 + 1000) %% 1000) // 1000) ELSE %[2]s::TIMESTAMP END)",
			schema.TransformName(p.Transform), column)
	case p.Transform != schema.Identity:
		return fmt.Sprintf("date_trunc('%s', %s::TIMESTAMP)", schema.TransformName(p.Transform), column)
	case family == schema.Floats:
		return "(" + column + " + 0.0::DOUBLE)::VARCHAR" // which turns -0 into 0
	case p.Column.Kind == schema.Blob:
		return "sha256(" + column + ")"
	case p.Column.Kind == schema.Varchar, p.Column.Kind == schema.JSON:
		return fmt.Sprintf("CASE WHEN strlen(%[1]s) < 30 THEN 'x' || hex(%[1]s::VARCHAR) ELSE sha256(%[1]s::VARCHAR) END", column)
	}
	return column
}

// Output says how to write rows as Parquet.
type Output struct {
	// Columns are those of the query, to whose types it is cast.
	Columns []*schema.Column
	// Partitions, if any, each get files of their own.
	Partitions []schema.Partition
	// Order, if set, has passed ParseOrder.
	Order string
	// FileSize, if set, is the size at which a new file is begun.
	FileSize int64
	// GroupRows is the rows in a row group.
	GroupRows int64
}

// DefaultGroupRows is the size of a row group, unless rows are very wide.
const DefaultGroupRows = 122_880

// Write runs a query and writes its rows under a path that does not exist. It returns the files.
func (s *Session) Write(query, path string, out Output) ([]string, error) {
	casts := make([]string, len(out.Columns))
	for i, c := range out.Columns {
		casts[i] = storable("CAST("+footer.SubsetName(i)+" AS "+schema.EngineSQL(c)+")", schema.Path{c}) + " AS " + names.Identifier(c.Name)
	}
	query = "SELECT " + strings.Join(casts, ", ") + " FROM (" + query + ")" + ByPosition(len(casts))
	options := fmt.Sprintf("FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE %d", cmp.Or(out.GroupRows, DefaultGroupRows))
	if out.FileSize > 0 {
		options += fmt.Sprintf(", FILE_SIZE_BYTES %d", out.FileSize)
	}
	var groups, groupNames []string
	for i, p := range out.Partitions {
		name := UnusedName(out.Columns, fmt.Sprint("p", i))
		groups, groupNames = append(groups, groupSQL(p)+" AS "+name), append(groupNames, name)
	}
	if len(groups) > 0 {
		query = "SELECT *, " + strings.Join(groups, ", ") + " FROM (" + query + ")"
		options += ", PARTITION_BY (" + strings.Join(groupNames, ", ") + ")"
	}
	if out.Order != "" {
		options += ", ORDER_BY (" + out.Order + ")"
	}
	if err := s.Exec("COPY (" + query + ") TO " + names.Literal(path) + " (" + options + ")"); err != nil {
		for i, c := range out.Columns {
			if cause, ok := strings.CutSuffix(err.Error(), " when casting from source column "+footer.SubsetName(i)); ok {
				return nil, fault.Invalid.Errorf("%s, for column %s", cause, c.Name)
			}
		}
		return nil, err
	}
	var files []string
	err := filepath.WalkDir(path, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})
	slices.SortStableFunc(files, func(a, b string) int { // data_10 comes after data_9
		return cmp.Or(cmp.Compare(filepath.Dir(a), filepath.Dir(b)), cmp.Compare(len(a), len(b)))
	})
	if os.IsNotExist(err) { // there were no rows
		err = nil
	}
	return files, err
}

// UnusedName is a plain identifier, starting with stem, that is no column's name.
func UnusedName(columns []*schema.Column, stem string) string {
	for schema.Index(columns, stem) >= 0 {
		stem += "_"
	}
	return stem
}
