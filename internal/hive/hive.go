// Package hive reads folders of data files, whose paths may hold columns as key=value.
package hive

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/names"
)

// Constants returns the columns in a file's path, which is relative to the folder that the user gave.
func Constants(relative string) (constants []*api.Constant) {
	for folder := range strings.SplitSeq(path.Dir(relative), "/") {
		key, value, isKey := strings.Cut(folder, "=")
		if !isKey || key == "" {
			continue
		}
		constant := &api.Constant{Column: unescape(key)}
		if value != names.HiveNull && value != "NULL" { // older DuckDB wrote the second
			constant.Value = new(unescape(value))
		}
		constants = append(constants, constant)
	}
	return constants
}

func unescape(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil && utf8.ValidString(unescaped) {
		return unescaped
	}
	return text
}

// Finder sorts the files of a folder into data and the rest.
type Finder struct {
	// Folder is what messages call the folder.
	Folder string
	// Endings are those that data has, compression aside. A name without any counts as data too.
	Endings []string

	found, skipped int
	example        string
}

// The endings of Parquet files, and of all that can be appended.
var (
	ParquetEndings = []string{".parquet", ".parq", ".pq"}
	AllEndings     = append([]string{".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson"}, ParquetEndings...)
)

// IsData reports whether a file, by its path in the folder, holds rows.
func (f *Finder) IsData(relative string) (bool, error) {
	if strings.Contains("/"+relative, "/_delta_log/") || strings.Contains("/"+relative, "/.hoodie/") || strings.HasSuffix(relative, ".metadata.json") {
		return false, fault.Invalid.Errorf("%s is a Delta, Hudi or Iceberg table, whose files also hold rows that were deleted; export its current rows first", f.Folder)
	}
	for part := range strings.SplitSeq(relative, "/") {
		if strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.Contains(part, "=") { // _SUCCESS, checksums and the like
			return false, nil
		}
	}
	ending := path.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(relative), ".gz"), ".zst"))
	if ending == "" && !strings.HasSuffix(relative, "_$folder$") || slices.Contains(f.Endings, ending) {
		f.found++
		return true, nil
	}
	f.skipped, f.example = f.skipped+1, cmp.Or(f.example, relative)
	return false, nil
}

// Finish fails if there was no data, and otherwise returns a notice if other files were passed over.
func (f *Finder) Finish() (notices []string, err error) {
	if f.found == 0 {
		return nil, fault.NotFound.Errorf("%s holds no file that ends in %s", f.Folder, strings.Join(f.Endings, ", "))
	}
	if f.skipped > 0 {
		notices = append(notices, fmt.Sprintf("%s: passed over %d files that do not look like data, such as %s", f.Folder, f.skipped, f.example))
	}
	return notices, nil
}
