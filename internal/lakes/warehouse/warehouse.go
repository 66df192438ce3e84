// Package warehouse shows a folder of tables, and of schemas of tables, as a lakes.Warehouse.
//
// A subfolder that is a table belongs to the schema main. One that holds only other folders is a schema, and each
// folder in that is a table. Hive's ending is dropped from a schema's name, so sales and sales.db are one schema.
package warehouse

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Opener opens the table in a folder, which is of the kind Delta, Iceberg or Parquet.
type Opener func(ctx context.Context, kind layout.Kind, folder store.Location, name names.Table) (lakes.Lake, error)

const hiveEnding = ".db"

// warehouse is a lakes.Warehouse.
type warehouse struct {
	access  lakes.Access
	objects *store.Store
	open    Opener
	memory  memory
}

// New allows a warehouse's folder. It makes no request.
func New(ctx context.Context, access lakes.Access, folder store.Location, open Opener) (lakes.Warehouse, error) {
	objects, err := access.Folder(ctx, folder)
	if err != nil {
		return nil, err
	}
	return &warehouse{access: access, objects: objects, open: open}, nil
}

// FindSchema finds main even if it has no table, which only a listing of all could tell.
func (w *warehouse) FindSchema(ctx context.Context, schema string) (string, error) {
	return w.findSchema(ctx, schema, w.probeAfresh)
}

func (w *warehouse) findSchema(ctx context.Context, schema string, probe prober) (string, error) {
	if schema == names.DefaultSchema {
		return schema, nil
	}
	notFound := fault.NotFound.Errorf("%s has no schema %s", w.objects.Location, names.Join(schema))
	if !isVisible(schema) {
		return "", notFound
	}

	folders, err := w.probeAll(ctx, schemaKeys(schemaName(schema)), probe)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(folders, folder.isSchema) {
		return schemaName(schema), nil
	}
	for _, f := range folders {
		if errors.Is(f.Problem, store.ErrDenied) {
			return "", f.Problem
		}
	}

	alike, err := w.schemasLike(ctx, schema)
	if err != nil {
		return "", err
	}
	return onlyOne(alike, notFound)
}

func (w *warehouse) FindTable(ctx context.Context, name names.Table) (names.Table, error) {
	notFound := w.noTable(name)
	if !isVisible(name.Name) {
		return names.Table{}, notFound
	}
	schema, err := w.findSchema(ctx, name.Schema, w.probe)
	if err != nil {
		return names.Table{}, err
	}
	name.Schema = schema

	homes, err := w.homesOf(ctx, name, w.probeAfresh)
	if err != nil {
		return names.Table{}, err
	}
	if len(homes) > 0 {
		return name, nil
	}

	alike, err := w.tablesIn(ctx, schema, func(other string) bool { return names.Fold(other) == names.Fold(name.Name) })
	if err != nil {
		return names.Table{}, err
	}
	name.Name, err = onlyOne(alike, notFound)
	return name, err
}

func (w *warehouse) noTable(name names.Table) error {
	return fault.NotFound.Errorf("%s has no table %s", w.objects.Location, name)
}

// onlyOne picks among the names that differ only in case from one that is not there.
func onlyOne(alike []string, notFound error) (string, error) {
	switch len(alike) {
	case 0:
		return "", notFound
	case 1:
		return alike[0], nil
	}
	return "", fault.NotFound.Errorf("%w, but it has %s; spell one of those as it is", notFound, strings.Join(alike, " and "))
}

func (w *warehouse) Open(ctx context.Context, name names.Table) (lakes.Lake, error) {
	if !isVisible(name.Schema) || !isVisible(name.Name) {
		return nil, w.noTable(name)
	}
	homes, err := w.homesOf(ctx, name, w.probe)
	if err != nil {
		return nil, err
	}

	switch {
	case len(homes) == 0:
		return nil, w.noTable(name)
	case len(homes) > 1:
		return nil, fault.Invalid.Errorf("both %s and %s would be the table %s; rename one, or give it as a source of its own",
			w.locationOf(homes[0].key), w.locationOf(homes[1].key), name)
	case homes[0].Problem != nil:
		return nil, homes[0].Problem
	}

	kind := homes[0].Kind
	if kind == layout.Folders { // nothing lies deeper than a schema's tables, so these are folders of its files
		kind = layout.Parquet
	}
	return w.open(ctx, kind, w.locationOf(homes[0].key), name)
}

// homesOf returns the folders that are a table of some name, as it is spelled. There should be just one.
func (w *warehouse) homesOf(ctx context.Context, name names.Table, probe prober) (homes []folder, _ error) {
	parents := schemaKeys(name.Schema)
	if name.Schema == names.DefaultSchema {
		parents = append(parents, "")
	}
	var keys []string
	for _, parent := range parents {
		keys = append(keys, parent+name.Name+"/")
	}
	candidates, err := w.probeAll(ctx, keys, probe)
	if err != nil {
		return nil, err
	}

	for i, candidate := range candidates {
		if !candidate.isTable() {
			continue
		}
		isHome, err := w.holdsTables(ctx, parents[i])
		if err != nil {
			return nil, err
		}
		if isHome {
			homes = append(homes, candidate)
		}
	}
	return homes, nil
}

// holdsTables is false for a folder that is itself a table, whose subfolders are not.
func (w *warehouse) holdsTables(ctx context.Context, key string) (bool, error) {
	if key == "" {
		return true, nil
	}
	parent, err := w.probe(ctx, key)
	return parent.isSchema(), err
}

// Close leaves the store to its Places.
func (w *warehouse) Close(context.Context) {}

func (w *warehouse) locationOf(key string) store.Location { return w.objects.Location.Join(key) }

// schemaKeys returns the folders that may be a schema.
func schemaKeys(schema string) []string { return []string{schema + "/", schema + hiveEnding + "/"} }

// schemaName takes the name of a folder.
func schemaName(name string) string {
	stem := strings.TrimSuffix(name, hiveEnding)
	if strings.HasSuffix(stem, hiveEnding) { // dropping one would leave a name that loses another when it is looked up
		return name
	}
	return stem
}

// isVisible reports whether a folder of some name could be a schema or a table.
func isVisible(name string) bool {
	isOneFolder := store.CheckKey(name) == nil && !strings.Contains(name, "/")
	return isOneFolder && !hive.IsHidden(name) && names.Check("table", name, "") == nil
}
