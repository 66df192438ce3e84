package hive

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Lake is a table of another format, whose folder keeps the files of old versions beside today's.
type Lake struct {
	Kind LakeKind
	// Folder is a path or a URL. For a DuckLake, it is only the folder in which a file was found.
	Folder string
}

// LakeKind is what messages call a lake.
type LakeKind string

// The kinds.
const (
	DeltaTable   LakeKind = "a Delta table"
	HudiTable    LakeKind = "a Hudi table"
	IcebergTable LakeKind = "an Iceberg table"
	PaimonTable  LakeKind = "a Paimon table"
	DuckLake     LakeKind = "a DuckLake"
	RlfsRoot     LakeKind = "an rlfs root"
)

const (
	icebergVersion  = `(v\d+|\d+-[0-9a-f-]{36})(\.gz)?\.metadata\.json(\.gz)?`
	icebergMetadata = `([^/]*\.metadata\.json(\.gz)?|[^/]*-m\d+\.avro|snap-\d[^/]*\.avro|version-hint\.text)`
)

// signs match the part of a file's path that lies in a lake's folder. A path is searched only if it has the hint,
// since a folder of many thousands of files may be listed every second.
var signs = []struct {
	kind    LakeKind
	hint    string
	pattern *regexp.Regexp
}{
	{DeltaTable, "/_delta_log/", regexp.MustCompile(`/_delta_log/`)},
	{HudiTable, "/.hoodie", regexp.MustCompile(`/\.hoodie(/|_partition_metadata)`)},
	{IcebergTable, "/metadata/", regexp.MustCompile(`/metadata/` + icebergMetadata + `$`)},
	{IcebergTable, ".metadata.json", regexp.MustCompile(`/` + icebergVersion + `$`)},
	{RlfsRoot, "/data/", regexp.MustCompile(`/data/[0-9a-f]{8}-[0-9a-f]{10}-[0-9a-f]{8}-[0-9a-f]{16}\.(parquet|pack)$`)},
	{RlfsRoot, "/log/", regexp.MustCompile(`/log/\d{13}/\d{16}$`)},
	{RlfsRoot, "/manifest/", regexp.MustCompile(`/manifest/[0-9a-f]{16}-[0-9a-f]{16}-\d+$`)},
	{PaimonTable, "/snapshot/", regexp.MustCompile(`/snapshot/snapshot-\d+$`)},
	{PaimonTable, "/bucket-", regexp.MustCompile(`(/[^/]+=[^/]*)*/bucket-\d+/(data|changelog)-[0-9a-f-]{36}-\d+\.\w+$`)},
	{DuckLake, "/ducklake-", regexp.MustCompile(`/ducklake-[0-9a-f-]{36}(-delete)?\.parquet$`)},
}

var (
	icebergMetadataName = regexp.MustCompile(`^` + icebergMetadata + `$`)
	withinTable         = regexp.MustCompile(`^(.+=.*|data|_change_data|bucket-\d+|[0-9A-Za-z]{2}|[01]{4,8}|[0-9a-f]{8})$`)
)

// LakeOfFile returns the table that a file's absolute path or URL shows it to belong to, or nil.
func LakeOfFile(file string) *Lake {
	for _, sign := range signs {
		if !strings.Contains(file, sign.hint) {
			continue
		}
		at := sign.pattern.FindStringIndex(file)
		if at != nil {
			return &Lake{Kind: sign.kind, Folder: file[:at[0]]}
		}
	}
	return nil
}

// IsIcebergMetadata reports whether a name is one that an Iceberg table has in its folder metadata.
func IsIcebergMetadata(name string) bool { return icebergMetadataName.MatchString(name) }

// MayBeWithinTable reports whether a name is like those of the folders that lakes make for their files: partitions,
// and the short hashes that spread files over a bucket.
func MayBeWithinTable(name string) bool { return withinTable.MatchString(name) }

// lakeAround returns the table that a folder is, or is a part of, or nil.
func (s *Search) lakeAround(ctx context.Context, place Place, folder string) *Lake {
	key := place.Name(folder)
	found, known := s.lakes[key]
	if known {
		return found
	}

	kind := lakeAt(ctx, place, folder)
	if kind != "" {
		found = &Lake{Kind: kind, Folder: key}
	} else if MayBeWithinTable(path.Base(folder)) {
		found = s.lakeAround(ctx, place, path.Dir(folder))
	}
	s.lakes[key] = found
	return found
}

// lakeAt returns the kind of table whose metadata lies directly in a folder, or "".
func lakeAt(ctx context.Context, place Place, folder string) LakeKind {
	if IsKey(folder) { // a partition, of which there may be thousands to ask about
		return ""
	}

	if isTableOfTree(ctx, place, folder) {
		return ""
	}

	sample := func(name string) []string { return place.Sample(ctx, path.Join(folder, name)) }
	switch {
	case len(sample("_delta_log")) > 0:
		return DeltaTable
	case len(sample(".hoodie")) > 0:
		return HudiTable
	case slices.ContainsFunc(sample("metadata"), IsIcebergMetadata):
		return IcebergTable
	case place.HasFile(ctx, path.Join(folder, "snapshot", "LATEST")):
		return PaimonTable
	}
	return ""
}

// isTableOfTree reports whether a folder is a table's in rlfs's own tree. That may have a _delta_log, but its data/ holds
// exactly the table's rows. These two files tell, and cost the tree next to nothing, where the log would have to be rendered.
func isTableOfTree(ctx context.Context, place Place, folder string) bool {
	return place.HasFile(ctx, path.Join(folder, "schema.sql")) && place.HasFile(ctx, path.Join(folder, "table.json"))
}

// Refusal says why a folder that holds some of the lake's files is not read as plain Parquet.
func (l *Lake) Refusal(shown string) error {
	advice := "rlfs does not read that format, so export its current rows as plain Parquet first"
	switch l.Kind {
	case DeltaTable, IcebergTable:
		advice = "give the table's own folder, " + l.Folder + ", to rlfs mount or rlfs import"
	case DuckLake:
		advice = "give its catalog to rlfs mount or rlfs import"
	case RlfsRoot:
		advice = "mount it from " + l.Folder + ", and read a table's data/ in the mount"
	}
	return fault.Invalid.Errorf("%s holds files of %s, which also keep rows that were deleted or replaced; %s", shown, l.Kind, advice)
}
