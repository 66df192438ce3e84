package mirror

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

func nameRecord(name string, table uint64, view *catalog.View) catalog.Name {
	return catalog.Name{Name: &catalog.NameRecord{Name: name, TableId: table, View: view}}
}

// isShowable reports whether a name can stand in a path, with a suffix. Any other is left out, with a notice.
func (s *shop) isShowable(what, name, suffix string) bool {
	err := names.Check(what, name, suffix)
	if err != nil {
		s.board.notice("%s %q is left out: %s", what, names.Abbreviate(name), err)
	}
	return err == nil
}

func (l *lake) Schemas(_ context.Context, snapshot int64) (schemas []catalog.Name, err error) {
	for _, s := range l.latest().summary.Schemas {
		if s.Has(snapshot) && l.isShowable("schema", s.Name, "") {
			schemas = append(schemas, nameRecord(s.Name, 0, nil))
		}
	}
	return inFoldedOrder(schemas, catalog.Name.GetName), nil
}

func (l *lake) Schema(_ context.Context, snapshot int64, name string) (*catalog.Name, error) {
	for _, s := range l.latest().summary.Schemas {
		if s.Has(snapshot) && names.Fold(s.Name) == names.Fold(name) {
			return new(nameRecord(s.Name, 0, nil)), nil
		}
	}
	return nil, nil
}

func (s *sight) tablesAt(version int64) []catalog.Member {
	return s.tablesAmong(maps.Keys(s.summary.Tables), version)
}

// tablesAmong returns those of some tables that exist at a version.
func (s *sight) tablesAmong(ids iter.Seq[int64], version int64) (tables []catalog.Member) {
	for id := range ids {
		name, exists := s.summary.Tables[id].NameAt(version)
		if exists && s.shop.isShowable("table", name.Name, "") {
			tables = append(tables, catalog.Member{Name: name, Table: importer.MirroredID(id)})
		}
	}
	return tables
}

func (l *lake) Members(ctx context.Context, snapshot int64) ([]catalog.Member, error) {
	now := l.latest()
	views, err := l.views.at(ctx, now, snapshot)
	if err != nil {
		return nil, err
	}

	members := slices.Concat(now.tablesAt(snapshot), views)
	return inFoldedOrder(members, func(m catalog.Member) string { return m.Name.Schema + "\x00" + m.Name.Name }), nil
}

func (l *lake) Names(ctx context.Context, snapshot int64, schema string) ([]catalog.Name, error) {
	now := l.latest()
	views, err := l.views.at(ctx, now, snapshot)
	if err != nil {
		return nil, err
	}

	folded := names.Fold(schema)
	tables := now.tablesAmong(maps.Keys(now.bySchema()[folded]), snapshot)
	var inSchema []catalog.Name
	for _, m := range slices.Concat(tables, views) {
		if names.Fold(m.Name.Schema) == folded { // a table may have been in this schema only at other versions
			inSchema = append(inSchema, nameRecord(m.Name.Name, m.Table, m.View))
		}
	}
	return inFoldedOrder(inSchema, catalog.Name.GetName), nil
}

// inFoldedOrder sorts items by their names, and folds each of those only once.
func inFoldedOrder[T any](items []T, nameOf func(T) string) []T {
	type keyed struct {
		key  string
		item T
	}
	pairs := make([]keyed, len(items))
	for i, item := range items {
		pairs[i] = keyed{key: names.Fold(nameOf(item)), item: item}
	}

	slices.SortFunc(pairs, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	for i, pair := range pairs {
		items[i] = pair.item
	}
	return items
}

func (l *lake) Lookup(ctx context.Context, snapshot int64, name names.Table) (*catalog.Name, error) {
	now := l.latest()
	id, spelled, isTable := now.tableNamed(name, snapshot)
	if isTable {
		return new(nameRecord(spelled.Name, importer.MirroredID(id), nil)), nil
	}

	views, err := l.views.at(ctx, now, snapshot)
	if err != nil {
		return nil, err
	}
	for _, view := range views {
		if view.Name.Fold() == name.Fold() {
			return new(nameRecord(view.Name.Name, 0, view.View)), nil
		}
	}
	return nil, nil
}
