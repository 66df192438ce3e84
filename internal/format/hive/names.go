package hive

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The endings of Parquet files, and of all that can be appended.
var (
	ParquetEndings = []string{".parquet", ".parq", ".pq"}
	AllEndings     = append([]string{".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson"}, ParquetEndings...)
)

// successMarker is the file that Hadoop's and Spark's jobs write last.
const successMarker = "_SUCCESS"

// ending is that of a file's name, compression aside.
func ending(name string) string {
	name = strings.ToLower(name)
	name = strings.TrimSuffix(name, ".gz")
	name = strings.TrimSuffix(name, ".zst")
	return path.Ext(name)
}

// IsParquetName reports whether a file's name says that it is Parquet.
func IsParquetName(name string) bool { return slices.Contains(ParquetEndings, ending(name)) }

// MayBeData reports whether a file's name has no ending, as those that Hive and Trino write, and is no sidecar's.
func MayBeData(name string) bool {
	return ending(name) == "" && !marker.MatchString(name) && !sidecar.MatchString(name)
}

// MarksTable reports whether a file is one that a job leaves at the top of a table that it has written.
func MarksTable(name string) bool {
	return name == successMarker || name == "_metadata" || name == "_common_metadata"
}

// IsHidden is Hadoop's rule for what a folder's reader passes over.
func IsHidden(relative string) bool {
	for part := range strings.SplitSeq(relative, "/") {
		isJobsOwn := strings.HasPrefix(part, "_") && !strings.Contains(part, "=") // a key may start with an underscore
		if isJobsOwn || strings.HasPrefix(part, ".") {
			return true
		}
	}
	return false
}

// marker matches what jobs leave beside their parts to track their own work.
var marker = regexp.MustCompile(`^(_SUCCESS|_temporary|_metadata|_common_metadata|_(started|committed)_.*|.*\.crc|.*_\$folder\$)$`)

// sidecar matches the files that describe an export. The only CSV among them is Athena's, in the last
// pattern, since a plain "manifest.csv" is more likely to be data.
var sidecar = regexp.MustCompile(`(?i)^(` + strings.Join([]string{
	`.*manifest(\.json|\.checksum)?`,
	`manifest-(summary|files)\.(json|md5|checksum)`,
	`export_(tables_)?info_.*\.json`,
	`(.*[._-])?(schema|metadata)\.json|datapackage\.json|.*\.metadata`,
	`readme|license|success|done|(md5|sha\d+)sums|checksums`,
	`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}-manifest\.csv`,
}, "|") + `)$`)

// WithoutSidecars takes several paths, as a shell's * gives them, and leaves out markers and sidecars.
// If nothing else is left it keeps them all, since the user must have meant them. A folder or a URL is never a sidecar.
func WithoutSidecars[T any](given []T, pathOf func(T) string) (data []T, notices []string) {
	var described []string
	for _, item := range given {
		name := path.Base(pathOf(item))
		switch {
		case marker.MatchString(name):
			continue
		case sidecar.MatchString(name) && !mayBeFolder(pathOf(item)):
			described = append(described, pathOf(item))
		default:
			data = append(data, item)
		}
	}

	if len(data) == 0 {
		return slices.Clone(given), nil
	}
	return data, sidecarNotices(described)
}

func mayBeFolder(path string) bool {
	isURL := strings.Contains(path, "://")
	return isURL || isFolder(path)
}

func sidecarNotices(paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("passed over %s, named like a manifest or another description of the data; if it holds rows, load it by itself", List(paths))}
}

// List names a few of many files.
func List(paths []string) string {
	const most = 3
	if len(paths) <= most {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
}
