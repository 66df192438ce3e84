package hive

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// lake is a table of another format, whose folder keeps the files of old versions beside today's.
type lake struct {
	// kind has its article: "a Delta table".
	kind   string
	folder string
}

const (
	deltaTable   = "a Delta table"
	hudiTable    = "a Hudi table"
	icebergTable = "an Iceberg table"
	paimonTable  = "a Paimon table"
	duckLake     = "a DuckLake"
	rlfsRoot     = "an rlfs root"
)

var (
	icebergVersion  = regexp.MustCompile(`/(v\d+|\d+-[0-9a-f-]{36})(\.gz)?\.metadata\.json(\.gz)?$`)
	icebergMetadata = regexp.MustCompile(`(\.metadata\.json(\.gz)?|-m\d+\.avro|^snap-\d.*\.avro|^version-hint\.text)$`)
	rlfsObject      = regexp.MustCompile(`/data/[0-9a-f]{8}-[0-9a-f]{10}-[0-9a-f]{8}-[0-9a-f]{16}\.(parquet|pack)$`)
	paimonSnapshot  = regexp.MustCompile(`/snapshot/snapshot-\d+$`)
	duckLakeFile    = regexp.MustCompile(`/ducklake-[0-9a-f-]{36}(-delete)?\.parquet$`)
	// withinTable matches the folders that such tables make for their files: partitions, and the
	// short hashes that spread files over a bucket.
	withinTable = regexp.MustCompile(`^(.+=.*|data|_change_data|bucket-\d+|[0-9A-Za-z]{2}|[01]{4,8}|[0-9a-f]{8})$`)
)

// lakeOfFile returns the kind of table that a file's path shows it to belong to, or "".
func lakeOfFile(file string) string {
	switch {
	case strings.Contains(file, "/_delta_log/"):
		return deltaTable
	case strings.Contains(file, "/.hoodie/"):
		return hudiTable
	case icebergVersion.MatchString(file):
		return icebergTable
	case path.Base(path.Dir(file)) == "metadata" && icebergMetadata.MatchString(path.Base(file)):
		return icebergTable
	case rlfsObject.MatchString(file):
		return rlfsRoot
	case paimonSnapshot.MatchString(file):
		return paimonTable
	case duckLakeFile.MatchString(file):
		return duckLake
	}
	return ""
}

// lakeAround returns the table that a folder is, or is a part of, or nil.
func (s *Search) lakeAround(ctx context.Context, place Place, folder string) *lake {
	key := place.Name(folder)
	found, known := s.lakes[key]
	if known {
		return found
	}

	kind := lakeAt(ctx, place, folder)
	if kind != "" {
		found = &lake{kind: kind, folder: key}
	} else if withinTable.MatchString(path.Base(folder)) {
		found = s.lakeAround(ctx, place, path.Dir(folder))
	}
	s.lakes[key] = found
	return found
}

// lakeAt returns the kind of table whose metadata lies directly in a folder, or "".
func lakeAt(ctx context.Context, place Place, folder string) string {
	if isKey(folder) { // a partition, of which there may be thousands to ask about
		return ""
	}

	sample := func(name string) []string { return place.Sample(ctx, path.Join(folder, name)) }
	switch {
	case len(sample("_delta_log")) > 0:
		return deltaTable
	case len(sample(".hoodie")) > 0:
		return hudiTable
	case slices.ContainsFunc(sample("metadata"), icebergMetadata.MatchString):
		return icebergTable
	case place.HasFile(ctx, path.Join(folder, "snapshot", "LATEST")):
		return paimonTable
	}
	return ""
}

func refuseLake(shown, kind string) error {
	advice := "export its current rows first, or name the files that are live"
	switch kind {
	case duckLake:
		advice = "bring it over with rlfs import and its catalog file, or name the files that are live"
	case rlfsRoot:
		advice = "mount it, and give a table's data/ in the mount"
	}
	return fault.Invalid.Errorf("%s holds files of %s, which also keep rows that were deleted or replaced; %s", shown, kind, advice)
}
