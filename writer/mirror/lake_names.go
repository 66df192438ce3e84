package mirror

import (
	"context"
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
	slices.SortFunc(schemas, func(a, b catalog.Name) int { return strings.Compare(names.Fold(a.GetName()), names.Fold(b.GetName())) })
	return schemas, nil
}

func (l *lake) Schema(_ context.Context, snapshot int64, name string) (*catalog.Name, error) {
	for _, s := range l.latest().summary.Schemas {
		if s.Has(snapshot) && names.Fold(s.Name) == names.Fold(name) {
			return new(nameRecord(s.Name, 0, nil)), nil
		}
	}
	return nil, nil
}

func (s *sight) tablesAt(version int64) (tables []catalog.Member) {
	for id, t := range s.summary.Tables {
		name, exists := t.NameAt(version)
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
	inOrder := func(m catalog.Member) string { return names.Fold(m.Name.Schema + "\x00" + m.Name.Name) }
	slices.SortFunc(members, func(a, b catalog.Member) int { return strings.Compare(inOrder(a), inOrder(b)) })
	return members, nil
}

func (l *lake) Names(ctx context.Context, snapshot int64, schema string) (inSchema []catalog.Name, err error) {
	members, err := l.Members(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		if names.Fold(m.Name.Schema) == names.Fold(schema) {
			inSchema = append(inSchema, nameRecord(m.Name.Name, m.Table, m.View))
		}
	}
	return inSchema, nil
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
