package mirror

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

// A warehouse keeps no past names, so every snapshot lists the tables that there are now. One that did not exist yet
// fails when it is read.

// listingKey stands for the listing of a schema's tables, or else of the schemas.
type listingKey struct {
	ofTables bool
	schema   string
}

// listing is some names, with the snapshot that was the newest when they were asked for.
type listing struct {
	names []string
	asOf  int64
}

// list returns names that are no older than a snapshot.
func (w *warehouse) list(snapshot int64, key listingKey, ask func() ([]string, error)) ([]string, error) {
	w.mu.Lock()
	known := w.listings[key]
	w.mu.Unlock()
	if known.asOf >= snapshot {
		return known.names, nil
	}

	asOf := w.head.Load()
	listed, err := ask()
	if err != nil {
		return nil, err
	}
	listed = slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return !w.isShowable("name", name, "") })

	w.mu.Lock()
	defer w.mu.Unlock()
	w.listings[key] = listing{names: listed, asOf: asOf}
	return listed, nil
}

func (w *warehouse) Schemas(ctx context.Context, snapshot int64) (schemas []catalog.Name, err error) {
	listed, err := w.list(snapshot, listingKey{}, func() ([]string, error) { return w.source.Schemas(ctx) })
	if err != nil {
		return nil, err
	}
	for _, name := range listed {
		schemas = append(schemas, nameRecord(name, 0, nil))
	}
	return schemas, nil
}

func (w *warehouse) Names(ctx context.Context, snapshot int64, schema string) (tables []catalog.Name, err error) {
	listed, err := w.list(snapshot, listingKey{ofTables: true, schema: schema}, func() ([]string, error) { return w.source.Tables(ctx, schema) })
	if err != nil {
		return nil, err
	}
	for _, name := range listed {
		tables = append(tables, nameRecord(name, importer.MirroredID(lakes.OnlyTable), nil))
	}
	return tables, nil
}

func (w *warehouse) Members(ctx context.Context, snapshot int64) ([]catalog.Member, error) {
	schemas, err := w.Schemas(ctx, snapshot)
	if err != nil {
		return nil, err
	}

	bySchema := make([][]catalog.Member, len(schemas))
	err = w.access.Each(ctx, "listing tables", len(schemas), func(ctx context.Context, i int) error {
		schema := schemas[i].GetName()
		tables, err := w.Names(ctx, snapshot, schema)
		if err != nil {
			return err
		}
		for _, table := range tables {
			bySchema[i] = append(bySchema[i], catalog.Member{Name: names.Table{Schema: schema, Name: table.GetName()}, Table: table.TableId})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(bySchema...), nil
}

// Schema asks only once for a schema that is there. If it goes, what lies in it is found to be gone.
func (w *warehouse) Schema(ctx context.Context, _ int64, name string) (*catalog.Name, error) {
	w.mu.Lock()
	spelled, isKnown := w.schemas[name]
	w.mu.Unlock()
	if isKnown {
		return new(nameRecord(spelled, 0, nil)), nil
	}

	spelled, err := w.source.FindSchema(ctx, name)
	if fault.NotFound.Is(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.schemas[name] = spelled
	return new(nameRecord(spelled, 0, nil)), nil
}

func (w *warehouse) Lookup(ctx context.Context, snapshot int64, name names.Table) (*catalog.Name, error) {
	listed := nameRecord(name.Name, importer.MirroredID(lakes.OnlyTable), nil)
	if w.wasListed(name, snapshot) { // which spares ls -l a request for each table
		return &listed, nil
	}

	m, err := w.member(ctx, name)
	if fault.NotFound.Is(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	listed.Name.Name = m.name.Name
	return &listed, nil
}

func (w *warehouse) wasListed(name names.Table, snapshot int64) bool {
	const recently = 10_000_000 // microseconds
	w.mu.Lock()
	defer w.mu.Unlock()
	known := w.listings[listingKey{ofTables: true, schema: name.Schema}]
	return known.asOf >= snapshot-recently && slices.Contains(known.names, name.Name)
}

// member returns the table of a name, given in any case. It asks the source unless the table was there at the last look.
func (w *warehouse) member(ctx context.Context, name names.Table) (*member, error) {
	w.mu.Lock()
	known := w.members[name]
	w.mu.Unlock()
	if known != nil && !known.isGone.Load() {
		return known, nil
	}

	spelled, err := w.source.FindTable(ctx, name)
	if err != nil {
		return nil, err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.members[spelled] == nil {
		w.members[spelled] = newMember(w, spelled)
	}
	w.members[name] = w.members[spelled]
	return w.members[name], nil
}
