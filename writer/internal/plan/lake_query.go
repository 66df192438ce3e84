package plan

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/engine/feed"
	"github.com/rlfs/rlfs/internal/engine/tableset"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
)

// lakeQuery gathers the tables and views that a user's SQL names, as the draft has them at this moment.
type lakeQuery struct {
	plan  *Plan
	set   tableset.Set
	added map[tableset.Name]bool
	// drafts are the tables that it reads in their present state, and tables the names of all, for the log.
	drafts []*table
	tables []string
	// pasts has a database for each snapshot that an AT clause names.
	pasts map[int64]string
}

func (p *Plan) newLakeQuery() *lakeQuery {
	return &lakeQuery{plan: p, added: map[tableset.Name]bool{}, pasts: map[int64]string{}}
}

// parseSelect checks a whole query, and works out what it needs of the lake.
func (p *Plan) parseSelect(ctx context.Context, text string) (q *lakeQuery, parsed *engine.Query, err error) {
	q = p.newLakeQuery()
	parsed, err = q.parse(ctx, text, (*engine.Session).Rewrite)
	if err != nil {
		return nil, nil, err
	}
	if err := p.job.PlanOver(ctx, &q.set, parsed.SQL); err != nil {
		return nil, nil, err
	}
	return q, parsed, nil
}

type parser = func(*engine.Session, string, engine.Rewriter) (*engine.Query, error)

// parse checks some SQL, and adds what it names.
func (q *lakeQuery) parse(ctx context.Context, text string, parse parser) (parsed *engine.Query, err error) {
	errShow := fault.Invalid.Errorf("SHOW is not supported here, but rlfs sql answers it")
	rewriter := engine.Rewriter{
		At:     func(path []string, version string) ([]string, error) { return q.addAt(ctx, path, version) },
		Tables: func([]string) ([][]string, error) { return nil, errShow },
	}
	err = q.plan.job.Engine.With(ctx, func(s *engine.Session) (err error) {
		parsed, err = parse(s, text, rewriter)
		return err
	})
	if err != nil {
		return nil, err
	}
	if parsed.Shows {
		return nil, errShow
	}

	for _, path := range slices.DeleteFunc(slices.Clone(parsed.Tables), q.isPast) {
		name, err := nameOfPath(path)
		if err != nil {
			return nil, err
		}
		if err := q.add(ctx, tableset.Name{Database: engine.DefaultDatabase, Table: name}, q.inDraft, 0); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

func (q *lakeQuery) readsLake() bool { return len(q.added) > 0 }

func nameOfPath(path []string) (names.Table, error) {
	switch len(path) {
	case 1:
		return names.Table{Schema: names.DefaultSchema, Name: path[0]}, nil
	case 2:
		return names.Table{Schema: path[0], Name: path[1]}, nil
	}
	return names.Table{}, fault.NotFound.Errorf("there is no table %s; SQL that writes reads only its own root", names.Join(path...))
}

// finder returns the table or the view that has a name, or neither.
type finder func(context.Context, names.Table) (*table, *records.View, error)

func (q *lakeQuery) inDraft(ctx context.Context, name names.Table) (*table, *records.View, error) {
	b, err := q.plan.bind(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	if b.table != nil {
		q.drafts = append(q.drafts, b.table)
		q.tables = append(q.tables, b.name.String())
	}
	return b.table, b.view, nil
}

// atSnapshot finds tables whose drafts are no part of the plan.
func (q *lakeQuery) atSnapshot(snapshot int64) finder {
	p := q.plan
	return func(ctx context.Context, name names.Table) (*table, *records.View, error) {
		bound, err := p.catalog.Lookup(ctx, snapshot, name)
		if err != nil || bound == nil {
			return nil, nil, err
		}
		if bound.View != nil {
			return nil, bound.View, nil
		}

		if err := p.readPast(ctx, bound.TableId, snapshot); err != nil {
			return nil, nil, err
		}
		state, definition, err := p.tableAt(ctx, bound.TableId, snapshot)
		if err != nil {
			return nil, nil, err
		}
		q.tables = append(q.tables, fmt.Sprintf("%s AT %d", state.FullName(), snapshot))
		return &table{base: state, name: state.FullName(), definition: definition}, nil, nil
	}
}

// add adds a table, or a view with all that it reads. Depth counts the views that lead to it.
func (q *lakeQuery) add(ctx context.Context, name tableset.Name, find finder, depth int) error {
	folded := tableset.Name{Database: name.Database, Table: name.Fold()}
	if q.added[folded] {
		return nil
	}

	t, view, err := find(ctx, name.Table)
	switch {
	case err != nil:
	case t != nil:
		err = q.addTable(ctx, name, t)
	case view != nil:
		err = q.addView(ctx, name, view, find, depth)
	case strings.Contains(name.Name, "."):
		err = fault.NotFound.Errorf("there is no table or view %s, and SQL here reads no files; append the file to a table first", name.Table)
	default:
		err = fault.NotFound.Errorf("there is no table or view %s", name.Table)
	}
	q.added[folded] = err == nil
	return err
}

func (q *lakeQuery) addView(ctx context.Context, name tableset.Name, view *records.View, find finder, depth int) error {
	if view.Unchecked || depth > schema.MaxDepth {
		return fault.Invalid.Errorf("view %s reads itself, or could not be checked when it was imported; make it again with rlfs view", name.Table)
	}
	for _, input := range view.Inputs {
		if err := q.add(ctx, tableset.Name{Database: name.Database, Table: inputName(input)}, find, depth+1); err != nil {
			return fmt.Errorf("view %s: %w", name.Table, err)
		}
	}

	q.set.Views = append(q.set.Views, tableset.View{Name: name, View: view})
	return nil
}

// addTable fixes the table's files now, so that the query does not see what its own mutation does.
func (q *lakeQuery) addTable(ctx context.Context, name tableset.Name, t *table) error {
	if err := q.plan.listFiles(ctx, t); err != nil {
		return err
	}
	frozen := &table{base: t.base, definition: t.definition, stored: slices.Clone(t.stored), added: t.addedToTable()}

	describe := func(needs *engine.Needs) feed.Table {
		return feed.Table{
			Name:    name.Table.String(),
			Columns: frozen.definition.Columns,
			Rows:    frozen.rows(),
			Needs:   needs,
			EachFile: func(ctx context.Context, _ bool, visit func(feed.File) error) error {
				return q.eachFile(ctx, frozen, visit)
			},
		}
	}
	q.set.Tables = append(q.set.Tables, tableset.Table{Name: name, Columns: t.definition.Columns, Feed: describe})
	return nil
}

func (q *lakeQuery) eachFile(ctx context.Context, t *table, visit func(feed.File) error) error {
	visitAll := func(files []*draftFile) error {
		for _, f := range files {
			if err := visit(q.plan.job.FeedFile(f.file, t.definition.Columns)); err != nil {
				return err
			}
		}
		return nil
	}

	const atOnce = 1024 // so that the records of a million files are not all in memory
	for page := range slices.Chunk(t.stored, atOnce) {
		files, err := q.plan.storedFiles(ctx, t.base.ID, page, nil)
		if err != nil {
			return err
		}
		if err := visitAll(files); err != nil {
			return err
		}
	}
	return visitAll(t.added)
}

// addAt adds a table or a view as it was at a version, and returns the dotted name under which SQL will find it.
func (q *lakeQuery) addAt(ctx context.Context, path []string, version string) ([]string, error) {
	name, err := nameOfPath(path)
	if err != nil {
		return nil, err
	}
	snapshot, err := resolve(ctx, q.plan.catalog, version)
	if err == nil {
		_, err = q.plan.readSnapshot(ctx, snapshot)
	}
	if err != nil {
		return nil, fmt.Errorf("%s AT %s: %w", name, version, err)
	}

	if q.pasts[snapshot] == "" {
		q.pasts[snapshot] = "@" + rand.Text() // other requests share the engine
	}
	database := q.pasts[snapshot]
	if err := q.add(ctx, tableset.Name{Database: database, Table: name}, q.atSnapshot(snapshot), 0); err != nil {
		return nil, fmt.Errorf("at snapshot %d: %w", snapshot, err)
	}
	return []string{database, name.Schema, name.Name}, nil
}

// isPast reports whether a dotted name is one that addAt has given.
func (q *lakeQuery) isPast(path []string) bool {
	return len(path) == 3 && q.added[tableset.Name{Database: path[0], Table: names.Table{Schema: path[1], Name: path[2]}.Fold()}]
}

// resolve reads a snapshot's name in the order in which snapshots.Lake.Resolve does, but in the plan's own state.
func resolve(ctx context.Context, current *catalog.Catalog, text string) (int64, error) {
	if number, err := strconv.ParseUint(text, 10, 63); err == nil {
		return int64(number), nil
	}
	if snapshots.IsHead(text) {
		return current.Head.Snapshot, nil
	}

	tag, err := current.Tag(ctx, strings.TrimPrefix(text, "@tag/"))
	if err != nil || tag != nil {
		return tag.GetSnapshot(), err
	}
	instant, isInstant := snapshots.ParseInstant(text)
	if !isInstant {
		return 0, fault.NotFound.Errorf("there is no tag %q; a snapshot is a number, head, a tag or an instant", text)
	}
	return current.AtTime(ctx, instant)
}

// feeds notes that a table takes rows from the query, or is changed by what that gives.
func (q *lakeQuery) feeds(t *table) {
	q.plan.readsLake = true
	t.tookRows(q.plan.head, q.tables...)
	for _, read := range q.drafts {
		read.isRead = true
	}
}

// restOnAll has the plan redone if another commit changes any table that the query has read.
func (q *lakeQuery) restOnAll() {
	for _, read := range q.drafts {
		read.restsOnItsState = true
	}
}
