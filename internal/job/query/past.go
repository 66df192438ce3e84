package query

import (
	"context"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

// A table AT a version is declared in a database of that version's own. So a view there reads its tables as they were too.

type pastKey struct{ database, version string }

// addAt adds a table or a view as it was at a version, and returns the dotted name under which SQL will find it.
func (r *resolver) addAt(ctx context.Context, path []string, version string) ([]string, error) {
	lake, name, err := r.locate(path)
	if err != nil {
		return nil, err
	}

	key := pastKey{database: r.databaseOf(lake), version: version}
	if r.pasts[key] == nil {
		r.pasts[key] = &resolver{
			roots:    r.roots,
			label:    version,
			numbers:  map[*snapshots.Root]int64{},
			added:    r.added,
			inputs:   r.inputs,
			database: fmt.Sprint("@", len(r.pasts)+1), // no root's name has an @
		}
	}
	past := r.pasts[key]

	if err := past.addPast(ctx, lake, name); err != nil {
		return nil, fmt.Errorf("%s AT %s: %w", names.Join(path...), version, err)
	}
	return []string{past.database, name.Schema, name.Name}, nil
}

func (r *resolver) addPast(ctx context.Context, lake *snapshots.Lake, name names.Table) error {
	folded := Name{Database: r.database, Table: name.Fold()}
	if lake.HasVersions() && !r.added[folded] { // each of its tables has versions of its own
		table, err := lake.ResolveTable(ctx, name, r.label)
		if err == nil {
			r.inputs.Tables = append(r.inputs.Tables, Table{Name: Name{Database: r.database, Table: name}, Table: table})
			r.added[folded] = true
		} else if !fault.NotFound.Is(err) {
			return err
		}
	}
	if r.added[folded] {
		return nil
	}

	point, err := lake.Resolve(ctx, r.label)
	if err != nil {
		return err
	}
	r.fixSnapshots(point)
	return r.add(ctx, lake, name, 0)
}

// isPast reports whether a dotted name is one that addAt has given.
func (r *resolver) isPast(path []string) bool {
	if len(path) != 3 || !strings.HasPrefix(path[0], "@") {
		return false
	}
	name := names.Table{Schema: path[1], Name: path[2]}
	return r.added[Name{Database: path[0], Table: name.Fold()}]
}
