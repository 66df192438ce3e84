package engine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
)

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
	// OneGroup puts all rows in one row group, however much memory they need.
	OneGroup bool
}

// DefaultGroupRows is the size of a row group, unless rows are very wide.
const DefaultGroupRows = 122_880

// groupOptions are COPY's options for row groups. They end one at a size in memory too, since compressed bytes say little of that.
func (s *Session) groupOptions(out Output) string {
	if out.OneGroup {
		return fmt.Sprint("ROW_GROUP_SIZE ", 2*out.GroupRows+DefaultGroupRows) // far more rows than there are
	}

	bytes := 48 << 20
	if s.Alone {
		bytes = 16 << 20
	}
	return fmt.Sprintf("ROW_GROUP_SIZE %d, ROW_GROUP_SIZE_BYTES %d", cmp.Or(out.GroupRows, DefaultGroupRows), bytes)
}

// Write runs a query and writes its rows under a path that does not exist. It returns the files.
func (s *Session) Write(query, path string, out Output) ([]string, error) {
	query = TypedSQL(query, out.Columns)
	options := "COMPRESSION zstd, " + s.groupOptions(out)
	if out.FileSize > 0 {
		options += fmt.Sprintf(", FILE_SIZE_BYTES %d", out.FileSize)
	}

	// COPY leaves the columns that it partitions by out of the files, so each key gets an extra one.
	var keys, keyNames []string
	for i, key := range out.Partitions {
		name := UnusedName(out.Columns, fmt.Sprint("p", i))
		keys = append(keys, PartitionSQL(key, names.Identifier(key.Column.Name))+" AS "+name)
		keyNames = append(keyNames, name)
	}
	if len(keys) > 0 {
		query = "SELECT *, " + strings.Join(keys, ", ") + " FROM (" + query + ")"
		options += ", PARTITION_BY (" + strings.Join(keyNames, ", ") + ")"
	}
	if out.Order != "" {
		options += ", ORDER_BY (" + out.Order + ")"
	}

	files, err := s.copyTo(query, path, options)
	if err != nil {
		return nil, BlameColumn(err, out.Columns)
	}
	return files, nil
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
	if err != nil {
		return nil, err
	}

	var lots [][]string
	for i, file := range files {
		if i == 0 || filepath.Dir(file) != filepath.Dir(files[i-1]) {
			lots = append(lots, nil)
		}
		lots[len(lots)-1] = append(lots[len(lots)-1], file)
	}
	return lots, nil
}

func (s *Session) copyTo(query, path, options string) ([]string, error) {
	err := s.Exec("COPY (" + query + ") TO " + names.Literal(path) + " (FORMAT parquet, " + options + ")")
	if err != nil {
		_ = os.RemoveAll(path) // to make room for the next try
		return nil, err
	}
	return writtenFiles(path)
}

// writtenFiles lists the files that COPY has made at a path: by folder, and then in the order of their rows.
func writtenFiles(path string) ([]string, error) {
	var files []string
	err := filepath.WalkDir(path, func(path string, entry os.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	if err != nil && !os.IsNotExist(err) { // without rows, there may be no file
		return nil, err
	}

	slices.SortStableFunc(files, func(a, b string) int {
		if byFolder := cmp.Compare(filepath.Dir(a), filepath.Dir(b)); byFolder != 0 {
			return byFolder
		}
		return cmp.Compare(len(a), len(b)) // data_10 comes after data_9
	})
	return files, nil
}
