package warehouse

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

func anyName(string) bool { return true }

func (w *warehouse) Schemas(ctx context.Context) (schemas []string, _ error) {
	folders, err := w.foldersIn(ctx, "", anyName)
	if err != nil {
		return nil, err
	}

	for _, f := range folders {
		switch {
		case f.isSchema():
			schemas = append(schemas, schemaName(f.name()))
		case f.isTable():
			schemas = append(schemas, names.DefaultSchema)
		}
	}
	return sortedOnce(schemas), nil
}

// schemasLike returns the schemas that have a name in any case.
func (w *warehouse) schemasLike(ctx context.Context, schema string) (alike []string, _ error) {
	folded := names.Fold(schemaName(schema))
	folders, err := w.foldersIn(ctx, "", func(name string) bool { return names.Fold(schemaName(name)) == folded })
	if err != nil {
		return nil, err
	}

	for _, f := range folders {
		if f.isSchema() {
			alike = append(alike, schemaName(f.name()))
		}
	}
	if len(alike) == 0 && folded == names.DefaultSchema {
		return []string{names.DefaultSchema}, nil
	}
	return sortedOnce(alike), nil
}

func (w *warehouse) Tables(ctx context.Context, schema string) ([]string, error) {
	schema, err := w.findSchema(ctx, schema, w.probe)
	if err != nil {
		return nil, err
	}
	return w.tablesIn(ctx, schema, anyName)
}

// tablesIn returns those of a schema's tables whose names are wanted.
func (w *warehouse) tablesIn(ctx context.Context, schema string, isWanted func(string) bool) (tables []string, _ error) {
	parents, err := w.parentsOf(ctx, schema)
	if err != nil {
		return nil, err
	}

	for _, parent := range parents {
		folders, err := w.foldersIn(ctx, parent, isWanted)
		if err != nil {
			return nil, err
		}
		for _, f := range folders {
			if f.isTable() {
				tables = append(tables, f.name())
			}
		}
	}
	return sortedOnce(tables), nil
}

// parentsOf returns the keys of the folders that hold a schema's tables.
func (w *warehouse) parentsOf(ctx context.Context, schema string) (parents []string, _ error) {
	folders, err := w.probeAll(ctx, schemaKeys(schema), w.probe)
	if err != nil {
		return nil, err
	}

	for _, f := range folders {
		if f.isSchema() {
			parents = append(parents, f.key)
		}
	}
	if schema == names.DefaultSchema {
		parents = append(parents, "")
	}
	return parents, nil
}

// foldersIn lists a folder, and probes those of its subfolders whose names are wanted.
func (w *warehouse) foldersIn(ctx context.Context, parent string, isWanted func(string) bool) ([]folder, error) {
	level, err := w.objects.WholeLevel(ctx, parent, w.access.CheckFileCount)
	if err != nil {
		return nil, w.explain(err)
	}
	w.memory.forgetOld()

	var keys []string
	for _, name := range layout.Subfolders(w.objects, level) {
		if isVisible(name) && isWanted(name) {
			keys = append(keys, path.Join(parent, name)+"/")
		}
	}
	return w.probeAll(ctx, keys, w.probe)
}

func (w *warehouse) explain(err error) error {
	if errors.Is(err, store.ErrNoRoot) {
		return fault.NotFound.Errorf("%s is not there", w.objects.Location)
	}
	return err
}

func sortedOnce(all []string) []string {
	slices.Sort(all)
	return slices.Compact(all)
}
