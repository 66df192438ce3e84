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
}

// Placement is what a catalog expects of a table's files.
type Placement struct {
	Table *description.Table
	// Folder starts at the data path.
	Folder string
	// Columns are the table's, under the ids that DuckLake looks for in the files.
	Columns []*schema.Column
}

// A rendered catalog has two snapshots, as DuckLake itself would make them: one with the schema main, and one with the rest.
const (
	emptySnapshot = 0
	fullSnapshot  = 1
)

// renderer turns a description into rows. The layout in write.go names their columns.
type renderer struct {
	out     *catalogWriter
	options Options
	queries map[*description.View]string

	// nextID is for a schema, a table, a view or a partitioning, and nextFile is for a file.
	nextID, nextFile int64
	// changes are those of fullSnapshot.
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

	return writeCatalog(s, path, func(out *catalogWriter) error {
		r := &renderer{out: out, options: options, queries: queries}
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
			ordered[0].Members = s.Members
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
	unique := uuid.New()
	parent := renderedSchema{id: r.newID(), name: described.Name, folder: folderFor(described.Name, unique)}

	begin := emptySnapshot
	if parent.name != names.DefaultSchema {
		begin = fullSnapshot
		r.changes = append(r.changes, "created_schema:"+names.Identifier(parent.name))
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
		r.out.add("tag", id, fullSnapshot, nil, "comment", text)
	}
}

func (r *renderer) addSettings() {
	r.out.add("metadata", "version", spec.Version)
	r.out.add("metadata", "created_by", "rlfs")
	r.out.add("metadata", "data_path", r.options.DataPath+"/")
	r.out.add("metadata", "encrypted", "false")
}

func (r *renderer) addSnapshots(snapshot *description.Snapshot) {
	// Of two snapshots with one time, AT (TIMESTAMP => …) could pick the empty one.
	r.out.add("snapshot", emptySnapshot, snapshot.Time.Add(-time.Microsecond), emptySnapshot, 1, 0)
	r.out.add("snapshot_changes", emptySnapshot, `created_schema:"main"`)
	if len(r.changes) == 0 {
		return
	}

	r.out.add("snapshot", fullSnapshot, snapshot.Time, fullSnapshot, r.nextID, r.nextFile)
	r.out.add("snapshot_changes", fullSnapshot, strings.Join(r.changes, ","),
		nullIfEmpty(snapshot.Author), nullIfEmpty(snapshot.Message), nullIfEmpty(r.options.ExtraInfo))
}

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
