package render

import (
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/names"
)

// viewQueries returns each view's query as the catalog is to have it.
//
// A view outside main may name a table of main without its schema. Before DuckDB 1.5.5, a view in an attached catalog
// looks for that in the user's own database, and fails or reads another table. So such names get their schema.
func viewQueries(s *engine.Session, schemas []description.Schema) (map[*description.View]string, error) {
	queries := map[*description.View]string{}
	inMain := foldedNames(schemas[0])
	for _, described := range schemas {
		inOwn := foldedNames(described)
		isInMain := func(name string) bool { return inMain[names.Fold(name)] && !inOwn[names.Fold(name)] }

		for _, member := range described.Members {
			if member.View == nil {
				continue
			}
			query, err := s.QualifyMain(member.View.Query, isInMain)
			if err != nil {
				return nil, err
			}
			queries[member.View] = query
		}
	}
	return queries, nil
}

func foldedNames(described description.Schema) map[string]bool {
	folded := map[string]bool{}
	for _, member := range described.Members {
		if member.View != nil {
			folded[names.Fold(member.View.Name.Name)] = true
		} else {
			folded[names.Fold(member.Table.Name.Name)] = true
		}
	}
	return folded
}

func (r *renderer) addView(parent renderedSchema, view *description.View) {
	aliases := make([]string, len(view.ColumnNames))
	for i, alias := range view.ColumnNames {
		aliases[i] = names.Identifier(alias)
	}

	id := r.newID()
	name := names.Table{Schema: parent.name, Name: view.Name.Name}
	r.out.add("view", id, r.uuidOf(id), r.last, nil, parent.id, name.Name, "duckdb", r.queries[view], strings.Join(aliases, ","))
	r.addComment(id, view.Comment)
	r.changes = append(r.changes, "created_view:"+name.SQL())
}
