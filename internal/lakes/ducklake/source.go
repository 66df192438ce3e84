package ducklake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// SourceOptions say which DuckLake to open, and with what.
type SourceOptions struct {
	// Catalog is the absolute path of the catalog's file.
	Catalog string
	// DataPath, if set, replaces the one that the catalog records.
	DataPath string
	// Scratch is a path that the engine may read, at which the catalog is copied. DuckDB would lock
	// the original against the process that writes it, and fail if that has it open.
	Scratch string
	Engine  *engine.Engine
	Notice  lakes.Notice
}

// Source is a DuckLake as a lakes.Source.
type Source struct {
	*metadata
	engine *engine.Engine
	notice lakes.Notice
	// database is the name under which the engine has the catalog's copy.
	database string
	// home is the catalog's folder, and data where its files are.
	home string
	data store.Location
}

// Open reads a DuckLake's catalog.
func Open(ctx context.Context, options SourceOptions) (*Source, error) {
	if !filepath.IsAbs(options.Catalog) {
		return nil, fault.Usage.Errorf("the catalog's path must be absolute")
	}
	if err := copyCatalog(options.Catalog, options.Scratch); err != nil {
		return nil, err
	}

	s := &Source{engine: options.Engine, notice: options.Notice, database: uuid.NewString(), home: filepath.Dir(options.Catalog)}
	err := s.engine.With(ctx, func(session *engine.Session) error { return s.load(session, options) })
	if err != nil {
		s.Close(ctx)
		return nil, err
	}
	return s, nil
}

// load may run again, after the engine has run out of memory.
func (s *Source) load(session *engine.Session, options SourceOptions) error {
	err := session.Exec("ATTACH IF NOT EXISTS " + names.Literal(options.Scratch) + " AS " + names.Identifier(s.database) + " (TYPE duckdb, READ_ONLY)")
	if errors.Is(err, engine.ErrMemory) {
		return err
	}
	if err != nil {
		return fault.Invalid.Errorf("DuckDB cannot open it: %s", strings.ReplaceAll(err.Error(), options.Scratch, options.Catalog))
	}

	s.metadata, err = readMetadata(session, s.database)
	if err != nil {
		return err
	}
	s.data, err = store.Parse(joinPath(s.home, pathPart{text: cmp.Or(options.DataPath, s.dataPath)}))
	return err
}

// Close lets go of the catalog's copy.
func (s *Source) Close(ctx context.Context) {
	_ = s.engine.With(context.WithoutCancel(ctx), func(session *engine.Session) error { // it is only a copy
		return session.Exec("DETACH DATABASE IF EXISTS " + names.Identifier(s.database))
	})
}

// Outline returns the snapshots, and what has which name in each.
func (s *Source) Outline() *lakes.Outline {
	outline := &lakes.Outline{Kind: "DuckLake", Data: s.data, Versions: s.snapshots, Tables: map[int64]*lakes.Table{}}
	for _, row := range s.schemas {
		outline.Schemas = append(outline.Schemas, lakes.Schema{Life: row.Life, Name: row.name})
		outline.Marks = append(outline.Marks, lakes.Mark{Life: row.Life, Text: row.uuid})
	}
	for _, row := range s.views {
		outline.Views = append(outline.Views, s.outlineView(row)...)
	}
	for id, t := range s.tables {
		if len(t.names) > 0 { // else it has gone with its snapshots
			outline.Tables[id] = s.outlineTable(t)
		}
	}

	if s.macros > 0 {
		outline.Notices = append(outline.Notices, fmt.Sprintf("the DuckLake's %d macros are not imported", s.macros))
	}
	return outline
}

// fullName leaves the schema empty if that is not in the catalog.
func (m *metadata) fullName(schemaID int64, name string) names.Table {
	holder := m.schema(schemaID)
	if holder == nil {
		return names.Table{Name: name}
	}
	return names.Table{Schema: holder.name, Name: name}
}

// outlineView divides a view's life wherever its comment changes.
func (m *metadata) outlineView(row viewRow) (views []lakes.View) {
	bounds := []int64{row.Begin, row.End}
	for _, comment := range m.comments[row.id] {
		bounds = append(bounds, comment.Begin, comment.End)
	}
	slices.Sort(bounds)
	bounds = slices.Compact(bounds)

	for i, begin := range bounds {
		if !row.Has(begin) {
			continue
		}
		views = append(views, lakes.View{
			Life:        lakes.Life{Begin: begin, End: bounds[i+1]},
			Name:        m.fullName(row.schema, row.name),
			SQL:         row.sql,
			ColumnNames: row.columnNames,
			Comment:     commentAt(m.comments[row.id], 0, begin),
		})
	}
	return views
}

func (m *metadata) outlineTable(t *tableRows) *lakes.Table {
	table := &lakes.Table{}
	for _, row := range t.names {
		table.Names = append(table.Names, lakes.TableName{Life: row.Life, Name: m.fullName(row.schema, row.name)})
	}

	var bounds []int64
	for _, column := range t.columns {
		bounds = append(bounds, column.Begin, column.End)
	}
	for _, comment := range slices.Concat(t.columnComments, m.comments[t.id]) {
		bounds = append(bounds, comment.Begin, comment.End)
	}
	for _, partitioning := range t.partitionings {
		bounds = append(bounds, partitioning.Begin, partitioning.End)
	}
	slices.Sort(bounds)
	table.Redefinitions = slices.Compact(bounds)
	return table
}
