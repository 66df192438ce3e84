package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// table is a table as the root has it at the snapshot in hand.
type table struct {
	name       names.Table
	definition *schema.Definition
	// pieces are by their origin's name, and origins has those of them that the DuckLake still knows.
	pieces  map[string][]*piece
	origins map[string]*origin
}

// ourID is the id of a DuckLake's table in the root, where zero is no table's.
func ourID(theirs int64) uint64 { return uint64(theirs) + 1 }

// resume takes up what an earlier import left.
func (im *importer) resume(ctx context.Context, current *catalog.Catalog) error {
	if im.last < 0 || len(im.todo) == 0 {
		return nil
	}
	schemas, err := current.Schemas(ctx, im.last)
	if err != nil {
		return err
	}
	for _, s := range schemas {
		im.schemas[names.Fold(s.GetName())] = s.GetName()
	}
	members, err := current.Members(ctx, im.last)
	for i := 0; err == nil && i < len(members); i++ {
		if m := members[i]; m.View != nil {
			im.views[m.Name] = m.View
		} else {
			im.tables[int64(m.Table-1)], err = resumeTable(ctx, current, m, im.last)
		}
	}
	return err
}

func resumeTable(ctx context.Context, current *catalog.Catalog, member catalog.Member, snapshot int64) (*table, error) {
	state, err := current.Table(ctx, member.Table, snapshot)
	if err != nil {
		return nil, err
	}
	t := &table{name: member.Name, pieces: map[string][]*piece{}, origins: map[string]*origin{}}
	if t.definition, err = current.Definition(ctx, state.ID, state.Definition); err != nil {
		return nil, err
	}
	entries, err := current.Files(ctx, state)
	if err != nil {
		return nil, err
	}
	stats := make([]*records.Stats, len(entries))
	if err := current.EachStats(ctx, state.ID, entries, func(i int, s *records.Stats) error { stats[i] = s; return nil }); err != nil {
		return nil, err
	}
	return t, current.EachFile(ctx, state.ID, entries, func(i int, record *records.File) error {
		name, _, _ := strings.Cut(record.Source, signatureDivide)
		p := t.find(name, record.Source)
		if p == nil {
			p = &piece{signature: record.Source}
			t.pieces[name] = append(t.pieces[name], p)
		}
		p.files, p.entries = append(p.files, stage.Stored(record, stats[i])), append(p.entries, entries[i])
		return nil
	})
}

func (t *table) find(origin, signature string) *piece {
	if t == nil {
		return nil
	}
	if at := slices.IndexFunc(t.pieces[origin], func(p *piece) bool { return p.signature == signature }); at >= 0 {
		return t.pieces[origin][at]
	}
	return nil
}

// willBuild reports whether any snapshot to import may need a piece made from the origin's file.
func (im *importer) willBuild(o *origin) bool {
	later := func(snapshot int64) bool { return snapshot > im.last && snapshot != ducklake.Open }
	redefined := slices.ContainsFunc(o.table.Columns, func(c ducklake.Column) bool { return later(c.Begin) || later(c.End) })
	deleted := slices.ContainsFunc(o.deletions, func(d deletions) bool { return later(d.Begin) || later(d.End) })
	merged := o.data.PartialMax != nil && later(*o.data.PartialMax)
	return redefined || deleted || merged || im.needsFile(o, im.todo[0].ID) || later(o.Begin)
}

// needsFile reports whether a data file has, at a snapshot, a piece that the root lacks.
func (im *importer) needsFile(o *origin, snapshot int64) bool {
	return o.data != nil && slices.ContainsFunc(o.piecesAt(snapshot), func(p *piece) bool { return im.tables[o.table.ID].find(o.name, p.signature) == nil })
}

// tableChange is what one snapshot does to one table.
type tableChange struct {
	id int64
	// before is empty for a new table, and after for one that is dropped.
	before, after names.Table
	definition    *schema.Definition
	redefined     bool
	reshaped      bool
	ended, added  []*piece
}

// work is a piece to be made: from its origin, or by altering the files of the piece that it follows.
type work struct {
	*piece
	origin  *origin
	follows *piece
}

// changeTable works out a table's change at a snapshot, and returns nil if there is none. The first
// snapshot of a run looks at every piece that the root has.
func (im *importer) changeTable(ctx context.Context, id int64, snapshot int64, happened *tableEvents, first bool) (*tableChange, error) {
	t, change := im.tables[id], &tableChange{id: id}
	if t != nil {
		change.before, change.after, change.definition = t.name, t.name, t.definition
	}
	if happened.redefined {
		if err := im.redefine(change, snapshot); err != nil {
			return nil, err
		}
	}
	if change.after == (names.Table{}) {
		return im.drop(id, t.allPieces()), nil
	}
	for o := range happened.origins {
		if o.problem != nil && o.Has(snapshot) {
			return nil, fmt.Errorf("table %s: %w", change.after, o.problem)
		}
	}
	if t == nil {
		t = &table{pieces: map[string][]*piece{}, origins: map[string]*origin{}}
	}
	change.redefined = !proto.Equal(t.definition, change.definition)
	change.reshaped = !schema.SameColumns(t.definition.GetColumns(), change.definition.Columns)
	var affected []string
	if first || change.reshaped {
		affected = slices.Collect(maps.Keys(t.pieces))
	}
	for o := range happened.origins {
		t.origins[o.name], affected = o, append(affected, o.name)
	}
	todo := t.reconcile(change, affected, snapshot)
	if err := im.makeAll(ctx, todo, t.definition, change.definition, snapshot); err != nil {
		return nil, fmt.Errorf("table %s: %w", change.after, err)
	}
	t.name, t.definition, im.tables[id] = change.after, change.definition, t
	if change.before == change.after && !change.redefined && len(change.ended)+len(change.added) == 0 {
		return nil, nil
	}
	return change, nil
}

// drop takes a table with these pieces out of the root, if it is there.
func (im *importer) drop(id int64, pieces []*piece) *tableChange {
	t := im.tables[id]
	if t == nil {
		return nil
	}
	delete(im.tables, id)
	return &tableChange{id: id, before: t.name, definition: t.definition, ended: pieces}
}

func (t *table) allPieces() []*piece {
	if t == nil {
		return nil
	}
	return slices.Concat(slices.Collect(maps.Values(t.pieces))...)
}

func (im *importer) redefine(change *tableChange, snapshot int64) (err error) {
	source := cmp.Or(im.Tables[change.id], &ducklake.Table{})
	change.after, change.definition, err = im.define(source, snapshot, func(notice string) { im.Job.Notice("%s", notice) })
	if err != nil || change.definition == nil {
		return err
	}

	t := im.tables[change.id]
	if t != nil && schema.SameColumns(t.definition.Columns, change.definition.Columns) {
		change.definition.NextColumnId = t.definition.NextColumnId // so that a column added later does not change this snapshot
	}
	return nil
}

// define returns a table's name and definition at a snapshot, or nothing if it is not there then.
func (im *importer) define(t *ducklake.Table, snapshot int64, notice func(string)) (names.Table, *schema.Definition, error) {
	at := slices.IndexFunc(t.Names, func(name ducklake.TableName) bool { return name.Has(snapshot) })
	if at < 0 {
		return names.Table{}, nil, nil
	}
	name, err := im.fullName(t.Names[at].Schema, t.Names[at].Name, "table", "")
	if err != nil {
		return names.Table{}, nil, fmt.Errorf("table %s: %w", t.Names[at].Name, err)
	}

	definition, err := im.Definition(t, snapshot, func(text string) { notice(fmt.Sprintf("table %s: %s", name, text)) })
	if err != nil {
		return names.Table{}, nil, fmt.Errorf("table %s: %w", name, err)
	}
	return name, definition, nil
}

func (im *importer) fullName(schemaID int64, name, what, suffix string) (names.Table, error) {
	holder := im.schemaName(schemaID)
	if holder == "" {
		return names.Table{}, fault.Invalid.Errorf("its schema, %d, is not in the catalog", schemaID)
	}
	return names.Table{Schema: holder, Name: name}, names.Check(what, name, suffix)
}

// reconcile brings the pieces of some origins, by name, in line with a snapshot, and returns those to be made.
func (t *table) reconcile(change *tableChange, origins []string, snapshot int64) (todo []work) {
	position := func(name string) int {
		if o := t.origins[name]; o != nil {
			return o.position
		}
		return -1
	}
	slices.SortFunc(origins, func(a, b string) int { return cmp.Or(position(a)-position(b), strings.Compare(a, b)) })
	alterable := change.reshaped && t.definition != nil && keepsValues(t.definition.Columns, change.definition.Columns)
	for _, name := range slices.Compact(origins) {
		var wanted []*piece
		if o := t.origins[name]; o != nil {
			wanted = o.piecesAt(snapshot)
		}
		had := map[string]*piece{}
		for _, p := range t.pieces[name] {
			had[p.signature] = p
		}
		for i, p := range wanted {
			if same := had[p.signature]; same != nil && !change.reshaped {
				wanted[i] = same
				delete(had, p.signature)
			} else if change.added = append(change.added, p); alterable {
				todo = append(todo, work{p, t.origins[name], same})
			} else {
				todo = append(todo, work{p, t.origins[name], nil})
			}
		}
		change.ended = slices.AppendSeq(change.ended, maps.Values(had))
		if t.pieces[name] = wanted; len(wanted) == 0 {
			delete(t.pieces, name)
		}
	}
	return todo
}

// keepsValues reports whether altering a piece's files gives what reading its origin afresh would. A
// default is cast to a column's present type, so after a change of either it may not.
func keepsValues(before, after []*schema.Column) bool {
	return !slices.ContainsFunc(after, func(c *schema.Column) bool {
		old := footer.Counterpart(before, c)
		return old != nil && (!schema.SameType(old, c) || (old.InitialDefault == nil) != (c.InitialDefault == nil) ||
			old.GetInitialDefault() != c.GetInitialDefault() || !keepsValues(old.Children, c.Children))
	})
}

func (im *importer) makeAll(ctx context.Context, todo []work, before, after *schema.Definition, snapshot int64) error {
	var unfetched []*origin
	for _, w := range todo {
		if w.follows == nil && w.origin.data != nil && w.origin.file == nil && !slices.Contains(unfetched[max(len(unfetched)-1, 0):], w.origin) {
			unfetched = append(unfetched, w.origin)
		}
	}
	if err := im.fetch(ctx, unfetched); err != nil {
		return err
	}
	return stage.Parallel(ctx, 16, len(todo), func(ctx context.Context, i int) (err error) {
		w := todo[i]
		if w.follows == nil {
			w.files, err = im.build(ctx, w.origin, w.piece, after, snapshot)
		} else {
			w.files, err = im.Job.Step(ctx, func(step *stage.Job) ([]*stage.File, error) {
				return step.Evolve(ctx, w.follows.files, before.Columns, after.Columns)
			})
		}
		if err != nil && w.origin.data != nil {
			return fmt.Errorf("%s: %w", w.origin.location, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", w.origin.inlined.Name, err)
		}
		return nil
	})
}
