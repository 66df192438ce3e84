package plan

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// table is the draft of one table.
type table struct {
	// base and baseDefinition are nil for a new table.
	base           *catalog.Table
	baseDefinition *schema.Definition

	name       names.Table
	definition *schema.Definition // replaced, never changed
	dropped    bool
	openFrom   scalar.Key

	// stored are the base's files that the draft still has, once they have been listed.
	stored []catalog.Entry
	listed bool
	// complete is set once the draft rests on there being no files besides those listed.
	complete bool
	// deleted and carried are the base's files that have gone, with their rows or without.
	deleted, carried []catalog.Entry
	added            []*member

	// adoptions has the objects to record as adopted or, with nil, no longer so.
	adoptions    map[string]*records.Adoption
	adoptedSince *int64
	producer     *producer

	operations []string
	reverts    []int64
}

// producer moves a feed's position on, in the commit that has its rows.
type producer struct {
	name     string
	from, to int64
}

// member is a file of a draft: one of the base's, or a new one.
type member struct {
	entry  catalog.Entry // zero for a new file
	file   *stage.File
	origin records.Origin
}

func (m *member) isStored() bool { return m.entry.Number != 0 }

// identity is equal for one file in two attempts at a request.
func (m *member) identity() any {
	if m.isStored() {
		return m.entry.FileID
	}
	return m.file
}

// load returns the draft of an existing table, which may have been dropped.
func (p *Plan) load(ctx context.Context, id uint64) (*table, error) {
	if at := slices.IndexFunc(p.tables, func(t *table) bool { return t.base != nil && t.base.ID == id }); at >= 0 {
		return p.tables[at], nil
	}
	base, definition, err := p.tableAt(ctx, id, p.head)
	if err != nil {
		return nil, err
	}
	t := &table{base: base, baseDefinition: definition, name: base.FullName(), definition: definition, dropped: base.Dropped, openFrom: base.OpenFrom}
	p.tables = append(p.tables, t)
	return t, nil
}

func (p *Plan) tableAt(ctx context.Context, id uint64, snapshot int64) (*catalog.Table, *schema.Definition, error) {
	state, err := p.catalog.Table(ctx, id, snapshot)
	if err != nil {
		return nil, nil, err
	}
	if state == nil {
		return nil, nil, fmt.Errorf("%w: table %d has no state at snapshot %d", lsm.ErrDamaged, id, snapshot)
	}
	definition, err := p.catalog.Definition(ctx, id, state.Definition)
	return state, definition, err
}

func (t *table) did(operation string) {
	if !slices.Contains(t.operations, operation) {
		t.operations = append(t.operations, operation)
	}
}

// key names a piece of the current mutation's work on a table as it now is.
func (p *Plan) key(t *table, kind string, file any) workKey {
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(&schema.Definition{Columns: t.definition.Columns, PartitionBy: t.definition.PartitionBy})
	sum := sha256.Sum256(encoded)
	return workKey{p.step, kind, file, string(sum[:])}
}

func (k workKey) of(file any) workKey {
	k.file = file
	return k
}

func (p *Plan) list(ctx context.Context, t *table) (err error) {
	if !t.listed && t.base != nil {
		t.stored, err = p.catalog.Files(ctx, t.base)
	}
	t.listed = true
	return err
}

// members returns the draft's files whose stats allow a condition, and makes the draft rest on
// there being no others.
func (p *Plan) members(ctx context.Context, t *table, condition *scalar.Condition) (members []*member, err error) {
	if err := p.list(ctx, t); err != nil {
		return nil, err
	}
	if t.complete = true; len(t.stored) > 0 {
		members, err = p.storedMembers(ctx, t.base.ID, t.stored, condition)
	}
	for _, m := range t.added {
		if m.origin != records.Origin_ORIGIN_DELETED && condition.MayHold(m.file.Stats, m.file.Rows) {
			members = append(members, m)
		}
	}
	return members, err
}

func (p *Plan) storedMembers(ctx context.Context, id uint64, entries []catalog.Entry, condition *scalar.Condition) (members []*member, err error) {
	var matching []catalog.Entry
	var stats []*records.Stats
	err = p.catalog.EachStats(ctx, id, entries, func(i int, s *records.Stats) error {
		if condition.MayHold(s, entries[i].Rows) {
			matching, stats = append(matching, entries[i]), append(stats, s)
		}
		return nil
	})
	if err == nil {
		err = p.catalog.EachFile(ctx, id, matching, func(i int, record *records.File) error {
			members = append(members, &member{matching[i], stage.Stored(record, stats[i]), record.Origin})
			return nil
		})
	}
	return members, err
}

// withLayouts completes stored files that are to be added again as they are.
func (p *Plan) withLayouts(ctx context.Context, id uint64, members []*member) (files []*stage.File, err error) {
	for _, m := range members {
		if m.isStored() && m.file.Size >= stage.LayoutFrom {
			if m.file.Layout, err = p.catalog.Layout(ctx, id, m.entry.Number); err != nil {
				return nil, err
			}
		}
		files = append(files, m.file)
	}
	return files, nil
}

func (t *table) add(origin records.Origin, files ...*stage.File) {
	for _, f := range files {
		t.added = append(t.added, &member{file: f, origin: origin})
	}
}

// successor is the origin of a file that carries on a member's rows.
func (m *member) successor() records.Origin {
	if m.isStored() {
		return records.Origin_ORIGIN_CARRIED
	}
	return m.origin
}

// take removes files from the draft. With rowsDeleted their rows leave the table; otherwise the
// caller adds the files that carry them on.
func (t *table) take(members []*member, rowsDeleted bool) {
	stored, drafted := map[uint64]bool{}, map[*member]bool{}
	for _, m := range members {
		switch {
		case m.isStored() && rowsDeleted:
			stored[m.entry.Number], t.deleted = true, append(t.deleted, m.entry)
		case m.isStored():
			stored[m.entry.Number], t.carried = true, append(t.carried, m.entry)
		case rowsDeleted && m.origin == records.Origin_ORIGIN_CARRIED:
			m.origin = records.Origin_ORIGIN_DELETED
		default: // rows that one commit inserts and deletes were never there
			drafted[m] = true
		}
	}
	t.stored = slices.DeleteFunc(t.stored, func(e catalog.Entry) bool { return stored[e.Number] })
	t.added = slices.DeleteFunc(t.added, func(m *member) bool { return drafted[m] })
}

// clear deletes every row.
func (p *Plan) clear(ctx context.Context, t *table) error {
	if err := p.list(ctx, t); err != nil {
		return err
	}
	t.deleted, t.stored, t.complete = append(t.deleted, t.stored...), nil, true
	t.take(slices.DeleteFunc(slices.Clone(t.added), func(m *member) bool { return m.origin == records.Origin_ORIGIN_DELETED }), true)
	t.adoptions, t.adoptedSince = nil, new(int64(sinceThisCommit))
	return nil
}

// sinceThisCommit stands for the snapshot that the plan will become.
const sinceThisCommit = -1

func (t *table) changesFiles() bool { return len(t.added)+len(t.deleted)+len(t.carried) > 0 }
