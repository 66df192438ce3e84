package engine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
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
func groupSQL(p partitioning.Key) string {
	column := names.Identifier(p.Column.Name)
	switch family := schema.FamilyOf(p.Column); {
	case p.Transform == partitioning.Bucket:
		return fmt.Sprintf("%s(%s::VARCHAR, %d, %d, %d)", bucketFunction, column, p.Column.Kind, p.Column.Scale, p.Buckets)
	case p.Transform != partitioning.Identity && p.Column.Kind == schema.TimestampNS: // a cast would round up to the next period
		return fmt.Sprintf("date_trunc('%s', CASE WHEN isfinite(%[2]s) THEN make_timestamp((epoch_ns(%[2]s) - (epoch_ns(%[2]s) %% 1000 + 1000) %% 1000) // 1000) ELSE %[2]s::TIMESTAMP END)",
			partitioning.TransformName(p.Transform), column)
	case p.Transform != partitioning.Identity:
		return fmt.Sprintf("date_trunc('%s', %s::TIMESTAMP)", partitioning.TransformName(p.Transform), column)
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
	Partitions []partitioning.Key
	// Order, if set, has passed ParseOrder.
	Order string
	// FileSize, if set, is the size at which a new file is begun.
	FileSize int64
	// GroupRows is the rows in a row group.
	GroupRows int64
	// OneGroup puts all rows in one row group, whatever they take in memory.
	OneGroup bool
}

// DefaultGroupRows is the size of a row group, unless rows are very wide.
const DefaultGroupRows = 122_880

// groupOptions end a row group at a size in memory too, since compressed bytes say little of that.
func (s *Session) groupOptions(out Output) string {
	if out.OneGroup {
		return fmt.Sprint("ROW_GROUP_SIZE ", 2*out.GroupRows+DefaultGroupRows)
	}
	bytes := 48 << 20
	if s.Alone {
		bytes = 16 << 20
	}
	return fmt.Sprintf("ROW_GROUP_SIZE %d, ROW_GROUP_SIZE_BYTES %d", cmp.Or(out.GroupRows, DefaultGroupRows), bytes)
}

// TypedSQL gives a query's columns the names and the types of a table's.
func TypedSQL(query string, columns []*schema.Column) string {
	casts := make([]string, len(columns))
	for i, c := range columns {
		casts[i] = storable("CAST("+footer.SubsetName(i)+" AS "+schema.EngineSQL(c)+")", schema.Path{c}) + " AS " + names.Identifier(c.Name)
	}
	return "SELECT " + strings.Join(casts, ", ") + " FROM (" + query + ")" + ByPosition(len(casts))
}

// GroupsSQL lists expressions that are all equal for the rows of one partition.
func GroupsSQL(partitions []partitioning.Key) string {
	list := make([]string, len(partitions))
	for i, p := range partitions {
		list[i] = groupSQL(p)
	}
	return strings.Join(list, ", ")
}

// Write runs a query and writes its rows under a path that does not exist. It returns the files.
func (s *Session) Write(query, path string, out Output) ([]string, error) {
	query = TypedSQL(query, out.Columns)
	options := "COMPRESSION zstd, " + s.groupOptions(out)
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

	files, err := s.copyTo(query, path, options)
	return files, BlameColumn(err, out.Columns)
}

// BlameColumn names the column in the error of a cast that TypedSQL made.
func BlameColumn(err error, columns []*schema.Column) error {
	if err == nil {
		return nil
	}
	for i, c := range columns {
		if cause, ok := strings.CutSuffix(err.Error(), " when casting from source column "+footer.SubsetName(i)); ok {
			return fault.Invalid.Errorf("%s, for column %s", cause, c.Name)
		}
	}
	return err
}

// Spool writes a query's rows, in order and as they are, to one file that a later query is to read.
func (s *Session) Spool(query, path string) error {
	_, err := s.copyTo(query, path, "COMPRESSION lz4, "+s.groupOptions(Output{}))
	return err
}

// Deal is Spool to a folder, with files of their own for each value of one column, which they leave out.
// It returns each value's files.
func (s *Session) Deal(query, path, column string) ([][]string, error) {
	files, err := s.copyTo(query, path, "COMPRESSION lz4, PARTITION_BY ("+column+"), "+s.groupOptions(Output{}))
	var lots [][]string
	for i, file := range files {
		if i == 0 || filepath.Dir(file) != filepath.Dir(files[i-1]) {
			lots = append(lots, nil)
		}
		lots[len(lots)-1] = append(lots[len(lots)-1], file)
	}
	return lots, err
}

func (s *Session) copyTo(query, path, options string) ([]string, error) {
	err := s.Exec("COPY (" + query + ") TO " + names.Literal(path) + " (FORMAT parquet, " + options + ")")
	if err != nil {
		_ = os.RemoveAll(path) // to make room for the next try
		return nil, err
	}

	var files []string
	err = filepath.WalkDir(path, func(path string, entry os.DirEntry, err error) error {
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

// NamesSQL lists columns by name.
func NamesSQL(columns []*schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = names.Identifier(c.Name)
	}
	return strings.Join(list, ", ")
}
