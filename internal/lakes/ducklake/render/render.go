// Package render writes a described snapshot as a DuckLake catalog. It is apart from the package that reads
// catalogs, so that a program which only mounts does not link the drivers of SQLite and PostgreSQL.
package render

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/spec"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Options say what a catalog needs besides a description.
type Options struct {
	// DataPath is the folder that holds those of the schemas.
	DataPath string
	// ExtraInfo is kept with the snapshot, as its commit_extra_info.
	ExtraInfo string
	// Notice, if set, is told of what DuckLake cannot keep. None of that affects the rows.
	Notice func(string)
	// Place, if set, puts a table's files where the catalog expects them, and calls add with each as it then is.
	// Otherwise the files are listed as they are described.
	Place func(placement Placement, add func(description.File) error) error
	// Overlay, if set, makes a catalog that is only to be read.
	Overlay *Overlay
}

// Placement is what a catalog expects of a table's files.
type Placement struct {
	Table *description.Table
	// Folder starts at the data path.
	Folder string
	// Columns are the table's, under the ids that DuckLake looks for in the files.
	Columns []*schema.Column
}

// A catalog that is no overlay has two snapshots, as DuckLake itself would make them: one with the schema main, and one with the rest.
const (
	emptySnapshot = 0
	fullSnapshot  = 1
)

// schemaVersion is that of the snapshot with the tables.
const schemaVersion = 1

// renderer turns a description into rows. The package spec names their columns.
type renderer struct {
	out     *catalogWriter
	options Options
	queries map[*description.View]string

	// first is the snapshot that has the schema main, and last is the one that has the rest. They are the same in an overlay.
	first, last int64
	// nextID is for a schema, a table, a view or a partitioning, and nextFile is for a file or a name mapping.
	nextID, nextFile int64
	// changes are those of the last snapshot, but for the making of main.
	changes []string
}

// Catalog writes a described snapshot as a catalog, in a new file. After a failure, the session's engine is of no further use.
//
// The catalog must hold up when DuckLake goes on to change the lake, so it follows what DuckDB's extension assumes, which is
// more than the specification says.
func Catalog(s *engine.Session, path string, snapshot *description.Snapshot, options Options) error {
	schemas := mainFirst(snapshot.Schemas)
	queries, err := viewQueries(s, schemas)
	if err != nil {
		return err
	}

	return writeCatalog(s, path, options.Overlay != nil, func(out *catalogWriter) error {
		r := &renderer{out: out, options: options, queries: queries, first: emptySnapshot, last: fullSnapshot}
		if options.Overlay != nil {
			r.first = options.Overlay.Snapshot
			r.last = options.Overlay.Snapshot
		}

		for _, described := range schemas {
			if err := r.addSchema(described); err != nil {
				return err
			}
		}

		r.addSettings()
		r.addSnapshots(snapshot)
		return nil
	})
}

// mainFirst starts with main, even if that is not among the schemas, since every DuckLake has it as its schema 0.
func mainFirst(schemas []description.Schema) []description.Schema {
	ordered := []description.Schema{{Name: names.DefaultSchema}}
	for _, s := range schemas {
		if names.Fold(s.Name) == names.DefaultSchema {
			ordered[0] = s
			continue
		}
		ordered = append(ordered, s)
	}
	return ordered
}

func (r *renderer) newID() int64 {
	id := r.nextID
	r.nextID++
	return id
}

func (r *renderer) newFileID() int64 {
	id := r.nextFile
	r.nextFile++
	return id
}

func (r *renderer) uuidOf(id int64) uuid.UUID {
	if r.options.Overlay != nil {
		return r.options.Overlay.uuidOf(id)
	}
	return uuid.New()
}

func (r *renderer) notice(format string, args ...any) {
	if r.options.Notice != nil {
		r.options.Notice(fmt.Sprintf(format, args...))
	}
}

var plainFolderName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// folderFor is a name itself if that is harmless in a path, and otherwise an id, as in DuckLake.
func folderFor(name string, id uuid.UUID) string {
	if plainFolderName.MatchString(name) {
		return name + "/"
	}
	return id.String() + "/"
}

// renderedSchema is what the members of a schema need to know of it.
type renderedSchema struct {
	id           int64
	name, folder string
}

func (r *renderer) addSchema(described description.Schema) error {
	parent := renderedSchema{id: r.newID(), name: names.DefaultSchema}
	begin := r.first
	if names.Fold(described.Name) != names.DefaultSchema {
		parent.name = described.Name
		begin = r.last
		r.changes = append(r.changes, "created_schema:"+names.Identifier(parent.name))
	}

	unique := r.uuidOf(parent.id)
	parent.folder = folderFor(parent.name, unique)
	if r.options.Overlay != nil {
		parent.folder = r.options.Overlay.SchemaFolder(described.Name)
	}
	r.out.add("schema", parent.id, unique, begin, nil, parent.name, parent.folder, true)

	for _, member := range described.Members {
		if member.View != nil {
			r.addView(parent, member.View)
			continue
		}
		if err := r.addTable(parent, member.Table); err != nil {
			return fmt.Errorf("table %s: %w", member.Table.Name, err)
		}
	}
	return nil
}

func (r *renderer) addComment(id int64, text string) {
	if text != "" {
		r.out.add("tag", id, r.last, nil, "comment", text)
	}
}

func (r *renderer) addSettings() {
	r.out.add("metadata", "version", spec.Version)
	r.out.add("metadata", "created_by", "rlfs")
	r.out.add("metadata", "data_path", r.options.DataPath+"/")
	r.out.add("metadata", "encrypted", "false")
}

func (r *renderer) addSnapshots(snapshot *description.Snapshot) {
	const madeMain = `created_schema:"main"`
	if r.options.Overlay != nil {
		r.addLastSnapshot(snapshot, append([]string{madeMain}, r.changes...))
		return
	}

	// Of two snapshots with one time, AT (TIMESTAMP => …) could pick the empty one.
	r.out.add("snapshot", r.first, snapshot.Time.Add(-time.Microsecond), 0, 1, 0)
	r.out.add("snapshot_changes", r.first, madeMain)
	if len(r.changes) > 0 {
		r.addLastSnapshot(snapshot, r.changes)
	}
}

func (r *renderer) addLastSnapshot(snapshot *description.Snapshot, changes []string) {
	r.out.add("snapshot", r.last, snapshot.Time, schemaVersion, r.nextID, r.nextFile)
	r.out.add("snapshot_changes", r.last, strings.Join(changes, ","),
		nullIfEmpty(snapshot.Author), nullIfEmpty(snapshot.Message), nullIfEmpty(r.options.ExtraInfo))
}

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
